"""Files of spam ranks and page ranks."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from indexer.common.headers import is_numbering, split
from indexer.common.id_tables import SEPARATORS, NamedColumns, data_lines, read_table
from indexer.common.text_files import BadLine, Line, excerpt, filled
from indexer.signals.kinds import PAGE_NAMES, Kind, domain_name, host_name, host_name_with_www
from indexer.signals.numbers import NUMBER, number_in
from indexer.signals.spam import LABELS, SPAM_NAMES, is_percentile, refuse_labels, spam_scale

_POSITION_NAME = r".*(?:pos|position|place|ranking|order)"
_PAGE_RANK_NAMES = (
    *(r"prval", r"pageranks?(?:score|value)?|pr", r".*pageranks?(?:score|value)?"),
    *(r"score|value", r".*(?:score|value)", r"rank", _POSITION_NAME),
)
_EXPECTED = {Kind.SPAM: "an id and a percentile", Kind.PAGE_RANK: "an id and a number"}
_DIVIDED = re.compile(r"\s|;[-\d.]+$")
_FEW_ROWS = 3
_SPELLINGS = 1024
"""Of spam values, of which most files have a hundred."""


class _Layout(NamedTuple):
    separator: str | None
    id_column: int
    value_column: int
    width: int


class RankTable(NamedTuple):
    """What the first lines say about all."""

    kind: Kind
    header: NamedColumns | None
    layout: _Layout
    value_name: str
    first_line: int

    def rows(self, lines: Iterable[Line]) -> Iterator[tuple[str, float, int]]:
        kind, header, layout = self.kind, self.header, self.layout
        name = _naming(header.names[header.id_column], header.names) if header else str
        parse: Callable[[str], float] = number_in
        if kind is Kind.SPAM:
            parse = lru_cache(_SPELLINGS)(spam_scale(self.value_name))
        separator, id_column, value_column, width = layout
        for number, line in data_lines(filled(lines), header):
            cells = split(line, separator)
            if len(cells) != width:
                cells = _cells_of_odd_line(line, layout)
            if not (cells and cells[id_column] and cells[value_column]):
                raise BadLine(number, f"expected {_EXPECTED[kind]}, found {excerpt(line)}")
            try:
                yield name(cells[id_column]), parse(cells[value_column]), 1
            except ValueError as error:
                raise BadLine(number, f"{excerpt(cells[value_column])} {error}") from None

    def check_spam_ranks(self, seen: set[int]) -> None:
        refuse_labels(seen, self.value_name, self.first_line)


def rank_table(lines: Iterator[Line], kind: Kind) -> RankTable:
    names = SPAM_NAMES if kind is Kind.SPAM else _PAGE_RANK_NAMES
    header, first, _ = read_table(filled(lines), PAGE_NAMES, names)
    layout = _named_layout(header, kind) if header else _guess_layout(first, kind)
    value_name = header.names[header.value_column] if header else ""
    first_line = first[0][0] if first else 1
    if kind is not Kind.SPAM and first and _holds_positions(first, layout, value_name):
        raise BadLine(
            first_line,
            "the numbers may be positions, where 1 is the best, and a page rank is higher for a "
            f"better page; give such values, and {_advice(kind, layout)}",
        )
    return RankTable(kind, header, layout, value_name, first_line)


def _cells_of_odd_line(line: str, layout: _Layout) -> list[str]:
    """Editors mix tabs with spaces, and spreadsheets add and drop empty cells at the end."""
    cells = split(line, layout.separator)
    needed = max(layout.id_column, layout.value_column) + 1
    if len(cells) >= needed and not any(cells[layout.width :]):
        return cells
    cells = line.split()
    return cells if layout.separator == "\t" and len(cells) == layout.width else []


def _named_layout(header: NamedColumns, kind: Kind) -> _Layout:
    columns = header.id_column, header.value_column
    layout = _Layout(header.separator, *columns, len(header.names))
    if header.rivals:
        raise BadLine(
            header.line[0], f"several columns could be the value; {_advice(kind, layout)}"
        )
    return layout


def _naming(id_name: str, names: list[str]) -> Callable[[str], str]:
    if id_name != "hostrev":
        return {"host": host_name, "hostname": host_name, "domain": domain_name}.get(id_name, str)
    # Common Crawl's ranks of domains differ from those of hosts in this column alone.
    name = domain_name if "nhosts" in names else host_name_with_www
    return lambda text: name(".".join(reversed(text.split("."))))


def _holds_positions(rows: list[Line], layout: _Layout, name: str) -> bool:
    cells = [split(line, layout.separator)[layout.value_column :][:1] for _, line in rows]
    values = list(chain(*cells))
    if not name:  # As in the lists of top sites. After the id, any number is a value.
        return layout.value_column < layout.id_column and is_numbering(values, _FEW_ROWS)
    if name == "rank":
        with suppress(ValueError):
            # Ties get the mean of their positions.
            return all(v.is_integer() or (v > 1 and v % 1 == 0.5) for v in map(number_in, values))
    return bool(re.fullmatch(_POSITION_NAME, name))


def _guess_layout(rows: list[Line], kind: Kind) -> _Layout:
    """The layout that fits most of the first lines."""
    if not rows:
        return _Layout(None, 0, 1, 2)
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
    used = [column for column, cell in enumerate(cells) if cell]
    numbers = [column for column in used if NUMBER.fullmatch(cells[column])]
    if kind is Kind.SPAM:
        # Beside a label, even a number is the id.
        labels = [column for column in used if cells[column].lower() in LABELS]
        if len(used) == 2 and len(labels) == 1:
            (value,) = labels
            yield _Layout(separator, sum(used) - value, value, used[-1] + 1)
            return
    names = [column for column in used if column not in numbers]
    for value in numbers:
        for name in names[:1] or [c for c in numbers if c != value and cells[c].isdecimal()][:1]:
            # Then the separator is another, and the comma is a decimal one or part of a URL.
            if separator in (";", ",") and any(_DIVIDED.search(cells[each]) for each in names[:1]):
                continue
            if names or kind is Kind.PAGE_RANK or is_percentile(cells[value]):
                yield _Layout(separator, name, value, used[-1] + 1)
