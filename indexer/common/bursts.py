"""Lets a stage of the line work on several items before the next stage has its turn.

Parsing a page empties the processor's caches. Any code that runs once after each page is then two
to three times as slow as in a loop of its own.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

Item = TypeVar("Item")

BURST_BYTES = 2**23
"""A burst ends with the item that brings it to this size."""
BURST_ITEMS = 64


class Pace(Protocol):
    def __call__(self, items: Iterable[Item], size: Callable[[Item], int]) -> Iterator[Item]: ...


def one_by_one(items: Iterable[Item], size: Callable[[Item], int]) -> Iterator[Item]:
    return iter(items)


def in_bursts(items: Iterable[Item], size: Callable[[Item], int]) -> Iterator[Item]:
    burst, held = [], 0
    for item in items:
        burst.append(item)
        held += size(item)
        if len(burst) == BURST_ITEMS or held >= BURST_BYTES:
            yield from burst
            burst, held = [], 0
    yield from burst
