"""CSV and TSV, as programs write them and as spreadsheets save them."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from indexer.document.shard import Columns
from indexer.document.tally import Tally
from indexer.sources.limits import MAX_RECORD_BYTES
from indexer.sources.tables.columns import roles_named
from indexer.sources.tables.lines import Line, has_stray_bytes
from indexer.sources.tables.rows import Row, Rows

HEADER_LINES = 20
_SEPARATORS = "\t,;|"
_LONGEST_HEADER = 2**16


class Layout(NamedTuple):
    separator: str
    first_line: int
    """The header's number, or that of the first row where there is none."""
    has_header: bool
    is_guess: bool
    """Whether nothing in that line is named like a column."""


def find_layout(sample: list[Line], given: Columns) -> Layout | None:
    """The header is the first line that names most roles: titles and notes may stand above it."""
    filled = [line for line in sample if line.text.strip(f'{_SEPARATORS}" \r\n')]
    lines = [line for line in filled if not re.fullmatch(r'"?sep=."?\s*', line.text)]
    if not lines or "\0" in lines[0].text:
        return None

    def fitness(choice: tuple[Line, str]) -> tuple[int, int, int]:
        line, separator = choice
        cells = [cell for cell in _cells(line, separator) if cell]
        # A word alone may well be a title, or a row of a table with one column.
        roles = roles_named(cells, given) if len(cells) > 1 or line is lines[0] else ()
        return min(len(roles), 2), -line.number, len(cells)

    line, separator = max(((a, b) for a in lines for b in _SEPARATORS), key=fitness)
    if fitness((line, separator))[0]:
        return Layout(separator, line.number, has_header=True, is_guess=False)
    # Text without quotes has commas anywhere, and the separator equally often in each line.
    separator = max(_SEPARATORS, key=lambda each: min(len(_cells(a, each)) for a in lines[-5:]))
    wide = (line for line in lines if sum(map(bool, _cells(line, separator))) > 1)
    by_number = any(given) and all(name.isdecimal() for _, name in given.items())
    return Layout(separator, next(wide, lines[0]).number, not by_number, is_guess=True)


def _cells(line: Line, separator: str) -> list[str]:
    text = line.text[:_LONGEST_HEADER].rstrip("\r\n")
    cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def delimited_rows(lines: Iterator[Line], layout: Layout, tally: Tally) -> Rows:
    csv.field_size_limit(MAX_RECORD_BYTES)
    first = next(line for line in lines if line.number == layout.first_line)
    reader = _Reader(chain([first], lines), layout.separator)
    _, header = reader.next_row() or (first, None)
    header = [cell.strip() for cell in header or _cells(first, layout.separator)]
    reader.width = len(header)
    if layout.has_header:
        names = _distinct(header)
    else:
        names = [str(number) for number in range(1, len(header) + 1)]
        reader.take_back()

    def rows() -> Iterator[Row]:
        while found := reader.next_row():
            line, cells = found
            if cells is None:
                problem = "has quotation marks that do not pair up"
            elif any(map(str.strip, cells[len(names) :])):
                problem = f"has {len(cells)} cells, and the table {len(names)} columns"
            elif any(map(has_stray_bytes, cells)):
                problem = "is not UTF-8 text"
            else:
                bare = [cell.strip(" \t\r\n\x1a") for cell in cells]
                if any(bare) and not (layout.has_header and bare == header):
                    named = dict(zip(names, bare, strict=False))
                    yield Row(line.origin, f"line {line.number}", named)
                continue
            tally.lose(line.origin, f"line {line.number} {problem}")

    return Rows(names, rows())


def _distinct(header: list[str]) -> list[str]:
    """A repeated name gets a mark that leaves it a tie where the name matters."""
    names: list[str] = []
    for number, name in enumerate(header, 1):
        name = name or f"column {number}"
        while name in names:
            name += "_"
        names.append(name)
    return names


class _Reader:
    """Reads by the rules of CSV. A line that breaks them costs no other line."""

    def __init__(self, lines: Iterator[Line], separator: str) -> None:
        self.width = 0
        self._lines, self._separator = lines, separator
        self._returned: deque[Line] = deque()
        self._taken: list[Line] = []

    def next_row(self) -> tuple[Line, list[str] | None] | None:
        self._taken = []
        texts = self._texts()
        if (text := next(texts, None)) is None:
            return None
        first, cells = self._taken[0], None
        if '"' not in text:
            return first, self._unquoted(first)
        with suppress(csv.Error):
            dialect = {"delimiter": self._separator, "strict": True, "skipinitialspace": True}
            cells = next(csv.reader(chain([text], texts), **dialect))  # type: ignore[arg-type]
        if cells is not None and not self._has_joined_rows():
            return first, cells
        self.take_back(1)
        # Most programs write TSV with no quoting, so a text there may begin with the mark.
        cells = self._unquoted(first)
        return first, cells if self._separator == "\t" and len(cells) == self.width else None

    def take_back(self, kept: int = 0) -> None:
        self._returned.extendleft(reversed(self._taken[kept:]))

    def _has_joined_rows(self) -> bool:
        if self._separator != "\t" or len(self._taken) == 1 or self.width < 2:
            return False
        return all(len(self._unquoted(line)) == self.width for line in islice(self._taken, 2))

    def _unquoted(self, line: Line) -> list[str]:
        return line.text.rstrip("\r\n").split(self._separator)

    def _texts(self) -> Iterator[str]:
        while line := self._returned.popleft() if self._returned else next(self._lines, None):
            self._taken.append(line)
            yield line.text
