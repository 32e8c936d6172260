"""The commonest anchors of pages, in bounded memory."""

import heapq
from collections import defaultdict
from collections.abc import Iterable

from indexer.signals.kinds import MAX_ANCHORS

CANDIDATES = 20 * MAX_ANCHORS
"""A page with up to so many distinct anchors has them counted exactly."""


class AnchorCounts:
    """Lossy counting: a page with too many candidates loses the rarer half.

    A newcomer may have been dropped before, so it is credited with the most that a dropped anchor
    had. An anchor that is common, but spread evenly, therefore stays.
    """

    def __init__(self) -> None:
        self._counts: defaultdict[int, dict[str, int]] = defaultdict(dict)
        self._credits: dict[int, tuple[dict[str, int], int]] = {}

    def add(self, rows: Iterable[tuple[int, int, str]]) -> None:
        for page, count, text in rows:
            counts = self._counts[page]
            counts[text] = counts.get(text, 0) + count
            if len(counts) > CANDIDATES:
                self._thin_out(page)

    def _thin_out(self, page: int) -> None:
        counts, (credits, for_newcomers) = self._counts[page], self._credits.get(page, ({}, 0))

        def at_most(text: str) -> int:
            return counts[text] + credits.get(text, for_newcomers)

        ranked = sorted(counts, key=lambda text: (at_most(text), counts[text]), reverse=True)
        kept, best_dropped = ranked[: CANDIDATES // 2], ranked[CANDIDATES // 2]
        kept_credits = {text: credits.get(text, for_newcomers) for text in kept}
        self._credits[page] = kept_credits, at_most(best_dropped)
        self._counts[page] = {text: counts[text] for text in kept}

    def commonest(self, page: int) -> list[tuple[str, int]]:
        counts = self._counts.get(page, {})
        return heapq.nsmallest(MAX_ANCHORS, counts.items(), key=lambda row: (-row[1], row[0]))
