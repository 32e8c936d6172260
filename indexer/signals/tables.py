"""What rank files and anchor files share: separators, quotes, comments and headers."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from indexer.signals.lines import MAX_LINE_CHARACTERS, BadLine, Line

SAMPLE_LINES = 200
# None stands for any run of white space.
SEPARATORS = ("\t", ";", ",", None)

_HEADER_LINES = 10
_MOST_SPACED_NAMES = 3
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|[A-Z/0]+[!?])[\s,;]")
_ID_NAME = re.compile(
    r"(?:warc|trec|record|doc|document|page|target|clueweb\d*|)+(?:id|uuid|url|uri|no|number|name)"
    r"|doc|document|page|key|target|host|hostname|hostrev|domain"
)


class Header(NamedTuple):
    line: Line
    separator: str | None
    names: list[str]
    id_column: int
    value_column: int


def split(line: str, separator: str | None) -> list[str]:
    if '"' in line:
        dialect = {"delimiter": separator or " ", "skipinitialspace": True}
        cells = next(csv.reader([line[: csv.field_size_limit()].strip(" ")], **dialect))  # type: ignore[arg-type]
    else:
        cells = line.split(separator)
    return [cell.strip() for cell in cells] if separator else cells


def find_header(sample: list[Line], value_names: Iterable[str]) -> Header | None:
    """A line among the first that names an id column and a value column, the best name first."""
    patterns = [re.compile(name) for name in value_names]
    for line in sample[:_HEADER_LINES]:
        # Split at spaces, any comment could pass for a header.
        for separator in SEPARATORS[:-1] if line[1][0] == "#" else SEPARATORS:
            names = [re.sub(r"[\W_]", "", cell).lower() for cell in split(line[1][:999], separator)]
            ids = [column for column, name in enumerate(names) if _ID_NAME.fullmatch(name)]
            # In a table of links, the anchor belongs to the page that is linked to.
            ids.sort(key=lambda column: not names[column].startswith("target"))
            values = [
                column
                for pattern in patterns
                for column, name in enumerate(names)
                if pattern.fullmatch(name)
            ]
            if ids and values and (separator or len(names) <= _MOST_SPACED_NAMES):
                return Header(line, separator, names, ids[0], values[0])
    return None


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


def quoted_rows(lines: Iterable[Line], separator: str) -> Iterator[tuple[int, list[str]]]:
    """CSV rows, in which a quoted cell may span lines."""
    numbers: list[int] = []

    def texts() -> Iterator[str]:
        for number, line in lines:
            numbers.append(number)
            yield f"{line}\n"

    csv.field_size_limit(MAX_LINE_CHARACTERS)
    try:
        for cells in csv.reader(texts(), delimiter=separator, strict=True):
            yield numbers[0], cells
            numbers.clear()
    except csv.Error as error:
        raise BadLine(numbers[0], "its quotation marks do not pair up") from error
