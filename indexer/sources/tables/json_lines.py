"""An object in each line."""

import json
from collections.abc import Iterator
from itertools import chain

from indexer.common.text_files import has_stray_bytes
from indexer.document.tally import Tally
from indexer.sources.tables.lines import Line
from indexer.sources.tables.rows import Row, Rows, first_rows


def json_rows(lines: Iterator[Line], tally: Tally) -> Rows:
    """The names are the keys of the first objects. Later ones may have more."""
    rows = object_rows(lines, tally)
    sample = first_rows(rows)
    names = dict.fromkeys(name for row in sample for name in row.cells)
    return Rows(list(names), chain(sample, rows))


def object_in(text: str) -> dict[str, object] | None:
    try:
        # Unlike orjson, this takes the NaN that Python's programs write.
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def object_rows(lines: Iterator[Line], tally: Tally) -> Iterator[Row]:
    for text, number, origin in lines:
        if not text.strip(" \t\r\n\x1a"):
            continue
        if has_stray_bytes(text):
            tally.lose(origin, f"line {number} is not UTF-8 text")
        elif (cells := object_in(text)) is None:
            tally.lose(origin, f"line {number} is not a JSON object")
        else:
            yield Row(origin, f"line {number}", cells)
