"""One walk over a page's tree, which lays its visible text out as blocks and regions."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from indexer.extract.text import cut_at_word, squeeze
from indexer.extract.tree import MAX_DEPTH, TooDeepError

Region = tuple[int, int, LexborNode]
"""A block-level element that holds `blocks[start:end]`, as start, end and element."""


class Layout(NamedTuple):
    blocks: list[str]
    """The visible text: paragraphs, headings, list items, cells and so on."""
    linked: list[int]
    """For each block, how many of its characters lie in links and controls."""
    regions: list[Region]
    """Inner ones before the outer, in the order in which they end."""
    headings: list[str]
    preformatted: set[str]
    """The blocks that keep their spacing, which are mostly code."""


_TEXT, _INLINE, _LINK, _BREAK, _UNSEEN, _BLOCK, _HEADING, _PREFORMATTED = range(8)
_TAGS = {
    _LINK: "a button label",
    _BREAK: "br",
    _UNSEEN: "audio canvas datalist head iframe img input link meta noembed noframes noscript rp "
    "rt script source style svg template title video",
    _BLOCK: "address article aside blockquote body caption center dd details dialog dir div dl dt "
    "fieldset figcaption figure footer form h4 h5 h6 header hgroup hr legend li main marquee menu "
    "nav ol option p section select summary table td textarea th tr ul",
    _HEADING: "h1 h2 h3",
    _PREFORMATTED: "listing plaintext pre xmp",
}
_HIDING_STYLE = re.compile(r"(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
# Stands for <br> until spaces are squeezed. The parser lets no NUL into the text.
_LINE_BREAK = "\0"
# A heading that is never closed holds the rest of the page.
_HEADING_BLOCKS = 3
_HEADING_BLOCK_CHARACTERS = 1000


def _kinds_by_tag_id() -> dict[int, int]:
    tree = LexborHTMLParser("<p>text<!-- comment -->")
    text, comment = tree.css("p")[0].iter(include_text=True)
    kinds = {text.tag_id: _TEXT, comment.tag_id: _UNSEEN}
    for kind, names in _TAGS.items():
        kinds |= {tree.create_node(name).tag_id: kind for name in names.split()}
    return kinds


_KINDS = _kinds_by_tag_id()


def remove_hidden(body: LexborNode) -> None:
    for node in body.css("[hidden], [style]"):
        attributes = node.attrs
        hidden = attributes.get("hidden", "until-found") != "until-found"
        # A hidden body is always one that a script reveals.
        if (hidden or _HIDING_STYLE.search(attributes.sget("style"))) and node.tag != "body":
            node.decompose(recursive=False)


def _heading(blocks: list[str]) -> str:
    return squeeze(" ".join(cut_at_word(block, _HEADING_BLOCK_CHARACTERS) for block in blocks))


def walk(body: LexborNode) -> Layout:
    """This loop is most of a page's cost in Python, so it is one function that calls little."""
    layout = blocks, linked, regions, headings, preformatted = Layout([], [], [], [], set())
    pieces: list[str] = []
    link_characters = links_open = preformatted_open = 0
    stack: list[tuple[Iterator[LexborNode], LexborNode, int, int]] = []
    children: Iterator[LexborNode] = iter([body])
    kind_of = _KINDS.get

    def end_block() -> None:
        nonlocal link_characters
        text = "".join(pieces)
        pieces.clear()
        if preformatted_open:
            text = text.replace(_LINE_BREAK, "\n").rstrip().lstrip("\n")
            preformatted.add(text)
        elif _LINE_BREAK in text:
            text = "\n".join(filter(None, map(squeeze, text.split(_LINE_BREAK))))
        else:
            text = squeeze(text)
        if text:
            blocks.append(text)
            linked.append(min(link_characters, len(text)))
        link_characters = 0

    while True:
        for node in children:
            kind = kind_of(node.tag_id, _INLINE)
            if kind == _TEXT:
                text = node.text_content or ""
                if pieces or preformatted_open or not text.isspace():
                    pieces.append(text)
                    if links_open:
                        link_characters += len(text.strip())
            elif kind == _BREAK:
                pieces.append(_LINE_BREAK)
            elif kind != _UNSEEN:
                if kind >= _BLOCK:
                    if pieces:
                        end_block()
                    if kind == _PREFORMATTED:
                        preformatted_open += 1
                elif kind == _LINK:
                    if node.tag == "a" and "href" not in node.attrs:
                        kind = _INLINE
                    else:
                        links_open += 1
                stack.append((children, node, kind, len(blocks)))
                if len(stack) > MAX_DEPTH:
                    raise TooDeepError
                children = node.iter(True)
                break
        else:
            if not stack:
                return layout
            children, node, kind, start = stack.pop()
            if kind >= _BLOCK:
                if pieces:
                    end_block()
                if len(blocks) > start:
                    regions.append((start, len(blocks), node))
                    if kind == _HEADING:
                        headings.append(_heading(blocks[start : start + _HEADING_BLOCKS]))
                if kind == _PREFORMATTED:
                    preformatted_open -= 1
            elif kind == _LINK:
                links_open -= 1
