"""Writes blocks as Markdown, with the headings, lists, quotations and tables that hold them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from indexer.extract import markdown
from indexer.extract.html import layout as rules
from indexer.extract.html.layout import KIND, PARENT, REGION, START, Layout

_FENCED = re.compile("([\1-\3])([^\1-\3]*)\\1")
_LANGUAGE = re.compile(r"(?:\blang(?:uage)?-|\bbrush: ?|\bhighlight-source-)([\w+#-]{1,30})", re.A)
_FIRST_NUMBER = re.compile(r"\s*([0-9]{1,8})\s*")
_CLOSING_HASHES = re.compile("(?<![^ ])(?=#+$)")
# Parsers stop at some depth, and each level indents every line.
_MOST_LEVELS = 8
_HARD_BREAK = "  \n"


class _Level(NamedTuple):
    """A quotation, or an item of a list."""

    region: int
    list_region: int = 0
    number: int | None = None


class _Place(NamedTuple):
    levels: tuple[_Level, ...] = ()
    leaf: int = 0
    """The heading, the preformatted region or the table of data."""
    list_region: int = 0
    """The list that an item here would belong to."""


def as_markdown(layout: Layout, chosen: Sequence[int]) -> str:
    """`chosen` has the numbers of blocks, in their order."""
    places, writer = _places(layout), _Writer()
    runs: list[tuple[_Place, list[str]]] = []
    for number in chosen:
        place = places[layout.owners[number]]
        # Some pages give each line of their code an element.
        if runs and place.leaf and place is runs[-1][0] and _kind(layout, place.leaf) == rules.PRE:
            runs[-1][1].append(layout.blocks[number])
        else:
            runs.append((place, [layout.blocks[number]]))
    for place, blocks in runs:
        writer.add(place.levels, _written(layout, place.leaf, "\n".join(blocks)))
    return "".join(writer.parts)


def _kind(layout: Layout, region: int) -> int:
    return layout.regions[region * REGION + KIND]


def _places(layout: Layout) -> list[_Place]:
    places = [_Place()]
    last_items: dict[int, _Level] = {}
    for parent, kind in zip(
        layout.regions[REGION + PARENT :: REGION],
        layout.regions[REGION + KIND :: REGION],
        strict=True,
    ):
        place, region = places[parent], len(places)
        if kind == rules.BLOCK or _kind(layout, place.leaf) == rules.PRE:
            pass
        elif kind in (rules.PRE, rules.GRID) or (kind >= rules.H1 and _is_short(layout, region)):
            place = _Place(place.levels, region)
        elif len(place.levels) >= _MOST_LEVELS:
            pass
        elif kind == rules.QUOTE:
            place = _Place((*place.levels, _Level(region)), place.leaf)
        elif kind in (rules.BULLETS, rules.NUMBERS):
            # A list right inside a list belongs to the item before it.
            above = last_items.get(parent)
            place = _Place((*place.levels, above) if above else place.levels, place.leaf, region)
        elif kind == rules.ITEM:
            owner = place.list_region or parent
            last_items[owner] = item = _item(layout, region, owner, last_items.get(owner))
            place = _Place((*place.levels, item), place.leaf)
        places.append(place)
    return places


def _is_short(layout: Layout, heading: int) -> bool:
    """A heading that is never closed holds the rest of the page."""
    row = heading * REGION
    return layout.regions[row + rules.END] - layout.regions[row + START] <= rules.HEADING_BLOCKS


def _item(layout: Layout, region: int, owner: int, previous: _Level | None) -> _Level:
    if _kind(layout, owner) != rules.NUMBERS:
        return _Level(region, owner)
    if previous and previous.number is not None:
        return _Level(region, owner, previous.number + 1)
    first = _FIRST_NUMBER.fullmatch(layout.notes.get(owner, ""))
    return _Level(region, owner, int(first[1]) if first else 1)


def _written(layout: Layout, leaf: int, text: str) -> str:
    kind = _kind(layout, leaf)
    if kind == rules.PRE:
        language = _LANGUAGE.search(layout.notes.get(leaf, ""))
        return markdown.code_block(text, language[1] if language else "")
    if kind == rules.GRID:
        rows = _inline(text).replace("|", r"\|").split("\n")
        rows.insert(1, "\t".join(["---"] * (rows[0].count("\t") + 1)))
        return "| " + " |\n| ".join(rows).replace("\t", " | ") + " |"
    if kind >= rules.H1:
        line = _CLOSING_HASHES.sub(r"\\", _inline(text).replace("\n", " "))
        return f"{'#' * (kind - rules.H1 + 1)} {line}"
    if text[0] == rules.FORMULA_FENCE and (alone := _FENCED.fullmatch(text)):
        return markdown.formula(alone[2], stands_alone=True)
    return markdown.escaped_line_starts(_inline(text)).replace("\n", _HARD_BREAK)


def _inline(text: str) -> str:
    parts = _FENCED.split(text)
    if len(parts) == 1:
        return markdown.escaped_inline(text)
    # Beside a formula, a price would open or close another.
    dollar = r"\$" if rules.FORMULA_FENCE in text else "$"
    written = [markdown.escaped_inline(each).replace("$", dollar) for each in parts[::3]]
    for i, (fence, inner) in enumerate(zip(parts[1::3], parts[2::3], strict=True)):
        if fence == rules.CODE_FENCE:
            written[i] += markdown.code_span(inner)
        elif fence == rules.FORMULA_FENCE:
            written[i] += markdown.formula(inner, stands_alone=False)
        else:
            written[i] += f"~~{markdown.escaped_inline(inner).replace('$', dollar)}~~"
    return "".join(written)


class _Writer:
    def __init__(self) -> None:
        self.parts: list[str] = []
        self.levels: tuple[_Level, ...] = ()
        self.markers: list[str] = []
        self.indent = ""

    def add(self, levels: tuple[_Level, ...], text: str) -> None:
        if levels != self.levels:
            self.enter(levels)
        elif self.parts:
            self.parts.append(f"\n{self.indent.rstrip()}\n{self.indent}")
        self.parts.append(text.replace("\n", f"\n{self.indent}") if levels else text)

    def enter(self, levels: tuple[_Level, ...]) -> None:
        pairs = zip(levels, self.levels, strict=False)
        shared = sum(new is old for new, old in pairs)
        markers = [*self.markers[:shared], *map(_marker, levels[shared:])]
        is_tight = False
        if shared < len(levels) and (item := levels[shared]).list_region:
            if shared == len(self.levels):
                # No other number may interrupt a paragraph.
                is_tight = bool(shared and levels[shared - 1].list_region)
                is_tight &= item.number in (None, 1)
            else:
                is_tight = self.levels[shared].list_region == item.list_region
                # A parser tells two lists apart by their signs alone.
                if (self.markers[shared][-2] in "*)") == is_tight:
                    markers[shared] = markers[shared].replace("-", "*").replace(".", ")")
        indent = _indent(markers[:shared])
        if self.parts:
            self.parts.append("\n" if is_tight else f"\n{indent.rstrip()}\n")
        self.parts += indent, *markers[shared:]
        self.levels, self.markers, self.indent = levels, markers, _indent(markers)


def _marker(level: _Level) -> str:
    if not level.list_region:
        return "> "
    return "- " if level.number is None else f"{level.number}. "


def _indent(markers: list[str]) -> str:
    return "".join([marker if marker == "> " else " " * len(marker) for marker in markers])
