"""HTML to a tree, with guards for the markup that Lexbor takes badly."""

import re
from html import escape
from typing import NamedTuple

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from indexer.extract.html.trimming import Trimmed, with_few_names, with_plain_formatting
from indexer.extract.limits import MAX_DEPTH, TooDeepError
from indexer.extract.passes import slim, trim, warn_if_not_compiled

# A tag costs Lexbor time in proportion to its depth. A page that cannot reach these figures,
# however it is nested, is parsed unchecked.
_UNCHECKED_NESTING = 120_000_000
_UNCHECKED_COPIES = 300_000
_MAX_NESTING = 30_000_000
_MAX_ELEMENTS = 500_000

_PIECE_TAGS = 1000
_PIECE = re.compile(rb"(?:<?+[^<]*+){%d}" % _PIECE_TAGS)
# In a drawing, a style may hold elements.
_RAW_TEXT = re.compile(
    rb"<(?:!--.*?(?:-->|\Z)|(script|style|textarea)[\s>].*?(?:</\1|\Z)"
    rb"|(?P<drawing>(svg|math)[\s>].*?(?:</\3|\Z)))",
    re.I | re.S,
)
_TEMPLATE = re.compile(rb"(</?)template", re.I)


class Parsed(NamedTuple):
    tree: LexborHTMLParser
    is_cut: bool
    """Whether the page went on past the limits."""


def parse(markup: bytes, text_only: bool = False) -> Parsed:
    """Takes UTF-8. With `text_only`, the tree may lack whatever no text field depends on."""
    return parse_trimmed(trim(markup, text_only), text_only)


def parse_trimmed(trimmed: Trimmed, text_only: bool) -> Parsed:
    warn_if_not_compiled()
    markup, nesting, copies, is_cut, has_many_names, _, slimmed = trimmed
    if has_many_names:
        markup = with_few_names(markup)
    if copies > _UNCHECKED_COPIES:
        markup = with_plain_formatting(markup)
    if nesting > _UNCHECKED_NESTING or copies > _UNCHECKED_COPIES:
        _check_depth(markup, count_copies=copies > _UNCHECKED_COPIES)
    if text_only:
        markup = slimmed if slimmed and markup is trimmed.markup else slim(markup)
    return Parsed(_lexbor(markup), is_cut)


def _lexbor(markup: bytes) -> LexborHTMLParser:
    return LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)


def _check_depth(markup: bytes, count_copies: bool) -> None:
    """Parses a long page piece by piece, each inside the elements that the last left open.

    Lexbor is quadratic in depth and cannot be interrupted, but a piece is too short to hurt.
    """
    reopened = b""
    nesting = made = 0
    # The content of a template lies outside the tree, where its depth would not show.
    elements = _TEMPLATE.sub(rb"\1object", _RAW_TEXT.sub(_if_drawing, markup))
    for piece in _PIECE.finditer(elements):
        # A template may stand anywhere, even between the rows of a table, so it marks the end.
        tree = _lexbor(reopened + piece[0] + b"<template>")
        tags = _open_tags(tree)
        reopened = b"".join(tags)
        nesting += len(tags) * _PIECE_TAGS
        made += len(tree.css("*")) if count_copies else 0
        if len(tags) > MAX_DEPTH or nesting > _MAX_NESTING or made > _MAX_ELEMENTS:
            raise TooDeepError


def _if_drawing(found: re.Match[bytes]) -> bytes:
    return found[0] if found["drawing"] else b""


def _open_tags(tree: LexborHTMLParser) -> list[bytes]:
    end = tree.css_first("template")
    # The mark is no element when the markup ends inside an attribute or a title.
    node = end.parent if end else _last_descendant(tree.root)
    tags = []
    while node:
        if node.is_element_node:
            # The parser tells alike elements from unlike ones by their attributes.
            pairs = (f'{name}="{escape(value or "")}"' for name, value in node.attributes.items())
            tags.append(f"<{node.tag} {' '.join(pairs)}>".encode())
        node = node.parent
    return tags[::-1]


def _last_descendant(node: LexborNode | None) -> LexborNode | None:
    while node and node.last_child:
        node = node.last_child
    return node
