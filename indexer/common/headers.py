"""Where a table of text has its header, and what separates its cells."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from indexer.common.text_files import BadLine, Line

MARKS = "\t,;|"

_QUOTED_CELL = re.compile(rf'(?:^|[{MARKS}] ?)"(?:[^"]++|"")*+("?)')

Separator = str | None
"""None stands for any run of white space."""


class Header(NamedTuple):
    line: Line
    separator: Separator
    cells: list[str]


def find_header(
    sample: Sequence[Line], separators: Iterable[Separator], count_roles: Callable[[Header], int]
) -> Header | None:
    """The first line that names most roles of columns: titles and notes may stand above it."""

    def fitness(header: Header) -> tuple[int, ...]:
        (number, _), separator, cells = header
        return count_roles(header), -number, bool(separator), count_filled(cells), len(cells)

    headers = (Header(line, each, split(line[1], each)) for each in separators for line in sample)
    return max(filter(count_roles, headers), key=fitness, default=None)


def split(line: str, separator: Separator) -> list[str]:
    if '"' in line:
        text = line[: csv.field_size_limit()].replace("\r", " ").strip(" ")
        cells = next(csv.reader([text], delimiter=separator or " ", skipinitialspace=True))
    else:
        cells = line.split(separator)
    return [cell.strip() for cell in cells] if separator else cells


def count_filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def plain_name(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell).casefold()


def best_named(names: Sequence[str], patterns: Iterable[str]) -> list[int]:
    """The columns whose plain names fit the first pattern that any of them fits."""
    ranks = ([c for c, name in enumerate(names) if re.fullmatch(each, name)] for each in patterns)
    return next(filter(None, ranks), [])


def _rows(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """Each with the lines that go on with its quoted cells. Blank lines are left out."""
    row: list[Line] = []
    for number, text in lines:
        if text.strip():
            cells = _QUOTED_CELL.finditer('"' * bool(row) + text)
            row.append((number, text))
            if all(cell[1] for cell in cells):
                yield row
                row = []
    if row:
        yield row


def row_starts(sample: Iterable[Line]) -> list[Line]:
    """Without blank lines, and those that go on with a quoted cell."""
    return [row[0] for row in _rows(sample)]


def has_row_names(
    header: Header, sample: Iterable[Line], ragged: bool = False, most_rows: int | None = None
) -> bool:
    """R's write.table begins each row with its name, and has no cell for that in the header."""
    lines = (
        (n, text.replace('\\"', "").rstrip("\r\n")) for n, text in sample if n > header.line[0]
    )
    texts = [" ".join(text for _, text in row) for row in islice(_rows(lines), most_rows)]
    rows = [split(text, header.separator) for text in texts]
    longer = [cells for cells in rows if len(cells) == len(header.cells) + 1]
    if not any(cells[-1] for cells in longer):
        return False
    if all(text[0] == '"' for text in (header.line[1], *texts)):
        # Where a row may have any number of cells, as with anchors, a majority proves nothing.
        return longer == rows if ragged else len(longer) * 2 > len(rows)
    if header.separator and longer == rows and is_numbering([row[0] for row in rows], least=2):
        raise BadLine(
            header.line[0],
            "the rows have one more cell than this header, and may begin with R's row names; "
            "name every column",
        )
    return False


def is_numbering(cells: list[str], least: int) -> bool:
    return len(cells) >= least and cells == [str(number + 1) for number in range(len(cells))]
