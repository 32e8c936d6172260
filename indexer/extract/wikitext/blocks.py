"""Lines to paragraphs, list items, table rows, captions and headings."""

import re

from indexer.extract.wikitext.inline import strip_quotes
from indexer.extract.wikitext.marks import BREAK, CAPTION_END, CAPTION_START, HEADING, NOTHING

_CAPTION = re.compile(f"{CAPTION_START}([^{CAPTION_START}{CAPTION_END}]*+){CAPTION_END}")
# What is left of a cell's attributes when a template stood for the pipe after them.
_ATTRIBUTES = re.compile(
    r"""(?:\s*+(?:style|class|v?align|(?:col|row)span|width|height|bgcolor|scope|data-[\w-]++)"""
    r"""\s*+=\s*+(?:"[^"]*+"|'[^']*+'|\S*+))++""",
    re.IGNORECASE,
)
_WORD = re.compile(r"\w")


def blocks_of(text: str) -> list[str]:
    page = _Page()
    for line in text.split("\n"):
        page.add(line.strip())
    page.end_block()
    return page.blocks


class _Page:
    def __init__(self) -> None:
        self.blocks: list[str] = []
        self._lines: list[str] = []
        self._cells: list[str] = []
        self._open_tables = 0

    def add(self, line: str) -> None:
        if not line:
            self.end_block()
        elif (first := line[0]) not in "|!{=*#:;-":
            (self._cells or self._lines).append(strip_quotes(line))
        elif first == "|" or (first == "!" and (self._open_tables or _ATTRIBUTES.match(line, 1))):
            # A template may have opened the table.
            self._add_table_line(line)
        elif line.lstrip(": ").startswith("{|"):
            self.end_block()
            self._open_tables += 1
        elif first == "=" == line[-1]:
            self.end_block()
            self._open_tables = 0
            self._emit(strip_quotes(line.strip("= ")).replace(BREAK, " "), HEADING)
        elif first in "*#:;" or line.startswith("----"):
            item = strip_quotes(line.lstrip("-" if first == "-" else "*#:; "))
            if self._cells:
                self._cells.append(item)
            else:
                self.end_block()
                self._emit(item)
        else:
            (self._cells or self._lines).append(strip_quotes(line))

    def end_block(self) -> None:
        if self._lines:
            self._emit(" ".join(self._lines))
            self._lines = []
        if self._cells:
            cells = (cell.replace(BREAK, " ").replace(NOTHING, "") for cell in self._cells)
            self._emit("; ".join(filter(None, map(str.strip, cells))))
            self._cells = []

    def _add_table_line(self, line: str) -> None:
        start = line[:2]
        if self._lines or start in ("|-", "|}", "|+"):
            self.end_block()
        if start == "|}":
            self._open_tables = max(0, self._open_tables - 1)
            self._lines.append(strip_quotes(line[2:]))
        elif start == "|+":
            self._emit(_content(line[2:]))
        elif start != "|-":
            cells = line[1:].replace("!!", "||") if line[0] == "!" else line[1:]
            self._cells += map(_content, cells.split("||"))

    def _emit(self, text: str, mark: str = "") -> None:
        """Captions follow the block, so that none cuts a sentence in two."""
        captions = ""
        if CAPTION_START in text or CAPTION_END in text:
            pieces = _CAPTION.split(text)
            text = "".join(pieces[::2]).replace(CAPTION_START, " ").replace(CAPTION_END, " ")
            captions = BREAK + BREAK.join(pieces[1::2])
        for block in (text + captions).split(BREAK):
            if _WORD.search(block.replace(NOTHING, "")):
                self.blocks.append(mark + block.lstrip(" ,;"))
            mark = ""


def _content(cell: str) -> str:
    if "|" in cell:
        cell = cell.partition("|")[2].replace("|", " ")
    if "=" in cell and (attributes := _ATTRIBUTES.match(cell)):
        cell = cell[attributes.end() :]
    return strip_quotes(cell) if "''" in cell else cell
