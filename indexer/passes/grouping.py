"""Groups small tables, so that one task takes several."""

from collections.abc import Iterator
from typing import TypeVar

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
