"""The documents of all runs, numbered through, and cut into spans for tasks."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from indexer.postings.storage.container import Container
from indexer.postings.storage.groups import GROUPS
from indexer.postings.storage.numbers import Mask, Numbers

NONE_DROPPED = np.empty(0, np.int64)


class Run(NamedTuple):
    path: Path
    first: int = 0
    """The number that its first document gets."""
    dropped: Numbers = NONE_DROPPED
    """Sorted, and counted from the run's start."""


class Span(NamedTuple):
    """Neighbouring documents of one run."""

    path: Path
    documents: range
    dropped: Numbers

    @property
    def kept(self) -> Mask:
        kept = np.ones(len(self.documents), bool)
        kept[self.dropped - self.documents.start] = False
        return kept


class Corpus(NamedTuple):
    paths: Sequence[Path]
    starts: list[int]
    """Of each run among all documents, and last their number."""
    has_groups: bool
    dropped: Numbers = NONE_DROPPED

    @classmethod
    def of(cls, paths: Sequence[Path]) -> "Corpus":
        sizes, has_groups = [], False
        for path in paths:
            with Container(path) as run:
                sizes.append(run.facts["documents"])
                has_groups |= bool(run.section(GROUPS).size)
        return cls(paths, list(accumulate(sizes, initial=0)), has_groups)

    @property
    def size(self) -> int:
        return self.starts[-1] - len(self.dropped)

    def runs(self) -> list[Run]:
        before = self.dropped.searchsorted(self.starts).tolist()
        return [
            Run(path, start - first, self.dropped[first:stop] - start)
            for path, start, (first, stop) in zip(
                self.paths, self.starts, pairwise(before), strict=False
            )
        ]

    def blocks(self, size: int) -> list[list[Span]]:
        """Each but the last has so many documents that stay."""
        firsts = np.arange(size, self.size, size)
        firsts += (self.dropped - np.arange(len(self.dropped))).searchsorted(firsts, "right")
        bounds = pairwise([0, *firsts.tolist(), self.starts[-1]])
        return [list(self._spans(*each)) for each in bounds]

    def _spans(self, start: int, stop: int) -> Iterable[Span]:
        run = bisect_right(self.starts, start) - 1
        while start < stop:
            first, end = self.starts[run], min(self.starts[run + 1], stop)
            dropped = self.dropped[slice(*self.dropped.searchsorted([start, end]))]
            yield Span(self.paths[run], range(start - first, end - first), dropped - first)
            run, start = run + 1, end
