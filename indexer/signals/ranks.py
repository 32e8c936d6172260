"""Files of spam ranks and page ranks."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from indexer.signals.kinds import Kind, host_name
from indexer.signals.lines import BadLine, Line, excerpt
from indexer.signals.tables import SAMPLE_LINES, SEPARATORS, data_lines, find_header, split

_VALUE_NAMES = {
    Kind.SPAM: (r".*(?:spam|percentile).*", r".*(?:score|value)", r"rank"),
    Kind.PAGE_RANK: (r"prval", r"pageranks?(?:score|value)?|pr", r".*(?:score|value)", r"rank"),
}
_EXPECTED = {Kind.SPAM: "an id and a percentile", Kind.PAGE_RANK: "an id and a number"}
_NUMBER = re.compile(r"[-+−]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?|nan|inf|infinity)", re.I)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_HOST_NAMES: dict[str, Callable[[str], str]] = {
    "host": host_name,
    "hostname": host_name,
    "hostrev": lambda name: host_name(".".join(reversed(name.split(".")))),
}
# The index holds ranks as 32-bit floats.
_LARGEST_RANK = 1e38


class _Layout(NamedTuple):
    separator: str | None
    id_column: int
    value_column: int
    width: int
    name: Callable[[str], str] = str


def read_ranks(lines: Iterator[Line], kind: Kind) -> Iterator[tuple[str, float]]:
    sample = list(islice(lines, SAMPLE_LINES))
    header = find_header(sample, _VALUE_NAMES[kind])
    rows = list(data_lines(sample, header))
    if header:
        name = _HOST_NAMES.get(header.names[header.id_column], str)
        columns = header.id_column, header.value_column
        layout = _Layout(header.separator, *columns, len(header.names), name)
    elif rows:
        layout = _guess_layout(rows, kind)
    else:
        layout = _Layout(None, 0, 1, 2)
    separator, id_column, value_column, width, name = layout
    parse = _percentile if kind is Kind.SPAM else _rank
    for number, line in chain(rows, data_lines(lines, header)):
        cells = split(line, separator)
        if len(cells) != width:
            cells = _cells_of_odd_line(line, layout)
        if not (cells and cells[id_column] and cells[value_column]):
            raise BadLine(number, f"expected {_EXPECTED[kind]}, found {excerpt(line)}")
        try:
            yield name(cells[id_column]), parse(cells[value_column])
        except ValueError as error:
            raise BadLine(number, f"{excerpt(cells[value_column])} {error}") from None


def _cells_of_odd_line(line: str, layout: _Layout) -> list[str]:
    """Editors mix tabs with spaces, and spreadsheets add and drop empty cells at the end."""
    cells = split(line, layout.separator)
    needed = max(layout.id_column, layout.value_column) + 1
    if len(cells) >= needed and not any(cells[layout.width :]):
        return cells
    cells = line.split()
    return cells if layout.separator == "\t" and len(cells) == layout.width else []


def _guess_layout(rows: list[Line], kind: Kind) -> _Layout:
    """The layout that fits most of the first lines."""
    fitting = Counter(
        layout
        for separator in SEPARATORS
        for _, line in rows
        for layout in _fitting_layouts(line, separator, kind)
    )
    number, line = rows[0]
    if not fitting:
        raise BadLine(number, f"expected {_EXPECTED[kind]}, found {excerpt(line)}")
    (best, lines), *others = fitting.most_common()
    if any(rival.separator == best.separator and count == lines for rival, count in others):
        if best.width > 2:
            raise BadLine(number, "several columns could be the value; " + _advice(kind, best))
        if kind is Kind.SPAM:
            raise BadLine(number, "both columns could be the id; " + _advice(kind, best))
        return best._replace(id_column=0, value_column=1)
    return best


def _advice(kind: Kind, layout: _Layout) -> str:
    names = f"id{layout.separator or ' '}{'percentile' if kind is Kind.SPAM else 'pagerank'}"
    return f"name the columns in a first line, such as {names!r}"


def _fitting_layouts(line: str, separator: str | None, kind: Kind) -> Iterator[_Layout]:
    cells = split(line[:9999], separator)
    filled = [column for column, cell in enumerate(cells) if cell]
    numbers = [column for column in filled if _NUMBER.fullmatch(cells[column])]
    names = [column for column in filled if column not in numbers]
    for value in numbers:
        for name in names[:1] or [c for c in numbers if c != value and cells[c].isdecimal()][:1]:
            # Then white space is the separator, and the comma is a decimal one or part of a URL.
            if separator in (";", ",") and any(re.search(r"\s", cells[each]) for each in names[:1]):
                continue
            if names or kind is Kind.PAGE_RANK or _is_percentile(cells[value]):
                yield _Layout(separator, name, value, filled[-1] + 1)


def _rank(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        if _THOUSANDS.fullmatch(text):
            raise ValueError("may have a decimal comma or thousands; use a point") from None
        if not _NUMBER.fullmatch(text):
            raise ValueError("is not a number") from None
        value = float(text.replace(",", ".").replace("−", "-"))
    if not -_LARGEST_RANK < value < _LARGEST_RANK:
        raise ValueError("is not a finite number that the index can hold")
    return value


def _percentile(text: str) -> int:
    value = _rank(text)
    if not (0 <= value <= 100 and value.is_integer()):
        raise ValueError("is not a percentile, a whole number from 0 to 100")
    return int(value)


def _is_percentile(text: str) -> bool:
    try:
        _percentile(text)
    except ValueError:
        return False
    return True
