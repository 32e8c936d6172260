"""The links of an HTML page."""

from itertools import islice

from selectolax.lexbor import LexborNode

from indexer.document.capture import Capture
from indexer.extract.html.charset import decode
from indexer.extract.html.tree import parse
from indexer.passes.links.reading.references import Link, Outgoing, rel_allows, robots_allow

_TEXT = "-text"
_WITHIN_WORDS = frozenset(
    {_TEXT, "-comment", "abbr", "b", "bdi", "big", "code", "em", "font", "i", "kbd", "mark"}
    | {"s", "small", "span", "strong", "sub", "sup", "tt", "u", "var", "wbr"}
)
_UNSEEN = ("script", "style")
# A link that is never closed can hold the rest of the page.
_MAX_ANCHOR_NODES = 200


def html_links(capture: Capture) -> Outgoing:
    markup, _ = decode(capture)
    tree, is_cut = parse(markup)
    metas = (meta.attributes for meta in tree.css("meta[name]"))
    follow = robots_allow((meta.get("name"), meta.get("content")) for meta in metas)
    links = []
    for element in tree.css("a[href], area[href]"):
        attributes = element.attributes
        text = _text_in(element) or attributes.get("alt") or ""
        allowed = follow and rel_allows(attributes.get("rel"))
        links.append(Link(attributes.get("href") or "", text, allowed))
    base = tree.css_first("base[href]")
    return Outgoing(links, (base.attributes.get("href") or "") if base else "", is_cut=is_cut)


def _text_in(link: LexborNode) -> str:
    """Its words, or else what its images stand for."""
    first = link.first_child
    if first and first.is_text_node and not first.next:
        return first.text_content or ""
    words, alternatives = [], []
    for node in islice(link.traverse(include_text=True), 1, _MAX_ANCHOR_NODES):
        before, parent = node.prev, node.parent
        if node.tag not in _WITHIN_WORDS or (before and before.tag not in _WITHIN_WORDS):
            words.append(" ")
        if node.tag == "img":
            alternatives.append(node.attributes.get("alt") or "")
        elif node.is_text_node and parent and parent.tag not in _UNSEEN:
            words.append(node.text_content or "")
    return "".join(words).strip() or " ".join(alternatives)
