"""One walk over a page's tree, which lays its visible text out. `_walk.pxi` has its twin."""

import re
from array import array
from collections.abc import Callable, Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from indexer.extract.html import inline
from indexer.extract.html import layout as rules
from indexer.extract.html.inline import LONGEST_REWRITTEN, rewritten, stand_apart
from indexer.extract.html.layout import COUNTS, KINDS_AND_MARKS, REGION, STOPS, Hidden, Layout
from indexer.extract.html.marks import FURNITURE, bits, marks_of
from indexer.extract.html.numbering import Numbering
from indexer.extract.html.tables import Cell, grid_text, span
from indexer.extract.limits import MAX_DEPTH, TooDeepError

Attributes = dict[str, str | None]

_NAMING = ("class", "id", "role", "itemprop")
_COUNTED = [
    re.compile(f"[{each}]") for each in (f"{chr(rules.FIRST_WIDE)}-\U0010ffff", STOPS, "0-9", "A-Z")
]
_CONTROLS = re.compile("[\0-\x08\x0e-\x1b]")
_PRIVATE = re.compile("[\ue000-\uf8ff\U000f0000-\U0010ffff]")
_FENCE = re.compile(f"[{''.join(rules.FENCES)}]")
_BLANKS = bytes(range(33))
_FORMULA, _HIDDEN = bits("formula"), bits("hidden")
_FENCES = dict(zip((rules.STRUCK, rules.CODE, rules.MATH), rules.FENCES, strict=True))
_LINES = COUNTS.index("lines")


class _Style(NamedTuple):
    """What the text inside an element is."""

    linked: bool = False
    stressed: bool = False
    marked: bool = False
    preformatted: bool = False
    fence: str = ""
    inner_marks: int = 0
    outer_marks: int = 0


Visit = Iterator[tuple[LexborNode, _Style]]
"""Yields each child, and goes on once that has been visited."""


def walk(body: LexborNode, is_shown: Callable[[Hidden], bool]) -> Layout:
    """`is_shown` decides on each hidden element that holds text."""
    state = _Walk(is_shown)
    stack = [state.visit(body, _Style(), 0)]
    while stack:
        if child := next(stack[-1], None):
            stack.append(state.visit(*child, len(stack)))
        else:
            stack.pop()
    fenced = [at for at, block in enumerate(state.layout.blocks) if _FENCE.search(block)]
    return state.layout._replace(fenced=fenced, oddities=state.oddities)


class _Table:
    def __init__(self, region: int, has_tables: bool) -> None:
        self.rows: list[list[Cell]] = []
        self.region, self.first_row, self.first_block = region, 0, 0
        self.has_heads, self.has_parts, self.has_tables = False, False, has_tables


class _Walk:
    def __init__(self, is_shown: Callable[[Hidden], bool]) -> None:
        self.is_shown = is_shown
        numbers, marks = array("i", [0] * REGION), array("Q", [0])
        self.layout = Layout([], array("i"), array("i"), array("Q"), numbers, marks, {}, [], [], 0)
        self.characters: list[str] = []
        self.gap = self.fence = ""
        self.styled = [0, 0, 0]
        self.region = self.edge = self.inner_marks = self.oddities = 0
        self.images = self.links = self.controls = self.breaks = 0
        self.link_start = -1
        self.is_link_new = self.is_fence_new = False
        self.numbering = Numbering()
        self.table: _Table | None = None

    def visit(self, node: LexborNode, style: _Style, depth: int) -> Visit:
        kind, marks, attributes = _read(node)
        if kind == rules.TEXT:
            self.add_text(node.text_content or "", style)
            return
        self.oddities |= _oddity(kind, marks, attributes)
        if kind in (rules.UNSEEN, rules.SCRIPT, rules.TEMPLATE):
            return
        # A hidden body is always one that a script reveals.
        if depth and (kind == rules.NOSCRIPT or _is_hidden(attributes)):
            if not self.shows(node, marks, style):
                return
            marks |= _HIDDEN
        if kind < rules.NOSCRIPT:
            self.add_void(kind, style)
            return
        if depth >= MAX_DEPTH:
            raise TooDeepError
        is_link = kind == rules.ANCHOR and "href" in attributes
        outer_table = self.table
        if kind >= rules.BLOCK:
            self.open_region(kind, marks, attributes)
        else:
            self.open_inline(kind, is_link, attributes, style)
        fence = _FENCES.get(kind, style.fence)
        if not fence and rules.STRIKING_STYLE.search(attributes.get("style") or ""):
            fence = rules.STRUCK_FENCE
        inner = _Style(
            style.linked or is_link or kind == rules.CONTROL,
            style.stressed or kind == rules.STRESS,
            style.marked or (kind < rules.BLOCK and marks & FURNITURE > 0),
            style.preformatted or kind == rules.PRE,
            fence,
            style.inner_marks | marks if kind < rules.BLOCK else style.inner_marks,
            style.outer_marks | marks if depth else 0,
        )
        block, start = len(self.layout.blocks), len(self.characters)
        for child in node.iter(True):
            yield child, inner
        if kind in (rules.SUP, rules.SUB) or marks & inline.TELLING_MARKS:
            is_plain = not (inner.preformatted or fence or self.fence)
            if is_plain and block == len(self.layout.blocks):
                self.rewrite(start, kind, marks)
        self.is_link_new &= not is_link
        if kind >= rules.BLOCK:
            self.close_region(kind, outer_table)
        elif block != len(self.layout.blocks) or start < len(self.characters):
            self.edge |= _edge(kind, is_link, inline.ENDED, inline.LINK_ENDED)

    def shows(self, node: LexborNode, marks: int, style: _Style) -> bool:
        size = linked = inner_marks = 0
        stack = [(child, False, 0) for child in node.iter(True)]
        while stack:
            child, in_link, depth = stack.pop()
            kind, own_marks, attributes = _read(child)
            if kind == rules.TEXT:
                own = len((child.text_content or "").encode().translate(None, _BLANKS))
                size, linked = size + own, linked + own * in_link
            elif kind != rules.NOSCRIPT and not _is_hidden(attributes):
                inner_marks |= own_marks
                self.oddities |= rules.HAS_FORMULA * (kind == rules.MATH)
                in_link |= kind == rules.CONTROL or (kind == rules.ANCHOR and "href" in attributes)
                if kind > rules.NOSCRIPT and depth < MAX_DEPTH:
                    stack += [(each, in_link, depth + 1) for each in child.iter(True)]
        if size < rules.LEAST_HIDDEN_BYTES:
            return False
        before = self.characters or "".join(self.layout.blocks[-1:])
        ending = "".join(before[-LONGEST_REWRITTEN:])
        return self.is_shown(Hidden(size, linked, marks, inner_marks, style.outer_marks, ending))

    def add_void(self, kind: int, style: _Style) -> None:
        if kind == rules.IMAGE:
            self.images += 1
        elif kind == rules.INPUT:
            self.controls += 1
        elif style.preformatted:
            self.characters.append("\n")
        elif self.breaks:
            # Older pages end their paragraphs with two line breaks.
            self.end_block()
        else:
            self.gap, self.breaks = "\n", 1

    def add_text(self, text: str, style: _Style) -> None:
        text = _CONTROLS.sub(" ", text)
        if len(_PRIVATE.findall(text)) <= rules.MOST_ICONS:
            text = _PRIVATE.sub("", text)
        if not style.preformatted:
            text = text.replace("\xad", "")
            self.gap = self.gap or " " * text[:1].isspace()
        if not (words := text if style.preformatted else " ".join(text.split())):
            return
        if style.outer_marks & _FORMULA and words[0] in "\\$":
            self.oddities |= rules.HAS_FORMULA
        if not style.preformatted:
            self.separate(words[0], style.fence)
        self.characters += words
        for i, is_styled in enumerate(style[:3]):
            self.styled[i] += len(words) * is_styled
        self.links, self.is_link_new = self.links + (self.is_link_new and style.linked), False
        self.inner_marks |= style.inner_marks
        self.gap = " " * (not style.preformatted and text[-1].isspace())
        self.edge, self.breaks, self.is_fence_new = 0, 0, False

    def separate(self, first: str, fence: str) -> None:
        """Writes what is due before a text that begins with `first`."""
        characters, gap = self.characters, self.gap
        if not characters:
            gap = ""
        elif not gap and fence != self.fence and rules.STRUCK_FENCE in (fence, self.fence):
            gap = " " * (first.isalnum() or self.edge & inline.BEGUN > 0)
        elif not gap and self.edge and not (fence and fence == self.fence):
            gap = " " * stand_apart(characters[-1], first, self.edge)
        is_fenced_anew = fence != self.fence or gap == "\n" or (gap and self.is_fence_new)
        characters += f"{self.fence}{gap}{fence}" if is_fenced_anew else gap
        self.fence = fence

    def rewrite(self, start: int, kind: int, marks: int) -> None:
        characters = self.characters
        first = start + (characters[start : start + 1] in ([" "], ["\n"]))
        if not 0 < len(characters) - first <= LONGEST_REWRITTEN:
            return
        before = "".join(characters[max(first - LONGEST_REWRITTEN, 0) : first])
        text = "".join(characters[first:])
        characters[first:] = new = rewritten(before, text, kind, marks, self.link_start >= start)
        if not new:
            self.gap = "".join(characters[start:]) or self.gap
            del characters[start:]
        elif kind == rules.SUP or new != text:
            self.edge |= inline.RAISED

    def open_inline(self, kind: int, is_link: bool, attributes: Attributes, style: _Style) -> None:
        if kind == rules.MATH and self.fence == rules.FORMULA_FENCE:
            self.gap = self.gap or " "
        self.is_fence_new |= kind in (rules.CODE, rules.MATH)
        self.edge |= _edge(kind, is_link, inline.BEGUN, inline.LINK_BEGUN)
        if kind in (rules.SUP, rules.SUB):
            self.edge = 0
        if is_link:
            self.is_link_new, self.link_start = True, len(self.characters)
        self.controls += kind == rules.CONTROL
        if kind == rules.CODE and style.preformatted and not self.characters:
            self.note(attributes.get("class"))

    def note(self, text: str | None) -> None:
        if text:
            self.layout.notes[self.region] = text

    def open_region(self, kind: int, marks: int, attributes: Attributes) -> None:
        self.end_block()
        layout, table = self.layout, self.table
        first_block, region = len(layout.blocks), len(layout.marks)
        if kind == rules.TABLE:
            self.table = _Table(region, attributes.get("role") == "presentation")
        elif table and kind == rules.ROW and self.region == table.region:
            if not table.rows:
                table.first_row, table.first_block = region, first_block
            table.rows.append([])
        elif table and kind in (rules.CELL, rules.HEAD_CELL) and self.is_in_row_of(table):
            width, height = (span(attributes.get(name) or "") for name in ("colspan", "rowspan"))
            table.rows[-1].append((first_block, width, height))
            table.has_heads |= kind == rules.HEAD_CELL
        elif table:
            table.has_parts |= kind == rules.PRE or rules.H1 <= kind < rules.H1 + 3
        layout.regions.extend((first_block, 0, self.region, kind))
        layout.marks.append(marks)
        parent, self.region = self.region, region
        if kind == rules.PRE:
            self.note(attributes.get("class"))
        elif kind == rules.NUMBERS:
            self.numbering.begin(region, attributes.get("start"), "reversed" in attributes)
        elif kind == rules.ITEM and layout.regions[parent * REGION + rules.KIND] == rules.NUMBERS:
            self.note(self.numbering.next_in(parent, attributes.get("value")))

    def is_in_row_of(self, table: _Table) -> bool:
        _, _, parent, kind = self.layout.regions[self.region * REGION : (self.region + 1) * REGION]
        return kind == rules.ROW and parent == table.region

    def close_region(self, kind: int, outer_table: _Table | None) -> None:
        self.end_block()
        layout, region = self.layout, self.region
        start = layout.regions[region * REGION + rules.START]
        if kind == rules.TABLE and self.table:
            if start < len(layout.blocks):
                self.merge_cells(self.table)
                if outer_table:
                    outer_table.has_tables = True
            self.table = outer_table
        layout.regions[region * REGION + rules.END] = len(layout.blocks)
        self.region = layout.regions[region * REGION + rules.PARENT]
        if start == len(layout.blocks):
            self.drop_regions(region)
        elif rules.H1 <= kind < rules.H1 + 3:
            layout.headings.append((start, len(layout.blocks)))

    def drop_regions(self, first: int) -> None:
        layout = self.layout
        while layout.notes and next(reversed(layout.notes)) >= first:
            layout.notes.popitem()
        del layout.regions[first * REGION :], layout.marks[first:]

    def merge_cells(self, table: _Table) -> None:
        if table.has_tables or (table.has_parts and not table.has_heads):
            return
        layout, first, size = self.layout, table.first_block, len(COUNTS)
        if not (text := grid_text(table.rows, layout.blocks, first, table.has_heads)):
            return
        counts = [sum(layout.counts[first * size + i :: size]) for i in range(size)]
        counts[0], counts[COUNTS.index("ended")], counts[_LINES] = len(text), 0, text.count("\n")
        layout.counts[first * size :] = array("i", counts)
        self.drop_regions(table.first_row)
        layout.blocks[first:] = [text]
        layout.owners[first:] = array("i", [table.first_row])
        layout.inner_marks[first:] = array("Q", [0])
        layout.regions.extend((first, first + 1, self.region, rules.GRID))
        layout.marks.append(bits("grid"))
        while layout.headings and layout.headings[-1][0] >= first:
            layout.headings.pop()

    def end_block(self) -> None:
        layout = self.layout
        if text := ("".join(self.characters) + self.fence).rstrip().lstrip("\n"):
            layout.blocks.append(text)
            layout.counts.append(len(text))
            layout.counts.extend(min(count, len(text)) for count in self.styled)
            layout.counts.extend(len(pattern.findall(text)) for pattern in _COUNTED)
            since = self.images, self.links, self.controls
            layout.counts.extend((text[-1] in STOPS, *since, text.count("\n")))
            layout.owners.append(self.region)
            layout.inner_marks.append(self.inner_marks)
            self.images = self.links = self.controls = 0
        self.characters, self.styled, self.gap, self.fence = [], [0, 0, 0], "", ""
        self.edge, self.breaks, self.inner_marks, self.link_start = 0, 0, 0, -1


def _read(node: LexborNode) -> tuple[int, int, Attributes]:
    kind, marks = KINDS_AND_MARKS.get(node.tag_id, (rules.INLINE, 0))
    attributes = node.attributes if node.is_element_node else {}
    for name in _NAMING:
        if names := attributes.get(name):
            marks |= marks_of(names)
    return kind, marks, attributes


def _is_hidden(attributes: Attributes) -> bool:
    if attributes.get("hidden", "until-found") != "until-found":
        return True
    return bool((style := attributes.get("style")) and rules.HIDING_STYLE.search(style))


def _oddity(kind: int, marks: int, attributes: Attributes) -> int:
    if kind == rules.TEMPLATE:
        is_stream = (attributes.get("id") or "").startswith(("B:", "P:"))
        return rules.HAS_SHADOW * ("shadowrootmode" in attributes) | rules.HAS_STREAM * is_stream
    if kind == rules.SCRIPT:
        return rules.HAS_FORMULA * (attributes.get("type") or "").startswith("math/tex")
    return rules.HAS_FORMULA * (
        kind == rules.MATH or (kind == rules.IMAGE and marks & _FORMULA > 0)
    )


def _edge(kind: int, is_link: bool, of_element: int, of_link: int) -> int:
    """Bold and the like often cover a part of a word, so they make no edge."""
    if is_link:
        return of_element | of_link
    if kind == rules.CONTROL:
        return of_element | inline.CONTROL_EDGE
    return of_element if kind in (rules.INLINE, rules.STRUCK) else 0
