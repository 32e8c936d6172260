"""What every kind of table gives."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from indexer.document.capture import Origin

_SAMPLE_BYTES = 2**22
SAMPLE_ROWS = 200


class Row(NamedTuple):
    origin: Origin
    place: str
    """As a user would look it up: `line 7`."""
    cells: dict[str, Any]

    @property
    def number(self) -> int:
        return int(self.place.rpartition(" ")[2])


Reread = Callable[[str], Iterable[Row]]
"""Reads the table again, for the column of this name."""


class Rows(NamedTuple):
    names: list[str]
    rows: Iterator[Row]
    """Those that cannot be read are left out, and accounted for."""


def first_rows(rows: Iterator[Row]) -> list[Row]:
    """Enough to tell what the columns hold."""
    sample = []
    for row in islice(rows, SAMPLE_ROWS):
        sample.append(row)
        if row.origin.offset + row.origin.skip > _SAMPLE_BYTES:
            break
    return sample
