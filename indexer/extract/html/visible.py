"""Lays out the text that a visitor of a page gets to see."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from indexer.extract.html.assembling import place_streamed_parts, with_shadow_trees
from indexer.extract.html.formulas import write_formulas_once
from indexer.extract.html.hidden import Revealing
from indexer.extract.html.layout import HAS_FORMULA, HAS_SHADOW, HAS_STREAM, Layout
from indexer.extract.html.tree import parse
from indexer.extract.passes import walk


def visible_layout(tree: LexborHTMLParser, markup: bytes) -> Layout:
    """`tree` is what `parse` makes of `markup`, and may be changed. Most pages take one walk."""
    revealing, mended, body = Revealing(), 0, _body(tree)
    while True:
        layout = walk(body, revealing)
        if not layout.oddities & ~mended:
            if revealing.shows_more_after(layout):
                continue
            return layout
        mended |= layout.oddities
        # A slimmed tree lacks what these two need.
        if mended & (HAS_FORMULA | HAS_SHADOW):
            tree = parse(with_shadow_trees(markup) if mended & HAS_SHADOW else markup).tree
        if mended & HAS_STREAM:
            place_streamed_parts(tree)
        if mended & HAS_FORMULA:
            write_formulas_once(tree)
        revealing, body = Revealing(), _body(tree)


def _body(tree: LexborHTMLParser) -> LexborNode:
    # A frameset has no body. Its own text is the markup that it offers in place of frames.
    offers = (node.text() for node in tree.tags("noframes")) if not tree.body else ()
    body = tree.body or parse("".join(offers).encode()).tree.body
    return body or LexborHTMLParser("").css("body")[0]
