"""Files of anchor texts."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from indexer.signals.kinds import MAX_ANCHOR_CHARACTERS
from indexer.signals.lines import BadLine, Line, excerpt
from indexer.signals.tables import SAMPLE_LINES, Header, data_lines, find_header, quoted_rows

_TEXT_NAMES = (r"(?:anchor|link)(?:text)?s?", r"texts?")
_FIRST_SEPARATOR = re.compile(r'\s*(?:"[^"]*"|[^\s,;]+)(?:([,;])|\s|$)')
_ID_AND_TEXT = re.compile(r'\s*("[^"]+"|\S+)\s(.*)', re.DOTALL)
_SPREADSHEET_QUOTES = re.compile(r'"(?:[^"]|"")*"')
_TELLING_LINES = 10
_RANK_LINE = re.compile(r"\S+\s+-?\d*\.\d+(?:e[-+]?\d+)?\s*", re.IGNORECASE)
_URL = re.compile(r"\s*(?:https?|ftp)://", re.IGNORECASE)

_Rows = Iterator[tuple[str, list[str]]]


def read_anchors(lines: Iterator[Line]) -> Iterator[tuple[str, str]]:
    sample = list(islice(lines, SAMPLE_LINES))
    header = find_header(sample, _TEXT_NAMES)
    first_rows = list(data_lines(sample, header))
    separator = header.separator if header else _guess_separator(first_rows)
    rows = chain(first_rows, data_lines(lines, header))
    if separator in (",", ";"):
        anchors = _from_csv(rows, separator, header)
    elif header and separator and not _is_plain(header):
        anchors = _from_columns(rows, header)
    else:
        anchors = _from_plain_lines(rows, _has_urls(first_rows))
    if len(first_rows) >= _TELLING_LINES and all(
        _RANK_LINE.fullmatch(line) for _, line in first_rows
    ):
        raise BadLine(first_rows[0][0], "it holds a rank, as all the first lines do, not an anchor")
    for name, texts in anchors:
        for text in texts:
            if squeezed := " ".join(text.replace("\0", "").split()):
                yield name.strip(), squeezed[:MAX_ANCHOR_CHARACTERS].rstrip()


def _is_plain(header: Header) -> bool:
    """Whether all that follows the id is anchors."""
    return header.id_column == 0 and header.value_column == 1 and not any(header.names[2:])


def _guess_separator(rows: list[Line]) -> str | None:
    """Anchors hold commas too, so only what ends the id counts."""
    found = [match[1] if (match := _FIRST_SEPARATOR.match(line)) else None for _, line in rows]
    tabs = sum("\t" in line for _, line in rows)
    for separator in ",;":
        if found.count(separator) * 2 > len(rows) and tabs * 2 <= len(rows):
            number, line = rows[found.index(separator)]
            if _URL.match(line):
                raise BadLine(
                    number,
                    f"{separator!r} may end the URL or be a part of it; separate the anchor "
                    f"with a tab, or begin the file with the line 'url{separator}anchor'",
                )
            return separator
    return None


def _has_urls(rows: list[Line]) -> bool:
    """Twente's files have the page's URL ahead of all its anchors."""
    cells = [line.split("\t") for _, line in rows]
    with_url = [row for row in cells if len(row) > 1 and _URL.match(row[1])]
    return len(with_url) * 2 > len(rows) and any(any(row[2:]) for row in with_url)


def _from_plain_lines(rows: Iterable[Line], has_urls: bool) -> _Rows:
    for number, line in rows:
        found = _ID_AND_TEXT.match(line)
        if not found:
            raise _no_anchor(number, line)
        name, text = found.groups()
        texts = text.split("\t")
        if _URL.match(text) and (has_urls or any(texts[1:])):
            del texts[0]
        if '"' in line:
            texts = [
                _unquoted(each, always=name[0] == '"' or _has_quoted_comma(line)) for each in texts
            ]
            name = name.strip('"')
        yield name, texts


def _from_columns(rows: Iterable[Line], header: Header) -> _Rows:
    for number, line in rows:
        cells = [_unquoted(cell, always=line[0] == '"') for cell in line.split("\t")]
        yield _pick(number, cells, header.id_column, header.value_column, len(header.names), "\t")


def _from_csv(rows: Iterable[Line], separator: str, header: Header | None) -> _Rows:
    layout = (header.id_column, header.value_column, len(header.names)) if header else (0, 1, 2)
    for number, cells in quoted_rows(rows, separator):
        yield _pick(number, cells, *layout, separator)


def _pick(
    number: int, cells: list[str], id_column: int, text_column: int, width: int, separator: str
) -> tuple[str, list[str]]:
    if len(cells) <= max(id_column, text_column) or not cells[id_column].strip():
        raise _no_anchor(number, separator.join(cells))
    if text_column < width - 1:
        return cells[id_column], [cells[text_column]]
    while len(cells) > width and not cells[-1]:
        cells.pop()
    texts = cells[text_column:]
    if separator == "\t":
        return cells[id_column], texts
    if width == 2 and len(texts) > 1 and _URL.match(texts[0]):
        return cells[id_column], texts[1:]
    # Whoever types such a file leaves the commas in an anchor unquoted.
    return cells[id_column], [separator.join(texts)]


def _has_quoted_comma(line: str) -> bool:
    return '\t"' in line and "," in line


def _unquoted(cell: str, always: bool) -> str:
    """Spreadsheets quote cells that hold quotes or commas. Other quotes belong to the anchor."""
    if (always or '""' in cell) and _SPREADSHEET_QUOTES.fullmatch(cell):
        return cell[1:-1].replace('""', '"')
    return cell


def _no_anchor(number: int, line: str) -> BadLine:
    return BadLine(number, f"expected an id and an anchor text, found {excerpt(line)}")
