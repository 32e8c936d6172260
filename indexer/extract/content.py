"""The text fields of an HTML or plain-text page."""

import re
from itertools import filterfalse
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from indexer.extract.main_content import main_blocks
from indexer.extract.metadata import Metadata, read_metadata
from indexer.extract.text import storable
from indexer.extract.tree import parse
from indexer.extract.walk import Layout, remove_hidden, walk

_PARAGRAPH_BREAK = "\n\n"
_LINE_END = re.compile("\r\n?")
# Longer than a request to turn scripts on.
_LEAST_NOSCRIPT_CHARACTERS = 400
_LEAST_WORDING = 100


class Content(NamedTuple):
    metadata: Metadata
    headings: list[str]
    body: str
    full_body: str
    wording: str
    """The text that best shows the page's language."""


def plain_content(text: str) -> Content:
    text = _LINE_END.sub("\n", storable(text)).strip()
    return Content(Metadata("", "", []), headings=[], body=text, full_body=text, wording=text)


def html_content(html: str) -> Content:
    tree = parse(html)
    layout = _visible_layout(tree)
    metadata = read_metadata(tree)
    full_body = _PARAGRAPH_BREAK.join(layout.blocks)
    main = main_blocks(layout)
    wording = " ".join(filterfalse(layout.preformatted.__contains__, main))
    if len(wording) < _LEAST_WORDING:
        wording = f"{metadata.title} {metadata.description} {full_body}"
    return Content(
        metadata,
        headings=layout.headings,
        body=_PARAGRAPH_BREAK.join(main) or full_body,
        full_body=full_body,
        wording=wording,
    )


def _visible_layout(tree: LexborHTMLParser) -> Layout:
    # A frameset has no body. Its own text is the markup that it offers in place of frames.
    body = tree.body or parse("".join(node.text() for node in tree.tags("noframes"))).body
    if body is None:
        return Layout([], [], [], [], set())
    remove_hidden(body)
    layout = walk(body)
    if sum(map(len, layout.blocks)) < _LEAST_NOSCRIPT_CHARACTERS and body.css_matches("noscript"):
        # A page that scripts draw may hold its whole text for readers without them.
        body.unwrap_tags(["noscript"])
        scriptless = walk(body)
        gained = sum(map(len, scriptless.blocks)) - sum(map(len, layout.blocks))
        if gained >= _LEAST_NOSCRIPT_CHARACTERS:
            return scriptless
    return layout
