"""Files of anchor texts."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from indexer.common.headers import split
from indexer.common.id_tables import (
    SAMPLE_LINES,
    URL,
    NamedColumns,
    data_lines,
    read_table,
    separator_after_id,
    with_whole_text,
)
from indexer.common.text_files import EMPTY_ROW, MAX_LINE_CHARACTERS, BadLine, Line, excerpt, filled
from indexer.signals.kinds import MAX_ANCHOR_CHARACTERS, PAGE_NAMES
from indexer.signals.numbers import count_in
from indexer.signals.unnamed_columns import Row, Unnamed, find_unnamed

_PAGE = r"(?:warc|trec|record|doc|document|page|node|clueweb\d*)*(?:id|uuid|ur[li]|no|address)?"
_TO = "(?:target|tgt|dest|destination|dst|to|linked|link(?:s|ed|)to|outlink|linktarget)"
_FROM = "(?:source|src|from|referring|referr?er|linking|linkedfrom|origin|parent|inlink|backlink)"
_SOURCE_NAME = f"{_FROM}{_PAGE}|{_PAGE}{_FROM}"
# In crawlers' exports, "Target" beside "Destination" is the attribute that holds _blank.
_TARGET_NAMES = (f"(?!target$)(?:{_TO}{_PAGE}|{_PAGE}{_TO})", "href|linkur[li]", "target")
_TEXT_NAMES = (r"(?:link)?anchor(?:text)?s?", r"linktexts?", r"texts?", r"links?")
_COUNT_NAME = re.compile(r"(?:anchor|link|)(?:count|freq|frequency)|n|occurrences")

_ID_AND_TEXT = re.compile(r'\s*("[^"]+"|\S+)(?: *\t|\s)(.*)', re.DOTALL)
_SPREADSHEET_QUOTES = re.compile(r'"(?:[^"]|"")*"')

_Anchors = Iterator[tuple[str, list[str], int]]


class AnchorTable(NamedTuple):
    """What the first lines say about all."""

    header: NamedColumns | None
    separator: str | None
    columns: NamedColumns | Unnamed

    @property
    def is_csv(self) -> bool:
        """Then a quoted cell may span lines."""
        return self.separator in (",", ";")

    def rows(self, lines: Iterable[Line]) -> Iterator[tuple[str, str, int]]:
        """The page that is linked to, the text, and the number of such links."""
        header, separator, columns = self
        if isinstance(columns, Unnamed):
            anchors = _from_unnamed(
                _rows(lines, header, separator, None), separator or "\t", columns
            )
        else:
            anchors = _from_named(_rows(lines, header, separator, columns), columns)
        for name, texts, count in anchors:
            for text in texts:
                if squeezed := " ".join(text.replace("\0", "").split()):
                    yield name.strip(), squeezed[:MAX_ANCHOR_CHARACTERS].rstrip(), count


def anchor_table(lines: Iterable[Line], again: Iterable[Line]) -> AnchorTable:
    """The lines are read twice, since only the separator tells which of them make a row."""
    id_names = (*_TARGET_NAMES, *PAGE_NAMES, _SOURCE_NAME)
    header, first_lines, _ = read_table(filled(lines), id_names, _TEXT_NAMES)
    separator = header.separator if header else _guess_separator(first_lines)
    named = header if header and not _is_plain(header) else None
    first_rows = list(islice(_rows(again, header, separator, named), SAMPLE_LINES))
    if header:
        _check_target(header, first_rows if named else [])
    columns = named or find_unnamed(first_rows, separator or "\t", has_header=bool(header))
    return AnchorTable(header, separator, columns)


def _is_plain(header: NamedColumns) -> bool:
    """Whether it names nothing but the id and then the anchors."""
    return header.id_column == 0 and header.value_column == 1 and not any(header.names[2:])


def _guess_separator(rows: list[Line]) -> str | None:
    if (separator := separator_after_id(rows, ",;")) not in (",", ";"):
        return None
    number, line = next(row for row in rows if separator_after_id([row], ",;") == separator)
    if URL.match(line):
        raise BadLine(
            number,
            f"{separator!r} may end the URL or be a part of it; separate the anchor with a tab, "
            f"or name the columns in a first line, such as 'url{separator}anchor'",
        )
    return separator


def _check_target(header: NamedColumns, rows: list[Row]) -> None:
    """An anchor belongs to the page that is linked to, so that column must be beyond doubt."""
    names, chosen, number = header.names, header.id_column, header.line[0]
    advice = "name the column of the pages that are linked to 'target'"
    if re.fullmatch(_SOURCE_NAME, names[chosen]):
        raise BadLine(number, f"it names only the linking page; {advice}")
    if any(re.fullmatch(pattern, names[chosen]) for pattern in _TARGET_NAMES):
        return
    for column, name in enumerate(names):
        if column != header.value_column and not re.fullmatch(_SOURCE_NAME, name):
            pairs = [(c[chosen], c[column]) for _, c in rows if len(c) > max(chosen, column)]
            if sum(a != b and all(map(URL.match, (a, b))) for a, b in pairs) * 2 > len(rows):
                raise BadLine(number, f"{names[chosen]!r} and {name!r} both hold URLs; {advice}")


def _rows(
    lines: Iterable[Line],
    header: NamedColumns | None,
    separator: str | None,
    named: NamedColumns | None,
) -> Iterator[Row]:
    if separator in (",", ";"):
        rows = _quoted_rows(iter(lines), header, separator)
    else:
        cells_of = _plain_cells if not named else _tabbed_cells if separator else _spaced_cells
        rows = ((number, cells_of(line)) for number, line in data_lines(filled(lines), header))
    width = len(named.names) if named else 2
    for number, cells in rows:
        while len(cells) > width and not cells[-1]:
            cells.pop()
        yield number, cells


def row_starts(lines: Iterable[Line], header: NamedColumns | None) -> Iterator[Line]:
    """Of lines outside any cell, those that begin a CSV row. A lone quotation mark does."""
    wanted = (line for line in lines if line[1].strip(EMPTY_ROW) or line[1].count('"') % 2)
    return data_lines(wanted, header)


def _quoted_rows(
    lines: Iterator[Line], header: NamedColumns | None, separator: str
) -> Iterator[Row]:
    """CSV rows. Within a quoted cell that spans lines, no line is blank or a comment."""
    starts, numbers = row_starts(lines, header), list[int]()

    def texts() -> Iterator[str]:
        while line := next(lines if numbers else starts, None):
            numbers.append(line[0])
            yield f"{line[1]}\n"

    csv.field_size_limit(MAX_LINE_CHARACTERS)
    try:
        for cells in csv.reader(texts(), delimiter=separator, strict=True):
            if any(map(str.strip, cells)):
                yield numbers[0], cells
            numbers.clear()
    except csv.Error as error:
        raise BadLine(numbers[0], "its quotation marks do not pair up") from error


def _plain_cells(line: str) -> list[str]:
    """The id ends at any white space, and the rest is divided at tabs."""
    if not (found := _ID_AND_TEXT.match(line)):
        return [line]
    name, texts = found[1], found[2].split("\t")
    if '"' not in line:
        return [name, *texts]
    is_quoting = name[0] == '"' or ('\t"' in line and "," in line)
    return [name.strip('"'), *(_unquoted(each, always=is_quoting) for each in texts)]


def _tabbed_cells(line: str) -> list[str]:
    cells = line.split("\t")
    return [_unquoted(cell, always=line[0] == '"') for cell in cells] if '"' in line else cells


def _spaced_cells(line: str) -> list[str]:
    return split(line, None) if line[0] == '"' else line.split()


def _unquoted(cell: str, always: bool) -> str:
    """Spreadsheets quote cells that hold quotes or commas. Other quotes belong to the anchor."""
    if (always or '""' in cell) and _SPREADSHEET_QUOTES.fullmatch(cell):
        return cell[1:-1].replace('""', '"')
    return cell


def _from_named(rows: Iterable[Row], header: NamedColumns) -> _Anchors:
    id_column, text_column, width = header.id_column, header.value_column, len(header.names)
    separator = header.separator or " "
    counts = (column for column, name in enumerate(header.names) if _COUNT_NAME.fullmatch(name))
    count_column = next(counts, width)
    for number, cells in rows:
        if separator != "\t" and len(cells) > width:
            cells = with_whole_text(cells, separator, text_column, width)
        if len(cells) <= max(id_column, text_column) or not cells[id_column].strip():
            raise _no_anchor(number, cells, separator)
        texts = cells[text_column:] if text_column == width - 1 else [cells[text_column]]
        count = count_in(cells[count_column]) if count_column < min(width, len(cells)) else 1
        yield cells[id_column], texts, count or 1


def _from_unnamed(rows: Iterable[Row], separator: str, columns: Unnamed) -> _Anchors:
    has_urls, count_at = columns
    for number, cells in rows:
        name, *texts = cells
        if not (texts and name.strip()):
            raise _no_anchor(number, cells, separator)
        count: int | None = 1
        if count_at is not None:
            if (count := count_in(texts.pop(count_at))) is None or not texts:
                raise BadLine(
                    number,
                    "expected an id, an anchor text and a count, as in the first lines, "
                    f"found {excerpt(separator.join(cells))}",
                )
        elif (has_urls or len(texts) > 1) and URL.match(texts[0]):
            yield name, texts[1:], 1
            continue
        yield name, texts if separator == "\t" else [separator.join(texts)], count or 1


def _no_anchor(number: int, cells: list[str], separator: str) -> BadLine:
    found = excerpt(separator.join(cells))
    return BadLine(number, f"expected an id and an anchor text, found {found}")
