"""Groups small tables, so that one task takes several, and finds the groups in sorted rows."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")


def grouped(sizes: dict[Item, int], limit: float) -> Iterator[tuple[list[Item], int]]:
    members: list[Item] = []
    total = 0
    for item, size in sizes.items():
        if members and total + size > limit:
            yield members, total
            members, total = [], 0
        members.append(item)
        total += size
    yield members, total


def runs(values: NDArray[Any]) -> Iterator[tuple[int, slice]]:
    """Each value of a sorted array, with its place."""
    (starts,) = are_first(values).nonzero()
    places = pairwise([*starts.tolist(), len(values)])
    return zip(values[starts].tolist(), (slice(*each) for each in places), strict=True)


def are_first(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Of each run of equal values."""
    first = np.ones(len(values), bool)
    first[1:] = values[1:] != values[:-1]
    return first
