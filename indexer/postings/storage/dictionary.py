"""The sorted terms with their frequencies, and the bytes at which their lists lie."""

from bisect import bisect_left, bisect_right
from functools import cached_property

import numpy as np

from indexer.postings.storage.container import Container, Draft, packed, unpacked
from indexer.postings.storage.numbers import Bytes, Numbers, decode, from_gaps, places_in_order

STREAMS = ("gaps", "counts", "positions")
"""The sections in which each term has a stretch of bytes."""
TERMS_A_BLOCK = 128

# A row of the index says where a block begins in each of these. A last row has their ends.
INDEXED = ("first_terms", "terms", *STREAMS)
ROW = np.dtype(("<i8", len(INDEXED)))
FIGURES = 2 + len(STREAMS)


class TermList:
    """Each part is read when it is first asked for."""

    def __init__(self, df: int, gaps: Bytes, counts: Bytes, positions: Bytes) -> None:
        self.df, self._gaps, self._counts, self._positions = df, gaps, counts, positions

    @cached_property
    def documents(self) -> Numbers:
        return decode(self._gaps).cumsum()

    @cached_property
    def counts(self) -> Numbers:
        return decode(self._counts)

    def positions(self, postings: Numbers) -> Numbers:
        """Of the postings at these places in the list, one after the other."""
        gaps = decode(self._positions)[places_in_order(self.counts, postings)]
        return from_gaps(gaps, self.counts[postings])


class DictionaryWriter:
    def __init__(self, draft: Draft) -> None:
        self.terms = 0
        self._draft = draft
        self._waiting: list[str] = []
        self._figures = np.empty((0, FIGURES), np.int64)
        self._offsets = np.zeros(len(STREAMS), np.int64)

    def add(self, terms: list[str], figures: Numbers) -> None:
        """A term's row has its df, occurrences and bytes in each stream. The last may go on."""
        if self._waiting[-1:] == terms[:1]:
            self._figures[-1] += figures[0]
            terms, figures = terms[1:], figures[1:]
        self._waiting += terms
        self._figures = np.concatenate([self._figures, figures])
        self._write(max(len(self._waiting) - 1, 0) // TERMS_A_BLOCK * TERMS_A_BLOCK)

    def finish(self) -> None:
        self._write(len(self._waiting))
        self._write_row()

    def _write(self, count: int) -> None:
        for start in range(0, count, TERMS_A_BLOCK):
            block = slice(start, start + TERMS_A_BLOCK)
            terms, figures = self._waiting[block], self._figures[block]
            self._write_row()
            self._draft["first_terms"].write(terms[0].encode())
            self._draft["terms"].write(packed([terms, *figures.T.tolist()]))
            self._offsets += figures[:, 2:].sum(axis=0)
        self.terms += count
        self._waiting, self._figures = self._waiting[count:], self._figures[count:]

    def _write_row(self) -> None:
        row = [self._draft["first_terms"].tell(), self._draft["terms"].tell(), *self._offsets]
        self._draft["term_index"].write(np.array(row, "<i8").tobytes())


class Dictionary:
    """A look-up is a binary search among the blocks' first terms, and unpacks one block."""

    def __init__(self, container: Container) -> None:
        self._index = container.mapped("term_index", ROW)
        self._first_terms = container.mapped("first_terms").data
        self._terms = container.mapped("terms")
        self._streams = [container.mapped(name) for name in STREAMS]

    def find(self, term: str) -> TermList | None:
        block = bisect_right(range(len(self._index) - 1), term.encode(), key=self._first_term) - 1
        if block < 0:
            return None
        (_, start, *offsets), (_, end, *_) = self._index[block : block + 2].tolist()
        terms, dfs, _, *sizes = unpacked(self._terms[start:end])
        place = bisect_left(terms, term)
        if terms[place : place + 1] != [term]:
            return None
        parts = (
            stream[offset + sum(own[:place]) :][: own[place]]
            for stream, offset, own in zip(self._streams, offsets, sizes, strict=True)
        )
        return TermList(dfs[place], *parts)

    def _first_term(self, block: int) -> bytes:
        return bytes(self._first_terms[self._index.item(block, 0) : self._index.item(block + 1, 0)])
