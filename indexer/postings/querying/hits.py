"""A record as a hit, in the form that a server's hits have."""

import re
from dataclasses import dataclass

from indexer.postings.storage.catalogue import Record
from indexer.postings.text.analysis import stems
from indexer.postings.text.words import is_unspaced, words_in
from indexer.search.results import Hit


@dataclass(frozen=True, kw_only=True)
class _Hit(Hit):
    captures: None = None  # type: ignore[assignment]
    """This index does not count them."""
    id: str
    source_file: str
    source_offset: int
    source_skip: int | None


def hit_of(record: Record, score: float, words: list[str], copies: int) -> Hit:
    return _Hit(
        uuid=record.uuid_text,
        url=record.url,
        title=record.title,
        snippet=record.opening,
        score=score,
        highlights=highlights(record, words),
        lang=record.lang,
        date=record.date or None,
        trec_id=record.trec_id or None,
        page_rank=record.page_rank,
        spam_rank=record.spam_rank,
        copies=copies,
        id=record.id,
        source_file=record.source_file,
        source_offset=record.source_offset,
        source_skip=record.source_skip or None,
    )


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
