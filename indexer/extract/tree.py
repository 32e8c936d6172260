"""HTML to a tree, with guards for the markup that Lexbor takes badly."""

import re
from html import escape

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

MAX_DEPTH = 2000

# XHTML closes any element with a slash. To an HTML parser these stay open, and hide what follows.
_SELF_CLOSED = re.compile(
    rb"<(iframe|title|script|style|textarea|template|noscript|noframes|video|audio|canvas)"
    rb"(?:\s[^<>]*+(?<=/)|/)>(?![^<]*+</\1)",
    re.I,
)
_UNCHECKED_TAGS = 4000
_PIECE_TAGS = 1000
_PIECE = re.compile(rb"(?:<?+[^<]*+){%d}" % _PIECE_TAGS)
_RAW_TEXT = re.compile(
    rb"<!--.*?(?:-->|\Z)|<(script|style|textarea)[\s>].*?(?:</\1|\Z)", re.I | re.S
)
_TEMPLATE = re.compile(rb"(</?)template", re.I)
# A tag costs Lexbor time in proportion to its depth. This much takes it about a second.
_MAX_DEPTH_OVER_ALL_TAGS = 200_000_000
# Each <font> or <b> that is left open is copied into every later paragraph.
_MAX_ELEMENTS_A_TAG = 50


class TooDeepError(Exception):
    """The page's elements are nested past the limit."""


def parse(html: str) -> LexborHTMLParser:
    markup = _SELF_CLOSED.sub(b"", html.encode("utf-8", "replace"))
    if markup.count(b"<") > _UNCHECKED_TAGS:
        _check_depth(markup)
    return _lexbor(markup)


def _lexbor(markup: bytes) -> LexborHTMLParser:
    return LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)


def _check_depth(markup: bytes) -> None:
    """Parses a long page piece by piece, each inside the elements that the last left open.

    Lexbor is quadratic in depth and cannot be interrupted, but a piece is too short to hurt.
    """
    reopened = b""
    work = 0
    # The content of a template lies outside the tree, where its depth would not show.
    elements = _TEMPLATE.sub(rb"\1object", _RAW_TEXT.sub(b"", markup))
    for piece in _PIECE.finditer(elements):
        # A template may stand anywhere, even between the rows of a table, so it marks the end.
        tree = _lexbor(reopened + piece[0] + b"<template>")
        tags = _open_tags(tree)
        work += len(tags) * _PIECE_TAGS
        if len(tags) > MAX_DEPTH or work > _MAX_DEPTH_OVER_ALL_TAGS:
            raise TooDeepError
        if (
            len(tags) > _MAX_ELEMENTS_A_TAG
            and len(tree.css("*")) > _MAX_ELEMENTS_A_TAG * _PIECE_TAGS
        ):
            raise TooDeepError
        reopened = "".join(tags).encode()


def _open_tags(tree: LexborHTMLParser) -> list[str]:
    end = tree.css_first("template")
    # The mark is no element when the markup ends inside an attribute or a title.
    node = end.parent if end else _last_descendant(tree.root)
    tags = []
    while node:
        if node.is_element_node:
            # The parser tells alike elements from unlike ones by their attributes.
            pairs = (f'{name}="{escape(value or "")}"' for name, value in node.attributes.items())
            tags.append(f"<{node.tag} {' '.join(pairs)}>")
        node = node.parent
    return tags[::-1]


def _last_descendant(node: LexborNode | None) -> LexborNode | None:
    while node and node.last_child:
        node = node.last_child
    return node
