"""What every kind of table gives."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from indexer.document.capture import Origin

SAMPLE_ROWS = 200


class Row(NamedTuple):
    origin: Origin
    place: str
    """As a user would look it up: `line 7`."""
    cells: dict[str, Any]


class Rows(NamedTuple):
    names: list[str]
    rows: Iterator[Row]
    """Those that cannot be read are left out, and accounted for."""
