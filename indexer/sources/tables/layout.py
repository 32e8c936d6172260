"""Where a CSV or TSV file has its header, and what separates its cells."""

import csv
import re
from typing import NamedTuple

from indexer.document.shard import Columns
from indexer.sources.tables.columns import roles_named
from indexer.sources.tables.lines import Line

HEADER_LINES = 20
_SEPARATORS = "\t,;|"
_LONGEST_HEADER = 2**16
_QUOTED_CELL = re.compile(rf'(?:^|[{_SEPARATORS}] ?)"(?:[^"]++|"")*+("?)')


class Layout(NamedTuple):
    separator: str
    first_line: int
    """The header's number, or that of the first row where there is none."""
    has_header: bool
    is_guess: bool
    """Whether nothing in that line is named like a column."""


def find_layout(sample: list[Line], given: Columns) -> Layout | None:
    """The header is the first line that names most roles: titles and notes may stand above it."""
    filled = [line for line in row_starts(sample) if line.text.strip(f'{_SEPARATORS}" \r\n')]
    lines = [line for line in filled if not re.fullmatch(r'"?sep=."?\s*', line.text)]
    if not lines or "\0" in lines[0].text:
        return None
    by_number = any(given) and all(name.isdecimal() for _, name in given.items())
    # What only some lines have is punctuation, if there is a mark that all have.
    marks = [each for each in _SEPARATORS if all(each in line.text for line in lines)]
    if "\t" in marks:  # Prose has commas in every line, but no tabs.
        marks = ["\t"]
    rows = {each: [cells_of(line, each) for line in lines] for each in marks or _SEPARATORS}

    def fitness(choice: tuple[int, str]) -> tuple[int, int, int, int]:
        place, separator = choice
        cells = rows[separator][place]
        roles = _roles_as_header(rows[separator], place, given, by_number)
        return roles, -place, _filled(cells), len(cells)

    place, separator = max(((a, b) for a in range(len(lines)) for b in rows), key=fitness)
    if fitness((place, separator))[0]:
        return Layout(separator, lines[place].number, has_header=True, is_guess=False)
    # Text without quotes has commas anywhere, and the separator equally often in each line.
    separator = max(rows, key=lambda each: min(map(len, rows[each][-5:])))
    wide = (line for line in lines if _filled(cells_of(line, separator)) > 1)
    return Layout(separator, next(wide, lines[0]).number, not by_number, is_guess=True)


def cells_of(line: Line, separator: str) -> list[str]:
    text = line.text[:_LONGEST_HEADER].rstrip("\r\n")
    cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _roles_as_header(rows: list[list[str]], place: int, given: Columns, by_number: bool) -> int:
    """Up to two. A row of data may name one too, with a label such as "review"."""
    cells = [cell for cell in rows[place] if cell]
    # A word alone may well be a title, or a row of a table with one column.
    count = min(len(roles_named(cells, given)), 2) if len(cells) > 1 or not place else 0
    if count != 1 or any(name in cells and not name.isdecimal() for name in given):
        return count
    follows_a_row = any(_filled(row) >= len(cells) for row in rows[:place])
    return 0 if follows_a_row or (by_number and any(map(str.isdecimal, cells))) else 1


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def row_starts(sample: list[Line]) -> list[Line]:
    """Without the lines that go on with a quoted cell."""
    starts, is_in_cell = [], False
    for line in sample:
        if not is_in_cell:
            starts.append(line)
        text = f'"{line.text}' if is_in_cell else line.text
        is_in_cell = any(not cell[1] for cell in _QUOTED_CELL.finditer(text))
    return starts
