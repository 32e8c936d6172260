"""The text of an HTML page: all that is visible, and the main content."""

from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from indexer.extract.html.layout import Layout
from indexer.extract.html.tree import parse
from indexer.extract.main_content.model import shipped_model
from indexer.extract.passes import main_blocks, walk
from indexer.extract.text import cut_at_word, squeeze

_PARAGRAPH_BREAK = "\n\n"
_HEADING_BLOCK_CHARACTERS = 1000
# Longer than a request to turn scripts on.
_LEAST_NOSCRIPT_CHARACTERS = 400
# A heading that is never closed holds the rest of the page.
_HEADING_BLOCKS = 3


class PageText(NamedTuple):
    headings: list[str]
    body: str
    """In the format that was asked for."""
    plain_body: str
    full_body: str
    prose: str
    """The plain main content without its code."""


def page_text(tree: LexborHTMLParser, markup: bytes, text_format: str) -> PageText:
    """`tree` is what `parse` makes of `markup`, and may be changed."""
    layout = visible_layout(tree)
    full_body = _PARAGRAPH_BREAK.join(layout.blocks)
    main, prose = main_blocks(layout, shipped_model())
    body = _PARAGRAPH_BREAK.join(main) or full_body
    headings = [_heading(layout.blocks, *span) for span in layout.headings]
    return PageText(headings, body, body, full_body, " ".join(prose))


def visible_layout(tree: LexborHTMLParser) -> Layout:
    # A frameset has no body. Its own text is the markup that it offers in place of frames.
    offers = (node.text() for node in tree.tags("noframes")) if not tree.body else ()
    body = tree.body or parse("".join(offers).encode()).tree.body
    layout = walk(body or LexborHTMLParser("").css("body")[0], False)
    shown = sum(map(len, layout.blocks))
    if shown < _LEAST_NOSCRIPT_CHARACTERS and body and body.css_matches("noscript"):
        # A page that scripts draw may hold its whole text for readers without them.
        scriptless = walk(body, True)
        if sum(map(len, scriptless.blocks)) - shown >= _LEAST_NOSCRIPT_CHARACTERS:
            return scriptless
    return layout


def _heading(blocks: list[str], start: int, end: int) -> str:
    if end - start == 1:
        return squeeze(cut_at_word(blocks[start], _HEADING_BLOCK_CHARACTERS))
    first = blocks[start : min(end, start + _HEADING_BLOCKS)]
    return squeeze(" ".join([cut_at_word(block, _HEADING_BLOCK_CHARACTERS) for block in first]))
