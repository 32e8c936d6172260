"""Cuts the text of a side file between its rows, without parsing them."""

import io
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple, TextIO

from indexer.common.text_files import MAX_LINE_CHARACTERS, BadLine, Line, all_lines
from indexer.signals.anchors import AnchorTable, row_starts
from indexer.signals.kinds import SideFile
from indexer.signals.side_files import Table

PORTION_CHARACTERS = 4 * 2**20
"""About a second's work. As rows, they take ten to thirty times as many bytes."""

_COMPRESSION = 4
_LONGEST_ROW = 2 * MAX_LINE_CHARACTERS


class Portion(NamedTuple):
    lines_before: int
    text: str

    def lines(self) -> Iterator[Line]:
        """With the numbers that they have in the file."""
        before = self.lines_before
        try:
            for number, line in all_lines(io.StringIO(self.text, "\n")):
                yield number + before, line
        except BadLine as fault:
            raise BadLine(fault.args[0] + before, fault.args[1]) from None


def most_portions(side_files: Iterable[SideFile]) -> int:
    """A guess, for the number of workers that can be kept busy."""
    return sum(1 + each.file.size * _COMPRESSION // PORTION_CHARACTERS for each in side_files)


def portions_of(file: TextIO, table: Table) -> Iterator[Portion]:
    lines_before = 0
    while text := file.read(PORTION_CHARACTERS):
        text += file.readline(MAX_LINE_CHARACTERS)
        if isinstance(table, AnchorTable) and table.is_csv:
            text += _rest_of_row(Portion(lines_before, text), file, table)
        yield Portion(lines_before, text)
        lines_before += text.count("\n")


def _rest_of_row(portion: Portion, file: TextIO, table: AnchorTable) -> str:
    """The further lines of a quoted cell that is open at the portion's end."""
    number = portion.lines_before + portion.text.count("\n")
    is_open, rest = _ends_in_cell(portion, number, table), io.StringIO(newline="\n")
    # A quotation mark without its pair must not bring the whole file into memory.
    while is_open and rest.tell() < _LONGEST_ROW and (line := file.readline(MAX_LINE_CHARACTERS)):
        rest.write(line)
        is_open = _stays_open(is_open, (number := number + 1, line), table)
    return rest.getvalue()


def _ends_in_cell(portion: Portion, number: int, table: AnchorTable) -> bool:
    """Looks back from the last line, `number`. Mostly the last with a quotation mark decides."""
    text, end = portion.text, len(portion.text)
    # The answer if the text up to `end` ends outside a cell, and if it ends in one.
    answers = [False, True]
    while answers[False] != answers[True] and (mark := text.rfind('"', 0, end)) >= 0:
        start = text.rfind("\n", 0, mark) + 1
        number -= text.count("\n", start, end)
        line = number + 1, text[start : text.find("\n", mark) + 1 or None]
        answers = [answers[_stays_open(is_open, line, table)] for is_open in (False, True)]
        end = start
    return answers[False]


def _stays_open(is_open: bool, line: Line, table: AnchorTable) -> bool:
    """A malformed line may give either answer, since its row is refused."""
    number, text = line
    if '"' in text and len(text) < MAX_LINE_CHARACTERS:
        own = [(number, each) for _, each in all_lines(io.StringIO(text, "\n"), any_bytes=True)]
        for _, data in own if is_open else row_starts(own, table.header):
            return bool(_with_open_cell(table.separator).fullmatch('"' * is_open + data))
    return is_open


@cache
def _with_open_cell(separator: str) -> re.Pattern[str]:
    opened = '"(?:[^"]++|"")*+'
    return re.compile(f'(?:(?:{opened}"|[^"{separator}][^{separator}]*+|){separator})*+{opened}')
