"""The header and the separator of a table of documents."""

import re
from typing import NamedTuple

from indexer.common.headers import MARKS, Header, count_filled, find_header, row_starts, split
from indexer.document.shard import Columns
from indexer.sources.tables.columns import roles_named
from indexer.sources.tables.lines import Line

HEADER_LINES = 20
_LONGEST_HEADER = 2**16


class Layout(NamedTuple):
    separator: str
    first_line: int
    """The header's number, or that of the first row where there is none."""
    has_header: bool
    is_guess: bool
    """Whether nothing in that line is named like a column."""


def find_layout(sample: list[Line], given: Columns) -> Layout | None:
    starts = row_starts((number, text) for text, number, _ in sample)
    lines = [
        (number, text[:_LONGEST_HEADER])
        for number, text in starts
        if text.strip(f'{MARKS}" \r\n') and not re.fullmatch(r'"?sep=."?\s*', text)
    ]
    if not lines or "\0" in lines[0][1]:
        return None
    by_number = any(given) and all(name.isdecimal() for _, name in given.items())
    # What only some lines have is punctuation, if there is a mark that all have.
    marks = "".join(each for each in MARKS if all(each in text for _, text in lines))
    # Prose has commas in every line, but no tabs.
    separators = "\t" if "\t" in marks else marks or MARKS

    def count_roles(header: Header) -> int:
        """Up to two. A row of data may name one too, with a label such as "review"."""
        cells, above = list(filter(None, header.cells)), lines[: lines.index(header.line)]
        # A word alone may well be a title, or a row of a table with one column.
        count = min(len(roles_named(cells, given)), 2) if len(cells) > 1 or not above else 0
        if count != 1 or any(name in cells and not name.isdecimal() for name in given):
            return count
        widths = (count_filled(split(text, header.separator)) for _, text in above)
        follows_a_row = max(widths, default=0) >= len(cells)
        return 0 if follows_a_row or (by_number and any(map(str.isdecimal, cells))) else 1

    if (header := find_header(lines, separators, count_roles)) and header.separator:
        return Layout(header.separator, header.line[0], has_header=True, is_guess=False)
    # Text without quotes has commas anywhere, and the separator equally often in each line.
    separator = max(separators, key=lambda each: min(len(split(t, each)) for _, t in lines[-5:]))
    wide = (number for number, text in lines if count_filled(split(text, separator)) > 1)
    return Layout(separator, next(wide, lines[0][0]), not by_number, is_guess=True)
