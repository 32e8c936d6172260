"""One walk over a page's tree, which lays its visible text out. `_native.pyx` has its twin."""

import re
from array import array
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from indexer.extract.html import layout as rules
from indexer.extract.html.layout import ANCESTORS, KINDS_AND_MARKS, LINEAGE, STOPS, Layout
from indexer.extract.html.marks import FURNITURE, marks_of
from indexer.extract.limits import MAX_DEPTH, TooDeepError
from indexer.extract.text import squeeze

_NAMING = ("class", "id", "role", "itemprop")
_WIDE = re.compile(f"[{chr(rules.FIRST_WIDE)}-\U0010ffff]")
_STOP = re.compile(f"[{STOPS}]")
_DIGIT = re.compile("[0-9]")
# Stands for <br> until spaces are squeezed. The parser lets no NUL into the text.
_LINE_BREAK = "\0"
# What the text inside an element is.
_LINKED, _STRESSED, _MARKED, _PREFORMATTED = 1, 2, 4, 8
_STYLES = {rules.CONTROL: _LINKED, rules.STRESS: _STRESSED, rules.PRE: _PREFORMATTED}


def walk(body: LexborNode, noscript: bool) -> Layout:
    """With `noscript`, those elements are visible."""
    layout = Layout([], array("i"), array("i"), array("i", [0, 0]), array("i"), [])
    blocks, spans = layout.blocks, layout.spans
    parents_and_marks = [(0, 0)]
    pieces: list[str] = []
    styled = [0, 0, 0]
    style = region = images = 0
    stack: list[tuple[Iterator[LexborNode], int, int]] = []
    children: Iterator[LexborNode] = iter([body])

    def end_block() -> None:
        nonlocal images
        if text := _block_text(pieces, bool(style & _PREFORMATTED)):
            blocks.append(text)
            found = (len(pattern.findall(text)) for pattern in (_WIDE, _STOP, _DIGIT))
            capped = (min(count, len(text)) for count in styled)
            layout.counts.extend((len(text), *capped, *found, text[-1] in STOPS, images))
            layout.owners.append(region)
            images = 0
        pieces.clear()
        styled[:] = 0, 0, 0

    while True:
        for node in children:
            kind, marks = KINDS_AND_MARKS.get(node.tag_id, (rules.INLINE, 0))
            if kind == rules.TEXT:
                text = node.text_content or ""
                if pieces or style & _PREFORMATTED or not text.isspace():
                    pieces.append(text)
                    for i, bit in enumerate((_LINKED, _STRESSED, _MARKED) if style else ()):
                        styled[i] += len(text.strip()) if style & bit else 0
                continue
            if kind == rules.UNSEEN or (kind == rules.NOSCRIPT and not noscript):
                continue
            attributes = node.attributes if node.is_element_node else {}
            # A hidden body is always one that a script reveals.
            if attributes and stack and _is_hidden(attributes):
                continue
            if kind == rules.BREAK:
                pieces.append(_LINE_BREAK)
                continue
            if kind == rules.IMAGE:
                images += 1
                continue
            for name in _NAMING:
                if names := attributes.get(name):
                    marks |= marks_of(names)
            stack.append((children, kind, style))
            if len(stack) > MAX_DEPTH:
                raise TooDeepError
            if kind >= rules.BLOCK:
                if pieces:
                    end_block()
                parents_and_marks.append((region, marks))
                region = len(parents_and_marks) - 1
                spans.extend((len(blocks), 0))
            elif marks & FURNITURE:
                style |= _MARKED
            is_link = kind == rules.ANCHOR and "href" in attributes
            style |= _LINKED if is_link else _STYLES.get(kind, 0)
            children = node.iter(True)
            break
        else:
            if not stack:
                return layout._replace(lineages=_lineages(parents_and_marks, spans))
            children, kind, outer_style = stack.pop()
            if kind >= rules.BLOCK:
                if pieces:
                    end_block()
                start, parent = spans[2 * region], parents_and_marks[region][0]
                spans[2 * region + 1] = len(blocks)
                if start == len(blocks):
                    del parents_and_marks[-1], spans[-2:]
                elif kind == rules.HEADING:
                    layout.headings.append((start, len(blocks)))
                region = parent
            style = outer_style


def _is_hidden(attributes: dict[str, str | None]) -> bool:
    if attributes.get("hidden", "until-found") != "until-found":
        return True
    return bool((style := attributes.get("style")) and rules.HIDING_STYLE.search(style))


def _block_text(pieces: list[str], preformatted: bool) -> str:
    text = "".join(pieces)
    if preformatted:
        return text.replace(_LINE_BREAK, "\n").rstrip().lstrip("\n")
    return "\n".join(filter(None, map(squeeze, text.split(_LINE_BREAK))))


def _lineages(parents_and_marks: list[tuple[int, int]], spans: "array[int]") -> "array[int]":
    lineages = array("i", [0] * LINEAGE)
    for region, (parent, marks) in enumerate(parents_and_marks[1:], 1):
        row = lineages[parent * LINEAGE : (parent + 1) * LINEAGE]
        size = spans[2 * region + 1] - spans[2 * region]
        if size > 1 and size != spans[2 * parent + 1] - spans[2 * parent]:
            row[1:ANCESTORS] = row[: ANCESTORS - 1]
            row[0] = region
        while marks:
            mark = marks.bit_length() - 1
            row[ANCESTORS + mark] = region
            marks ^= 1 << mark
        lineages += row
    return lineages
