"""Writes blocks as Markdown, with the headings, lists, quotations and tables that hold them."""

import re
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from indexer.extract import markdown
from indexer.extract.html import layout as rules
from indexer.extract.html.layout import (
    CODE_FENCE,
    FORMULA_FENCE,
    KIND,
    PARENT,
    REGION,
    START,
    STRUCK_FENCE,
    Layout,
)

_FENCED = re.compile("([\1-\3])([^\1-\3]*)\\1")
_LANGUAGE = re.compile(r"(?:\blang(?:uage)?-|\bbrush: ?|\bhighlight-source-)([\w+#-]{1,30})", re.A)
_CLOSING_HASHES = re.compile("(?<![^ ])(?=#+$)")
# Parsers stop at some depth, and each level indents every line.
_MOST_LEVELS = 8
_HARD_BREAK = "  \n"


class _Level(NamedTuple):
    """A quotation, or an item of a list."""

    region: int
    list_region: int = 0
    number: str = ""


class _Place(NamedTuple):
    levels: tuple[_Level, ...] = ()
    leaf: int = 0
    """The heading, the preformatted region or the table of data."""
    list_region: int = 0
    """The list that an item here would belong to."""


def as_markdown(layout: Layout, chosen: Sequence[int]) -> str:
    """`chosen` has the numbers of blocks, in their order."""
    owners = [layout.owners[number] for number in chosen]
    places, writer = _places(layout, owners), _Writer()
    blocks = zip([places[owner] for owner in owners], chosen, strict=True)
    for place, run in groupby(blocks, itemgetter(0)):
        texts = [layout.blocks[number] for _, number in run]
        writer.add(place.levels, _written(layout, place.leaf, texts))
    return "".join(writer.parts)


def _kind(layout: Layout, region: int) -> int:
    return layout.regions[region * REGION + KIND]


def _places(layout: Layout, owners: list[int]) -> dict[int, _Place]:
    """Of these regions, and of those around them."""
    parents, kinds = layout.regions[PARENT::REGION], layout.regions[KIND::REGION]
    places = {0: _Place()}
    last_items: dict[int, _Level] = {}
    for region in owners:
        unknown = []
        while region not in places:
            unknown.append(region)
            region = parents[region]
        place = places[region]
        for region in reversed(unknown):
            kind, (levels, leaf, list_region) = kinds[region], place
            if kind == rules.BLOCK or kinds[leaf] == rules.PRE:
                pass
            elif kind in (rules.PRE, rules.GRID) or (
                kind >= rules.H1 and _is_short(layout, region)
            ):
                place = _Place(levels, region)
            elif len(levels) >= _MOST_LEVELS:
                pass
            elif kind == rules.QUOTE:
                place = _Place((*levels, _Level(region)), leaf)
            elif kind in (rules.BULLETS, rules.NUMBERS):
                # A list right inside a list belongs to the item before it.
                above = last_items.get(parents[region])
                place = _Place((*levels, above) if above else levels, leaf, region)
            elif kind == rules.ITEM:
                owner, note = list_region or parents[region], layout.notes.get(region, "")
                last_items[owner] = item = _Level(region, owner, note * note.isdecimal())
                place = _Place((*levels, item), leaf)
            places[region] = place
    return places


def _is_short(layout: Layout, heading: int) -> bool:
    """A heading that is never closed holds the rest of the page."""
    row = heading * REGION
    return layout.regions[row + rules.END] - layout.regions[row + START] <= rules.HEADING_BLOCKS


def _written(layout: Layout, leaf: int, texts: list[str]) -> str:
    kind = _kind(layout, leaf)
    if kind == rules.PRE:
        # Some pages give each line of their code an element.
        language = _LANGUAGE.search(layout.notes.get(leaf, ""))
        return markdown.code_block("\n".join(texts), language[1] if language else "")
    if kind == rules.GRID:
        rows = _inline(texts[0]).replace("|", r"\|").split("\n")
        rows.insert(1, "\t".join(["---"] * (rows[0].count("\t") + 1)))
        return "| " + " |\n| ".join(rows).replace("\t", " | ") + " |"
    if kind >= rules.H1:
        line = _inline(" ".join(texts)).replace("\n", " ")
        closed = _CLOSING_HASHES.sub(r"\\", line) if line[-1] == "#" else line
        return f"{'#' * (kind - rules.H1 + 1)} {closed}"
    return "\n\n".join([_paragraph(text) for text in texts])


def _paragraph(text: str) -> str:
    if text[0] == FORMULA_FENCE and (alone := _FENCED.fullmatch(text)):
        return markdown.formula(alone[2], stands_alone=True)
    return markdown.escaped_line_starts(_inline(text)).replace("\n", _HARD_BREAK)


def _inline(text: str) -> str:
    if not (STRUCK_FENCE in text or CODE_FENCE in text or FORMULA_FENCE in text):
        return markdown.escaped_inline(text)
    # Beside a formula, a price would open or close another.
    dollar = r"\$" if FORMULA_FENCE in text else "$"

    def escaped(words: str) -> str:
        return markdown.escaped_inline(words).replace("$", dollar)

    parts = _FENCED.split(text)
    written = [escaped(each) for each in parts[::3]]
    for i, (fence, inner) in enumerate(zip(parts[1::3], parts[2::3], strict=True)):
        if fence == CODE_FENCE:
            written[i] += markdown.code_span(inner)
        elif fence == FORMULA_FENCE:
            written[i] += markdown.formula(inner, stands_alone=False)
        else:
            written[i] += f"~~{escaped(inner)}~~"
    return "".join(written)


class _Writer:
    def __init__(self) -> None:
        self.parts: list[str] = []
        self.levels: tuple[_Level, ...] = ()
        self.markers: list[str] = []
        self.indent = ""

    def add(self, levels: tuple[_Level, ...], text: str) -> None:
        if levels or self.levels:
            self.enter(levels)
            if "\n" in text:
                first, *lines = text.split("\n")
                blank = self.indent.rstrip()
                text = "\n".join(
                    [first, *(self.indent + each if each else blank for each in lines)]
                )
        elif self.parts:
            self.parts.append("\n\n")
        self.parts.append(text)

    def enter(self, levels: tuple[_Level, ...]) -> None:
        shared = min(len(levels), len(self.levels))
        while shared and levels[shared - 1] is not self.levels[shared - 1]:
            shared -= 1
        markers = self.markers[:shared] + [_marker(level) for level in levels[shared:]]
        is_tight = False
        if shared < len(levels) and (item := levels[shared]).list_region:
            if shared == len(self.levels):
                # No other number may interrupt a paragraph.
                is_tight = bool(shared and levels[shared - 1].list_region)
                is_tight &= item.number in ("", "1")
            else:
                is_tight = self.levels[shared].list_region == item.list_region
                # A parser tells two lists apart by their signs alone.
                if (self.markers[shared][-2] in "*)") == is_tight:
                    markers[shared] = markers[shared].replace("-", "*").replace(".", ")")
        indent = _indent(markers[:shared]) if shared else ""
        if self.parts:
            self.parts.append("\n" if is_tight else f"\n{indent.rstrip()}\n")
        self.parts += indent, *markers[shared:]
        self.levels, self.markers, self.indent = levels, markers, _indent(markers)


def _marker(level: _Level) -> str:
    if not level.list_region:
        return "> "
    return f"{level.number}. " if level.number else "- "


def _indent(markers: list[str]) -> str:
    return "".join([marker if marker == "> " else " " * len(marker) for marker in markers])
