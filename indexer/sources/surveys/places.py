"""Chooses evenly spread cuts among the places at which reading can begin."""

import sys
from bisect import bisect_left
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from indexer.common.errors import InputError
from indexer.document.capture import Origin
from indexer.document.shard import NOTHING, Cut

UNLIMITED = sys.maxsize
MOST_PARTS_OF_A_STREAM = 16
"""Each part of a compressed stream decodes all that comes before it."""
_PLACES_A_PART = 64


class Place(NamedTuple):
    position: int
    """The work that lies before it, in any unit."""
    origin: Origin
    number: int = 0
    """Of its line or message."""
    run: int = 0
    """The number of documents before it."""


class Places:
    """It keeps fewer of them as the file goes on, so its size does not grow with the file's."""

    def __init__(self, parts: int) -> None:
        self.kept: list[Place] = []
        self.wanted_from = 1
        """The least position of the next one."""
        self._enough, self._step = parts * _PLACES_A_PART, 1

    def add(self, place: Place) -> None:
        self.kept.append(place)
        if len(self.kept) > 2 * self._enough:
            self._step = max(1, place.position // self._enough)
            self.kept = list({p.position // self._step: p for p in self.kept}.values())
        self.wanted_from = place.position + self._step


def starts_among(places: Sequence[Place], total: int, parts: int) -> dict[int, Place]:
    """By the number of the part: the first place in its share of `total`, if there is one."""
    starts = {}
    for number in range(1, parts):
        first = bisect_left(places, total * number // parts, key=attrgetter("position"))
        if first < len(places) and places[first].position < total * (number + 1) // parts:
            starts[number] = places[first]
    return starts


def cuts_at(starts: dict[int, Place], parts: int) -> list[Cut]:
    cuts, stop = [NOTHING] * parts, None
    for number, place in sorted(starts.items(), reverse=True):
        cuts[number], stop = Cut(place.origin, stop, place.number), place.origin
    cuts[0] = Cut(stop=stop)
    return cuts


def has_changed(name: str) -> InputError:
    """For a part that does not end where the next one begins."""
    return InputError(
        f"{name} has changed during the run. Run the command again, with `redo` if the file has "
        "kept its size and its time."
    )
