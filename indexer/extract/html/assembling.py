"""Puts together what a browser does while it loads a page: shadow trees and streamed parts."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

_TEMPLATE = re.compile(rb"<(/?)template\b([^<>]*+)", re.I)
_PLACES = 'template[id^="B:"], template[id^="P:"]'


def with_shadow_trees(markup: bytes) -> bytes:
    """The parser keeps a template's content out of the tree, so these get another name."""
    opened: list[bool] = []

    def renamed(tag: re.Match[bytes]) -> bytes:
        if not tag[1]:
            opened.append(b"shadowrootmode" in tag[2].lower())
        is_shadow = bool(opened) and (opened.pop() if tag[1] else opened[-1])
        # The end tag of an object closes all that is open in it, as a template's does.
        return b"<%bobject%b" % tag.groups() if is_shadow else tag[0]

    return _TEMPLATE.sub(renamed, markup)


def place_streamed_parts(tree: LexborHTMLParser) -> None:
    """React sends the slow parts of a page last and hidden, and a script moves them into place."""
    parts = {(node.id or "")[2:]: node for node in tree.css('[id^="S:"]')}
    awaited = {(place.id or "")[2:] for place in tree.css(_PLACES)}
    sent = [part for number, part in parts.items() if number in awaited]
    in_parts = {place.mem_id for part in sent for place in part.css(_PLACES)}
    places = [place for place in tree.css(_PLACES) if place.mem_id not in in_parts]
    # Outer parts go first, so that each is copied once.
    while places:
        place = places.pop()
        if not (part := parts.pop((place.id or "")[2:], None)):
            continue
        if (place.id or "").startswith("B:"):
            _hide_fallback(place)
        for child in part.iter(True):
            place.insert_before(child)
            if (copy := place.prev) and copy.is_element_node:
                places += copy.css(_PLACES)
        part.decompose(recursive=False)


def _hide_fallback(place: LexborNode) -> None:
    """What is shown meanwhile reaches up to the comment `/$`."""
    fallback, node, depth = [], place.next, 0
    while node and depth >= 0:
        if node.is_comment_node:
            mark = node.comment_content or ""
            depth += mark.startswith("$") - (mark == "/$")
        elif node.tag == "template":
            return
        else:
            fallback.append(node)
        node = node.next
    for each in fallback if depth < 0 else ():
        each.decompose(recursive=False)
