"""Postings in memory: a stretch of them, sorted by term and then by document."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from indexer.postings.storage.numbers import Numbers, places_in_order, sums_of


class Lists(NamedTuple):
    """The first term's list may have begun earlier, and the last one's may go on."""

    terms: list[str]
    sizes: Numbers
    """How many postings each term has here."""
    documents: Numbers
    counts: Numbers
    """Each posting's term frequency."""
    position_gaps: Numbers

    def split(self, terms: int) -> tuple["Lists", "Lists"]:
        postings = self.sizes[:terms].sum()
        cuts = terms, postings, self.counts[:postings].sum()
        return self._part(*map(slice, cuts)), self._part(*(slice(cut, None) for cut in cuts))

    def _part(self, terms: slice, postings: slice, occurrences: slice) -> "Lists":
        return Lists(
            self.terms[terms],
            self.sizes[terms],
            self.documents[postings],
            self.counts[postings],
            self.position_gaps[occurrences],
        )

    def renumbered(self, first: int, dropped: Numbers) -> "Lists":
        """With the documents counted from `first`, and without those in the sorted `dropped`."""
        if not len(dropped):
            return self._replace(documents=self.documents + first)
        before = dropped.searchsorted(self.documents)
        kept = dropped.take(before, mode="clip") != self.documents
        sizes = sums_of(kept, self.sizes)
        return Lists(
            list(compress(self.terms, sizes)),
            sizes[sizes > 0],
            (self.documents - before + first)[kept],
            self.counts[kept],
            self.position_gaps[kept.repeat(self.counts)],
        )


def merged(runs: Sequence[Iterable[Lists]]) -> Iterator[Lists]:
    """Each run's documents must come after those of the one before. It holds a stretch of each."""
    streams = [(lists for lists in run if lists.terms) for run in runs]
    held = {n: lists for n, stream in enumerate(streams) if (lists := next(stream, None))}
    while held:
        last_term, last_run = min((lists.terms[-1], n) for n, lists in held.items())
        due = []
        for n, lists in list(held.items()):
            # Later runs wait, since `last_run` may have more of that term.
            if terms := (bisect_right if n <= last_run else bisect_left)(lists.terms, last_term):
                head, held[n] = lists.split(terms)
                due.append(head)
        yield _interleaved(due)
        if following := next(streams[last_run], None):
            held[last_run] = following
        else:
            del held[last_run]


def numbered(named: list[str]) -> tuple[list[str], Numbers]:
    """The distinct terms in order, and the place among them of each one that is named."""
    order = np.array(sorted(range(len(named)), key=named.__getitem__))
    ordered = np.fromiter(named, object, len(named))[order]
    is_new = np.append(True, ordered[1:] != ordered[:-1])
    numbers = np.empty(len(named), np.int64)
    numbers[order] = is_new.cumsum() - 1
    return ordered[is_new].tolist(), numbers


def _interleaved(parts: list[Lists]) -> Lists:
    """Only terms are sorted. The pieces of a list are in order, and are put end to end."""
    if len(parts) == 1:
        return parts[0]
    terms, numbers = numbered(list(chain.from_iterable(part.terms for part in parts)))
    order = numbers.argsort(kind="stable")
    sizes, documents, counts, gaps = map(np.concatenate, zip(*(p[1:] for p in parts), strict=True))
    postings = places_in_order(sizes, order)
    return Lists(
        terms,
        sums_of(sizes[order], np.bincount(numbers)),
        documents[postings],
        counts[postings],
        gaps[places_in_order(sums_of(counts, sizes), order)],
    )
