"""Tables with an id and a value in each line, and perhaps a header: side files and topics."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from indexer.common.headers import (
    Header,
    Separator,
    best_named,
    find_header,
    has_row_names,
    plain_name,
    split,
)
from indexer.common.spreadsheets import SPOILT_ID
from indexer.common.text_files import BadLine, Line

SAMPLE_LINES = 200
SEPARATORS = ("\t", ";", ",", None)
URL = re.compile(r"\s*<?(?:https?|ftp)://", re.IGNORECASE)

_HEADER_LINES = 10
_LONGEST_HEADER = 9999
_MOST_SPACED_NAMES = 3
_SPACED_NAME = re.compile(r"\w*(?:id|ur[li]|_\w+)|source|target|from|to|anchor|text|count")
_WORD_END = re.compile(r'[\s,;"]')
_NUMBERING = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}|\d+", re.IGNORECASE)
# In place of an id, these would pass for comments.
_SPOILT_LINE = re.compile(rf"(?:{SPOILT_ID.pattern})[\s,;]")


class NamedColumns(NamedTuple):
    line: Line
    separator: Separator
    names: list[str]
    id_column: int
    value_column: int
    rivals: list[int]
    """Further columns whose names fit the value as well."""


def read_table(
    lines: Iterator[Line],
    id_names: Sequence[str],
    value_names: Sequence[str],
    separators: Iterable[Separator] = SEPARATORS,
) -> tuple[NamedColumns | None, list[Line], Iterator[Line]]:
    """The header, the first lines of data, and all of them. Names are patterns, the best first."""
    sample = list(islice(lines, SAMPLE_LINES))
    if sample and sample[0][1].startswith(('{"', '[{"')):
        raise BadLine(sample[0][0], "it is JSON; save the ids and values as CSV or TSV")

    def named(header: Header) -> NamedColumns | None:
        line, separator, cells = header
        names = list(map(plain_name, cells))
        value, *rivals = best_named(names, value_names) or [-1]
        ids = best_named([n if c != value else "" for c, n in enumerate(names)], id_names)
        # A data frame's index has no name.
        ids = ids or ([0] if len(names) == 2 and not cells[0] else [])
        if not ids or value < 0 or _is_sentence(header) or _is_data(line, sample):
            return None
        return NamedColumns(line, separator, names, ids[0], value, rivals)

    starts = [(number, text[:_LONGEST_HEADER]) for number, text in sample[:_HEADER_LINES]]
    header = find_header(starts, separators, lambda header: bool(named(header)))
    if header and has_row_names(header, sample, ragged=True):
        header = header._replace(cells=["", *header.cells])
    columns = named(header) if header else None
    first = list(data_lines(sample, columns))
    return columns, first, chain(first, data_lines(lines, columns))


def _is_sentence(header: Header) -> bool:
    """Split at spaces, any comment could pass for a header."""
    (_, text), separator, cells = header
    is_prose = len(cells) > _MOST_SPACED_NAMES and not all(map(_SPACED_NAME.fullmatch, cells))
    return not separator and (is_prose or text[0] == "#")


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


def data_lines(lines: Iterable[Line], header: NamedColumns | None = None) -> Iterator[Line]:
    """Without comments, titles above the header, and the header with its repetitions."""
    first, header_text = header.line if header else (0, "")
    for number, line in lines:
        if number > first and line != header_text and (line[0] != "#" or _SPOILT_LINE.match(line)):
            yield number, line
        elif number < first and header and _has_columns_of(header, line):
            raise BadLine(number, f"it stands above the header in line {first}; move it below")


def _has_columns_of(header: NamedColumns, line: str) -> bool:
    cells = [cell for cell in split(line, header.separator) if cell]
    return line[0] != "#" and len(cells) == len(header.names) and bool(re.search(r"\d", cells[0]))


def separator_after_id(lines: Sequence[Line], marks: str) -> Separator:
    """That of most lines. Texts hold commas too, so only a tab or what ends the id counts."""
    id_end = re.compile(rf'\s*(?:"[^"]*"|[^\s{marks}]+) *([{marks}])?')
    found = Counter(
        "\t" if "\t" in line else (end := id_end.match(line)) and end[1] for _, line in lines
    )
    return next((each for each, count in found.items() if count * 2 > len(lines)), None)


def with_whole_text(cells: list[str], separator: str, column: int, width: int) -> list[str]:
    """Whoever types a table leaves the commas and spaces in a text unquoted."""
    stop = column + len(cells) - width + 1
    return [*cells[:column], separator.join(cells[column:stop]), *cells[stop:]]
