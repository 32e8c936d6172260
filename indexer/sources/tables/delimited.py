"""CSV and TSV, as programs write them and as spreadsheets save them."""

import csv
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from indexer.common.errors import InputError
from indexer.common.headers import Header, has_row_names, split
from indexer.common.text_files import BadLine, has_stray_bytes
from indexer.document.tally import Tally
from indexer.sources.limits import MAX_RECORD_BYTES
from indexer.sources.tables.layout import Layout
from indexer.sources.tables.lines import Line
from indexer.sources.tables.rows import Row, Rows

_TELLING_ROWS, _TELLING_LINES, _TELLING_BYTES = 20, 5000, 2**24


def delimited_rows(
    lines: Iterator[Line], layout: Layout, tally: Tally, later: Iterator[Line] | None = None
) -> Rows:
    """With `later` lines, which begin a row, the others only give the header."""
    csv.field_size_limit(MAX_RECORD_BYTES)
    first = next(line for line in lines if line.number == layout.first_line)
    typed = Header(
        (first.number, first.text), layout.separator, split(first.text, layout.separator)
    )
    sample: list[Line] = []
    try:
        is_from_r = layout.has_header and has_row_names(
            typed, _sampled(lines, sample), most_rows=_TELLING_ROWS
        )
    except BadLine as fault:
        raise InputError(f"{first.origin.file}, {fault}.") from None
    lines = chain([first], sample, lines)
    reader = _Reader(_as_csv(lines) if is_from_r else lines, layout.separator)
    _, header = reader.next_row() or (first, None)
    header = [cell.strip() for cell in header or typed.cells]
    header = ["", *header] if is_from_r else header
    if layout.has_header:
        names = _distinct(header)
    else:
        names = [str(number) for number in range(1, len(header) + 1)]
        reader.take_back()
    if later:
        reader = _Reader(_as_csv(later) if is_from_r else later, layout.separator)
    reader.width = len(header)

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


def _sampled(lines: Iterator[Line], taken: list[Line]) -> Iterator[tuple[int, str]]:
    """It has a limit, since a quotation mark that is never closed makes one row of all lines."""
    for line in islice(lines, _TELLING_LINES):
        taken.append(line)
        yield line.number, line.text
        if line.origin.offset + line.origin.skip > _TELLING_BYTES:
            return


def _as_csv(lines: Iterator[Line]) -> Iterator[Line]:
    """R's write.table has a backslash before a quotation mark, where CSV doubles the mark."""
    return (line._replace(text=line.text.replace('\\"', '""')) for line in lines)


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
        if cells is not None and not self._has_joined(cells):
            return first, cells
        self.take_back(1)
        # Most programs write TSV with no quoting, so a text there may begin with the mark.
        cells = self._unquoted(first)
        return first, cells if self._separator == "\t" and len(cells) == self.width else None

    def take_back(self, kept: int = 0) -> None:
        self._returned.extendleft(reversed(self._taken[kept:]))

    def _has_joined(self, cells: list[str]) -> bool:
        """Whether marks that belong to the texts have made one of two rows, or of two cells."""
        if self._separator != "\t" or self.width < 2:
            return False
        if len(self._taken) == 1 and len(cells) >= self.width:
            return False
        return all(len(self._unquoted(line)) == self.width for line in islice(self._taken, 2))

    def _unquoted(self, line: Line) -> list[str]:
        return line.text.rstrip("\r\n").split(self._separator)

    def _texts(self) -> Iterator[str]:
        while line := self._returned.popleft() if self._returned else next(self._lines, None):
            self._taken.append(line)
            yield line.text
