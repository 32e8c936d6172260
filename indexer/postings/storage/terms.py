"""Reads a dictionary in order, for dumps and merges. They may take a range of its terms."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from indexer.postings.storage.container import Sections, unpacked
from indexer.postings.storage.dictionary import FIGURES, ROW, STREAMS
from indexer.postings.storage.numbers import Numbers

# To merge a byte of packed terms takes about so many times as long as a byte of their lists.
_WORK = np.array([0, 4, *(1 for _ in STREAMS)])


class TermRange(NamedTuple):
    first: str = ""
    stop: str | None = None


ALL_TERMS = TermRange()


class Terms:
    def __init__(self, sections: Sections) -> None:
        self._index, self._first_terms, self._stored = (
            sections.section(name) for name in ("term_index", "first_terms", "terms")
        )
        self.blocks = self._index.size // ROW.itemsize - 1

    def scan(
        self, blocks: int, wanted: TermRange = ALL_TERMS
    ) -> Iterator[tuple[list[str], Numbers, Numbers]]:
        """The terms with their df and occurrences, so many blocks at a time."""
        stop = self.blocks if wanted.stop is None else self._block_of(wanted.stop) + 1
        numbers = range(self.blocks)[self._block_of(wanted.first) : stop]
        for start in range(0, len(numbers), blocks):
            terms, dfs, occurrences, *_ = self._columns(numbers[start : start + blocks])
            end = None if wanted.stop is None else bisect_left(terms, wanted.stop)
            if terms[own := slice(bisect_left(terms, wanted.first), end)]:
                yield terms[own], np.array(dfs[own], np.int64), np.array(occurrences[own], np.int64)

    def offsets_of(self, term: str) -> list[int]:
        """Where the lists from this term on begin in each stream."""
        if not (term and self.blocks):
            return [0] * len(STREAMS)
        block = self._block_of(term)
        terms, _, _, *sizes = self._columns(range(block, block + 1))
        place, offsets = bisect_left(terms, term), self._rows(block, 1)[0][2:]
        return [offset + sum(own[:place]) for offset, own in zip(offsets, sizes, strict=True)]

    def work_before(self, block: int) -> int:
        return int(_WORK @ self._rows(block, 1)[0])

    def term_at(self, work: float) -> str:
        """The term that a merge has reached after so much work."""
        block = bisect_right(range(self.blocks), work, key=self.work_before) - 1
        terms, _, _, *sizes = self._columns(range(block, block + 1))
        start, end = self.work_before(block), self.work_before(block + 1)
        lists = np.sum(sizes, axis=0)
        ends = start + (lists + (end - start - lists.sum()) / len(terms)).cumsum()
        return str(terms[ends[:-1].searchsorted(work, "right")])

    def _block_of(self, term: str) -> int:
        return max(bisect_right(range(self.blocks), term.encode(), key=self._first_term) - 1, 0)

    def _first_term(self, block: int) -> bytes:
        (start, *_), (end, *_) = self._rows(block, 2)
        return self._first_terms.read(start, end - start)

    def _rows(self, first: int, count: int) -> Any:
        return self._index.rows(ROW, range(first, first + count)).tolist()

    def _columns(self, blocks: range) -> list[list[Any]]:
        columns: list[list[Any]] = [[] for _ in range(1 + FIGURES)]
        for (_, start, *_), (_, end, *_) in pairwise(self._rows(blocks.start, len(blocks) + 1)):
            block = unpacked(self._stored.read(start, end - start))
            for column, more in zip(columns, block, strict=True):
                column += more
        return columns
