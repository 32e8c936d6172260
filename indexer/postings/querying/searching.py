"""Answers queries and topics from an index."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from indexer.common.errors import SetupError
from indexer.common.trec import Ranking, Topic
from indexer.document.languages import language_code
from indexer.postings.querying.matching import Matcher
from indexer.postings.querying.query import Query, of_topic, parse, scored_words
from indexer.postings.querying.rankers import RANKERS
from indexer.postings.storage.catalogue import Record
from indexer.postings.storage.index import Index
from indexer.postings.text.analysis import stems
from indexer.postings.text.words import is_unspaced, words_in

logger = logging.getLogger(__name__)


class Found(NamedTuple):
    total: int
    hits: list[tuple[Record, float]]
    words: list[str]
    """Those that were scored."""


@dataclass(frozen=True)
class Searcher:
    index: Index
    ranker: str = "bm25"
    all_words: bool = False
    lang: str | None = None
    min_spam_rank: float | None = None

    def __post_init__(self) -> None:
        if self.ranker == "pagerank" and not self.index.has_page_ranks:
            raise SetupError(
                f"No document in {self.index.folder} has a page rank. Build the index with "
                "`pageranks` or `links`, or choose another `ranker`."
            )
        if self.lang is not None:
            language_code(self.lang, "`lang`")

    def search(self, typed: str, size: int = 10, skip: int = 0) -> Found:
        query = parse(typed, self.index.analysis.stop_words, self.all_words)
        if query is None and words_in(typed):
            logger.warning("The query has only stop words, which this index leaves out.")
        return self._best(query, size, skip)

    def rank_topics(self, topics: Iterable[Topic], size: int) -> Iterator[tuple[Topic, Ranking]]:
        for topic in topics:
            query = of_topic(topic.text, self.index.analysis.stop_words, self.all_words)
            scores: dict[str, float] = {}
            for record, score in self._best(query, size, 0).hits:
                scores.setdefault(record.trec_id or record.uuid_text, score)
            yield topic, list(scores.items())

    def _best(self, query: Query | None, size: int, skip: int) -> Found:
        if query is None:
            return Found(0, [], [])
        index, matcher, words = self.index, Matcher(self.index), Counter(scored_words(query))
        matches = np.flatnonzero(matcher.matches(query))
        if self.lang is not None:
            chosen = [code == language_code(self.lang, "`lang`") for code in index.language_codes]
            matches = matches[index.in_languages(chosen, matches)]
        if self.min_spam_rank is not None:  # A document without a rank stays.
            matches = matches[~(index.spam_ranks[matches] < self.min_spam_rank)]
        scores, total, depth = (
            RANKERS[self.ranker](matcher, words, matches),
            len(matches),
            skip + size,
        )
        if total > depth:
            good = scores >= np.partition(scores, -depth)[-depth]
            matches, scores = matches[good], scores[good]
        best = (-scores).argsort(kind="stable")[skip:depth]
        records = map(index.records.__getitem__, matches[best].tolist())
        return Found(total, list(zip(records, scores[best].tolist(), strict=True)), list(words))


def highlights(record: Record, words: list[str]) -> tuple[tuple[int, int], ...]:
    """Where the words are in the record's opening."""
    terms, marked = set(stems(words, record.stemmer)), bytearray(len(record.opening))
    for piece in re.finditer(r"[^\s!-/:-@[-`{-~\u2010-\u2027«»]+", record.opening):
        if terms.intersection(stems(own := words_in(piece[0]), record.stemmer)) and len(own) == 1:
            marked[piece.start() : piece.end()] = b"\1" * len(piece[0])
    for word in filter(is_unspaced, words):
        for found in re.finditer(word, record.opening):
            marked[found.start() : found.end()] = b"\1" * len(word)
    return tuple(found.span() for found in re.finditer(b"\1+", marked))
