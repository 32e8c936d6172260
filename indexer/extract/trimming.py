"""One pass over markup before it is parsed. `_native.pyx` has its twin.

It cuts what is past the limits and what would hide the rest, and counts what makes a parse costly.
"""

import re
from typing import NamedTuple

from indexer.extract.layout import HIDING_STYLE
from indexer.extract.limits import MAX_ATTRIBUTES, MAX_ATTRIBUTES_A_TAG, MAX_ROOT_TAGS, MAX_TAGS

FORMATTING = frozenset(b"a b big code em font i nobr s small strike strong tt u".split())
"""Left open, each of these is copied into every later paragraph."""
RAW_TEXT = frozenset(b"iframe noembed noframes script style textarea title xmp".split())
HIDING = RAW_TEXT | frozenset(b"audio canvas noscript template video".split())
"""XHTML closes any element with a slash. To an HTML parser these stay open."""
ROOTS = frozenset((b"body", b"html"))
VOID = frozenset(b"area base br col embed hr img input link meta source track wbr".split())
NODE_BYTES = 200

_ATTRIBUTE = rb"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+"""
_ONE_ATTRIBUTE = re.compile(_ATTRIBUTE)
_TOKEN = re.compile(
    rb"<(?:!(?=--).*?(?:--!?>|\Z)|(/?)([a-zA-Z][^\s/>]*+)((?:%b){0,%d}+)((?:%b)*+)[\s/]*+>?"
    rb"|[!?/][^>]*+)" % (_ATTRIBUTE, MAX_ATTRIBUTES_A_TAG, _ATTRIBUTE),
    re.S,
)
_END_TAGS = {name: re.compile(rb"</%b" % name, re.I) for name in HIDING}


class Trimmed(NamedTuple):
    markup: bytes
    nesting: int
    """An estimate, from above, of the sum of all tags' depths."""
    copies: int
    """An estimate, from above, of the nodes that copies of formatting elements add."""
    is_cut: bool


def trim(markup: bytes) -> Trimmed:
    kept = []
    at = kept_to = tags = attributes = unclosed = nesting = copies = 0
    roots = heaviest = 0
    opened: list[bytes] = []
    end = len(markup)
    while token := _TOKEN.search(markup, at):
        if tags == MAX_TAGS or attributes >= MAX_ATTRIBUTES:
            end = token.start()
            break
        at = token.end()
        tags, nesting, copies = tags + 1, nesting + len(opened), copies + unclosed * heaviest
        slash, name, allowed, surplus = token.groups()
        if not name:
            continue
        name = name.lower()
        own = len(_ONE_ATTRIBUTE.findall(allowed)) if allowed else 0
        attributes += own
        roots += name in ROOTS
        if (name in ROOTS and roots > MAX_ROOT_TAGS and own) or (
            not slash and name in HIDING and _closes_itself(markup, at, name)
        ):
            kept.append(markup[kept_to : token.start()])
            kept_to = at
            continue
        if surplus:
            kept.append(markup[kept_to : token.start(4)])
            kept_to = token.end(4)
        if name in FORMATTING:
            unclosed = max(0, unclosed - 1) if slash else unclosed + 1
            heaviest = max(heaviest, 1 + own + len(token[0]) // NODE_BYTES) if unclosed else 0
        if slash and opened and opened[-1] == name:
            opened.pop()
        if not slash and name not in VOID:
            opened.append(name)
            if name in RAW_TEXT and (closing := _END_TAGS[name].search(markup, at)):
                at = closing.start()
            elif name in RAW_TEXT:
                break
    return Trimmed(b"".join([*kept, markup[kept_to:end]]), nesting, copies, end < len(markup))


def with_plain_formatting(markup: bytes) -> bytes:
    """Formatting elements say only whether they link or hide. Of alike ones, three are copied."""

    def plain(token: re.Match[bytes]) -> bytes:
        slash, name, attributes, _ = token.groups()
        if slash or not attributes or name.lower() not in FORMATTING:
            return token[0]
        href = b" href" if name.lower() == b"a" and b"href" in attributes.lower() else b""
        hidden = b" hidden" if HIDING_STYLE.search(_unquoted(attributes)) else b""
        return b"<%b%b%b>" % (name, href, hidden)

    return _TOKEN.sub(plain, markup)


def _unquoted(attributes: bytes) -> str:
    return re.sub(rb"""['"=]""", b" ", attributes).decode("latin-1")


def _closes_itself(markup: bytes, end: int, name: bytes) -> bool:
    """It ends in a slash, and its end tag is not the next tag."""
    if not markup.endswith(b"/>", 0, end):
        return False
    following = markup.find(b"<", end)
    return following < 0 or not _END_TAGS[name].match(markup, following)
