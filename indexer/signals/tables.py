"""What rank files and anchor files share: separators, quotes, comments and headers."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from indexer.signals.lines import MAX_LINE_CHARACTERS, BadLine, Line

SAMPLE_LINES = 200
# None stands for any run of white space.
SEPARATORS = ("\t", ";", ",", None)
URL = re.compile(r"\s*<?(?:https?|ftp)://", re.IGNORECASE)
PAGE_NAMES = (
    r"(?:warc|trec|record|doc|document|page|target|clueweb\d*)*(?:id|uuid|url|uri|no|number|name)"
    r"|doc|document|page|key|target|host|hostname|hostrev",
    r"domain",
    r"address|link|(?:node|vertex)(?:id)?",
)
"""The best first."""

_HEADER_LINES = 10
_LONGEST_HEADER = 9999
_MOST_SPACED_NAMES = 3
_SPACED_NAME = re.compile(r"\w*(?:id|ur[li]|_\w+)|source|target|from|to|anchor|text|count")
_WORD_END = re.compile(r'[\s,;"]')
_NUMBERING = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}|\d+", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|[A-Z/0]+[!?])[\s,;]")


class Header(NamedTuple):
    line: Line
    separator: str | None
    names: list[str]
    id_column: int
    value_column: int
    rivals: list[int]
    """Further columns whose names fit the value as well."""


class Row(NamedTuple):
    number: int
    cells: list[str]


def split(line: str, separator: str | None) -> list[str]:
    if '"' in line:
        dialect = {"delimiter": separator or " ", "skipinitialspace": True}
        cells = next(csv.reader([line[: csv.field_size_limit()].strip(" ")], **dialect))  # type: ignore[arg-type]
    else:
        cells = line.split(separator)
    return [cell.strip() for cell in cells] if separator else cells


def find_header(
    sample: list[Line], id_names: Iterable[str], value_names: Iterable[str]
) -> Header | None:
    """A line among the first that names an id column and a value column, the best name first."""
    for line in sample[:_HEADER_LINES]:
        # Split at spaces, any comment could pass for a header.
        for separator in SEPARATORS[:-1] if line[1][0] == "#" else SEPARATORS:
            cells = split(line[1][:_LONGEST_HEADER], separator)
            names = [re.sub(r"[\W_]", "", cell).lower() for cell in cells]
            value, *rivals = _best_named(names, value_names) or [-1]
            ids = _best_named([n if c != value else "" for c, n in enumerate(names)], id_names)
            # A data frame's index has no name.
            ids = ids or ([0] if len(names) == 2 and not cells[0] else [])
            if (
                ids
                and value >= 0
                and not (_is_sentence(cells, separator) or _is_data(line, sample))
            ):
                header = Header(line, separator, names, ids[0], value, rivals)
                return _with_row_names(header, sample)
    return None


def _best_named(names: list[str], patterns: Iterable[str]) -> list[int]:
    ranks = ([c for c, name in enumerate(names) if re.fullmatch(each, name)] for each in patterns)
    return next(filter(None, ranks), [])


def _is_sentence(cells: list[str], separator: str | None) -> bool:
    is_long = not separator and len(cells) > _MOST_SPACED_NAMES
    return is_long and not all(map(_SPACED_NAME.fullmatch, cells))


def _is_data(line: Line, sample: list[Line]) -> bool:
    """Anchors have such words as "link" and "page" too, but their line begins with an id."""
    own, *others = (
        shape_of(_WORD_END.split(text.lstrip(' "'), maxsplit=1)[0])
        for _, text in [line, *(each for each in sample if each[1] != line[1])]
    )
    return bool(URL.match(own)) or ("0" in own and (own in others or not others))


def shape_of(name: str) -> str:
    """What the ids of one corpus have in common: all but their numbers."""
    return _NUMBERING.sub("0", name)


def _with_row_names(header: Header, sample: list[Line]) -> Header:
    """R's write.table begins each row with its name, and has no cell for that in the header."""
    lines = [text for number, text in sample if number > header.line[0]]
    rows = [split(line, header.separator) for line in lines]
    if {len(cells) for cells in rows} != {len(header.names) + 1} or not any(c[-1] for c in rows):
        return header
    if all(text[0] == '"' for text in (header.line[1], *lines)):
        return header._replace(
            names=["", *header.names],
            id_column=header.id_column + 1,
            value_column=header.value_column + 1,
        )
    if header.separator and is_numbering([cells[0] for cells in rows], least=2):
        raise BadLine(
            header.line[0],
            "the rows have one more cell than this header, and may begin with R's row names; "
            "name every column",
        )
    return header


def is_numbering(cells: list[str], least: int) -> bool:
    return len(cells) >= least and cells == [str(number + 1) for number in range(len(cells))]


def data_lines(lines: Iterable[Line], header: Header | None) -> Iterator[Line]:
    """Without comments, titles above the header, and the header with its repetitions."""
    first, header_text = header.line if header else (0, "")
    for number, line in lines:
        if (
            number > first
            and line != header_text
            and (line[0] != "#" or _SPREADSHEET_ERROR.match(line))
        ):
            yield number, line
        elif number < first and header and _has_columns_of(header, line):
            raise BadLine(number, f"it stands above the header in line {first}; move it below")


def _has_columns_of(header: Header, line: str) -> bool:
    cells = [cell for cell in split(line, header.separator) if cell]
    return line[0] != "#" and len(cells) == len(header.names) and bool(re.search(r"\d", cells[0]))


def quoted_rows(lines: Iterable[Line], separator: str) -> Iterator[Row]:
    """CSV rows, in which a quoted cell may span lines."""
    numbers: list[int] = []

    def texts() -> Iterator[str]:
        for number, line in lines:
            numbers.append(number)
            yield f"{line}\n"

    csv.field_size_limit(MAX_LINE_CHARACTERS)
    try:
        for cells in csv.reader(texts(), delimiter=separator, strict=True):
            yield Row(numbers[0], cells)
            numbers.clear()
    except csv.Error as error:
        raise BadLine(numbers[0], "its quotation marks do not pair up") from error
