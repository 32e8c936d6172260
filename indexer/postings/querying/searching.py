"""Answers queries and topics from an index."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from indexer.common.errors import QueryError, SetupError
from indexer.common.trec import Ranking, Topic
from indexer.postings.querying.hits import hit_of
from indexer.postings.querying.matching import Matcher
from indexer.postings.querying.order import best_of, best_of_groups, copies_of
from indexer.postings.querying.query import Query, of_topic, parse, scored_words
from indexer.postings.querying.rankers import RANKERS
from indexer.postings.storage.catalogue import Record
from indexer.postings.storage.index import Index
from indexer.postings.storage.numbers import Mask, Numbers
from indexer.postings.text.words import words_in
from indexer.search.operators import Filter, Language, MinSpamRank
from indexer.search.query import filters_of
from indexer.search.request import SearchRequest
from indexer.search.results import Results, ranking_of

logger = logging.getLogger(__name__)


class Found(NamedTuple):
    total: int
    hits: list[tuple[Record, float]]
    words: list[str]
    """Those that were scored."""
    copies: list[int]
    """For each hit."""
    has_next: bool


@dataclass(frozen=True)
class Searcher:
    index: Index
    ranker: str = "bm25"
    all_words: bool = False

    def __post_init__(self) -> None:
        if self.ranker == "pagerank" and not self.index.has_page_ranks:
            raise SetupError(
                f"No document in {self.index.folder} has a page rank. Build the index with "
                "`pageranks` or `links`, or choose another `ranker`."
            )

    def check(self, request: SearchRequest) -> None:
        """Refuse now what would fail with any query."""
        list(filters_of(request))

    def search(self, request: SearchRequest) -> Results:
        found = self.find(request)
        pairs = zip(found.hits, found.copies, strict=True)
        hits = [hit_of(record, score, found.words, copies) for (record, score), copies in pairs]
        return Results(found.total, hits, has_next=found.has_next)

    def find(self, request: SearchRequest) -> Found:
        query = parse(request.query, self.index.analysis.stop_words, self.all_words)
        if query is None and words_in(request.query):
            logger.warning("The query has only stop words, which this index leaves out.")
        return self._best(query, request)

    def rank_topics(
        self, topics: Iterable[Topic], request: SearchRequest
    ) -> Iterator[tuple[Topic, Ranking]]:
        for topic in topics:
            query = of_topic(topic.text, self.index.analysis.stop_words, self.all_words)
            found = self._best(query, replace(request.for_topics(), collapse=False)).hits
            yield topic, ranking_of((one.trec_id or one.uuid_text, score) for one, score in found)

    def _passing(self, one: Filter, matches: Numbers) -> Mask:
        match one:
            case Language(code):
                chosen = [each == code for each in self.index.language_codes]
                return self.index.in_languages(chosen, matches)
            case MinSpamRank(percentile):
                return ~(self.index.spam_ranks[matches] < percentile)
        raise QueryError(f"This index cannot filter by {one}. Leave it out.")

    def _best(self, query: Query | None, request: SearchRequest) -> Found:
        filters = list(filters_of(request))
        if query is None:
            return Found(0, [], [], [], False)
        index, matcher, words = self.index, Matcher(self.index), Counter(scored_words(query))
        matches = np.flatnonzero(matcher.matches(query))
        for one in filters:
            matches = matches[self._passing(one, matches)]
        scores = RANKERS[self.ranker](matcher, words, matches)
        end = request.window.stop
        if request.collapse and len(index.groups):
            groups = index.groups[matches]
            best = best_of_groups(scores, groups, end + 1)
            copies = copies_of(groups[best[request.window]], groups)
        else:
            best = best_of(scores, end + 1)
            copies = [0] * len(best[request.window])
        shown = best[request.window]
        records = map(index.records.__getitem__, matches[shown].tolist())
        hits = list(zip(records, scores[shown].tolist(), strict=True))
        return Found(len(matches), hits, list(words), copies, has_next=0 < end < len(best))
