"""HTML to a tree, with guards for the markup that Lexbor takes badly."""

import re

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

MAX_DEPTH = 4000

# XHTML closes any element with a slash. To an HTML parser these stay open, and hide what follows.
_SELF_CLOSED = re.compile(
    rb"<(iframe|title|script|style|textarea|template|noscript|noframes|video|audio|canvas)"
    rb"(?:\s[^<>]*+(?<=/)|/)>(?![^<]*+</\1)",
    re.I,
)
_PIECE_TAGS = 4000
_PIECE = re.compile(rb"(?:<?+[^<]*+){%d}" % _PIECE_TAGS)
_TEMPLATE = re.compile(rb"(</?)template", re.I)
# A tag costs Lexbor time in proportion to its depth. This much takes it about a second.
_MAX_DEPTH_OVER_ALL_TAGS = 200_000_000


class TooDeepError(Exception):
    """The page's elements are nested past the limit."""


def parse(html: str) -> LexborHTMLParser:
    markup = _SELF_CLOSED.sub(b"", html.encode("utf-8", "replace"))
    if markup.count(b"<") > 2 * _PIECE_TAGS:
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
    for piece in _PIECE.finditer(_TEMPLATE.sub(rb"\1object", markup)):
        names = _open_elements(reopened + piece[0])
        work += len(names) * _PIECE_TAGS
        if len(names) > MAX_DEPTH or work > _MAX_DEPTH_OVER_ALL_TAGS:
            raise TooDeepError
        reopened = "".join(f"<{name}>" for name in names).encode()


def _open_elements(markup: bytes) -> list[str]:
    tree = _lexbor(markup + b"<link warcdex-end>")
    end = tree.css_first("link[warcdex-end]")
    # The marker is no element when the markup ends inside a script or a comment.
    node = end.parent if end else _last_descendant(tree.root)
    names = []
    while node:
        if node.is_element_node:
            names.append(node.tag or "")
        node = node.parent
    return names[::-1]


def _last_descendant(node: LexborNode | None) -> LexborNode | None:
    while node and node.last_child:
        node = node.last_child
    return node
