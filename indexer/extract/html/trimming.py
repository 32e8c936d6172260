"""One pass over markup before it is parsed. `_native.pyx` has its twin.

It cuts what is past the limits and what would hide the rest, and counts what makes a parse costly.
On the way it gathers what the page states of itself.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple
from zlib import crc32

from indexer.extract.html.layout import HIDING_STYLE, LAID_OUT_TAGS
from indexer.extract.html.statements import LINKED_DATA, Attributes, Gatherer, Statements
from indexer.extract.limits import (
    MAX_ATTRIBUTES,
    MAX_ATTRIBUTES_A_TAG,
    MAX_NAMES,
    MAX_ROOT_TAGS,
    MAX_TAGS,
)

FORMATTING = frozenset(b"a b big code em font i nobr s small strike strong tt u".split())
"""Left open, each of these is copied into every later paragraph."""
RAW_TEXT = frozenset(b"iframe noembed noframes script style textarea title xmp".split())
HIDING = RAW_TEXT | frozenset(b"audio canvas noscript template video".split())
"""XHTML closes any element with a slash. To an HTML parser these stay open."""
FOREIGN = frozenset((b"math", b"svg"))
ROOTS = frozenset((b"body", b"html"))
VOID = frozenset(b"area base br col embed hr img input link meta source track wbr".split())
NODE_BYTES = 200

_MEANINGFUL_TAGS = {*FORMATTING, *HIDING, *FOREIGN, *ROOTS, *VOID, *map(str.encode, LAID_OUT_TAGS)}
# These matter to the parser, or to the text of a link.
_MEANINGFUL_TAGS.update(
    b"abbr annotation-xml applet basefont bdi bgsound colgroup desc foreignobject frame frameset "
    b"image kbd keygen mark mi mn mo ms mtext object optgroup param rb rtc ruby search span sub "
    b"sup tbody tfoot thead var".split()
)
# And these to formulas.
_MEANINGFUL_TAGS.update(
    b"annotation mfenced mfrac mjx-container mover mphantom mroot msqrt msub msubsup msup mtable "
    b"mtr munder munderover".split()
)
_READ_ATTRIBUTES = frozenset(
    b"alt alttext class color colspan content display encoding face hidden href id itemprop name "
    b"property rel reversed role rowspan shadowrootmode size start style type value".split()
)
_SHARED_NAMES = 256

# To the parser, a vertical tab is no space.
_PARTS = {b"_": rb" \t\n\f\r", b"most": b"%d" % MAX_ATTRIBUTES_A_TAG}
_PARTS[b"name"] = rb"[^%(_)b/>][^%(_)b/>=]*+" % _PARTS
_PARTS[b"equals"] = rb"[%(_)b]*+=[%(_)b]*+" % _PARTS
_PARTS[b"value"] = rb"""(?:%(equals)b(?:"[^"]*+"?|'[^']*+'?|[^%(_)b>]*+))?+""" % _PARTS
_PARTS[b"attribute"] = rb"[%(_)b/]*+%(name)b%(value)b" % _PARTS
_ATTRIBUTE_NAME = re.compile(rb"[%(_)b/]*+(%(name)b)%(value)b" % _PARTS)
_ATTRIBUTE_VALUE = re.compile(
    rb"""[%(_)b/]*+(%(name)b)(?:%(equals)b(?:"([^"]*+)"?|'([^']*+)'?|([^%(_)b>]*+)))?+""" % _PARTS
)
_DOCTYPE = re.compile(rb"<!doctype", re.I)
_TOKEN = re.compile(
    rb"<(?:!(?=--).*?(?:--!?>|\Z)|(/?)([a-zA-Z][^%(_)b/>]*+)"
    rb"((?:%(attribute)b){0,%(most)b}+)((?:%(attribute)b)*+)[%(_)b/]*+>?|[!?/][^>]*+)" % _PARTS,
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
    has_many_names: bool
    """Whether its tags, attributes and doctypes have more distinct names than the limit."""
    statements: Statements
    slimmed: bytes | None = None
    """The markup without what no text field depends on, if that could be made on the way."""


def trim(markup: bytes, slims: bool = False) -> Trimmed:
    """Only the twin `slims`: in Python, that would cost more than it spares the parser."""
    kept = []
    kept_to = tags = attributes = unclosed = nesting = copies = 0
    roots = heaviest = links = 0
    opened: list[bytes] = []
    names: set[bytes] = set()
    tag_names: set[bytes] = set()
    end = len(markup)
    gatherer = Gatherer(attributes_in)
    for token, name, hides_rest, text_end in _tokens(markup):
        if tags == MAX_TAGS or attributes >= MAX_ATTRIBUTES:
            end = token.start()
            break
        tags, nesting = tags + 1, nesting + len(opened)
        # A link ends the one before it, so only one is ever copied.
        copies += (unclosed + (links > 0)) * heaviest
        if not name:
            if _DOCTYPE.match(token[0]):
                names.add(token[0])
            continue
        slash, _, allowed, surplus = token.groups()
        own = _ATTRIBUTE_NAME.findall(allowed) if allowed else []
        if len(names) + len(tag_names) <= MAX_NAMES:
            tag_names.add(name)
            names.update(map(bytes.lower, own))
        attributes += len(own)
        roots += name in ROOTS
        if hides_rest or (name in ROOTS and roots > MAX_ROOT_TAGS and own):
            kept.append(markup[kept_to : token.start()])
            kept_to = token.end()
            continue
        if surplus:
            kept.append(markup[kept_to : token.start(4)])
            kept_to = token.end(4)
        stays_open = name not in VOID and not token[0].endswith(b"/>")
        if slash:
            gatherer.end_tag(name)
        elif gatherer.start_tag(name, allowed, token.start(), stays_open):
            gatherer.add(LINKED_DATA, markup[token.end() : text_end])
        if name in FORMATTING:
            if name == b"a":
                links = max(0, links - 1) if slash else links + 1
            else:
                unclosed = max(0, unclosed - 1) if slash else unclosed + 1
            weight = 1 + len(own) + len(token[0]) // NODE_BYTES
            heaviest = max(heaviest, weight) if unclosed or links else 0
        if slash and opened and opened[-1] == name:
            opened.pop()
        if not slash and name not in VOID:
            opened.append(name)
    trimmed = b"".join([*kept, markup[kept_to:end]])
    has_many_names = len(names) + len(tag_names) > MAX_NAMES
    return Trimmed(trimmed, nesting, copies, end < len(markup), has_many_names, gatherer.statements)


def attributes_in(attributes: bytes) -> Attributes:
    """With their entities as they are. Of two with one name, the first counts."""
    found = reversed(_ATTRIBUTE_VALUE.findall(attributes))
    return {name.lower(): double or single or bare for name, double, single, bare in found}


def tag_at(markup: bytes, start: int, most_bytes: int) -> tuple[bytes, Attributes]:
    token = _TOKEN.match(markup, start, start + most_bytes)
    return (token[2].lower(), attributes_in(token[3])) if token and token[2] else (b"", {})


def _tokens(markup: bytes) -> Iterator[tuple[re.Match[bytes], bytes, bool, int]]:
    """Each tag or comment outside raw text, its name, and whether it would hide the rest.

    Last comes the end of the raw text that it begins, or else its own end.
    """
    at = drawings = 0
    # In a drawing, the parser may take a title or a style for markup, and may not.
    doubtful_to = None
    while True:
        token = _TOKEN.search(markup, at, len(markup) if doubtful_to is None else doubtful_to)
        if not token:
            if doubtful_to is None:
                return
            at, doubtful_to = doubtful_to, None
            continue
        at, slash, name = token.end(), token[1], (token[2] or b"").lower()
        hides_rest = not slash and name in HIDING and _closes_itself(markup, at, name)
        if name in FOREIGN:
            drawings = max(0, drawings - 1) if slash else drawings + (token[0][-2:] != b"/>")
        elif name in RAW_TEXT and not (slash or hides_rest) and doubtful_to is None:
            closing = _END_TAGS[name].search(markup, at)
            text_end = closing.start() if closing else len(markup)
            at, doubtful_to = (at, text_end) if drawings else (text_end, None)
        yield token, name, hides_rest, at


def _rewritten(markup: bytes, rewrite: Callable[[re.Match[bytes], bytes], bytes | None]) -> bytes:
    parts: list[bytes] = []
    kept_to = 0
    for token, name, _, _ in _tokens(markup):
        if (written := rewrite(token, name)) is not None:
            parts += markup[kept_to : token.start()], written
            kept_to = token.end()
    return b"".join([*parts, markup[kept_to:]])


def with_plain_formatting(markup: bytes) -> bytes:
    """Formatting elements say only whether they link or hide. Of alike ones, three are copied."""

    def plain(token: re.Match[bytes], name: bytes) -> bytes | None:
        if name not in FORMATTING or token[1] or not (attributes := token[3]):
            return None
        href = b" href" if name == b"a" and b"href" in attributes.lower() else b""
        hidden = b" hidden" if HIDING_STYLE.search(_unquoted(attributes)) else b""
        return b"<%b%b%b>" % (name, href, hidden)

    return _rewritten(markup, plain)


def with_few_names(markup: bytes) -> bytes:
    """Tags that mean nothing share a few names, and attributes that nobody reads are dropped."""

    def plain(token: re.Match[bytes], name: bytes) -> bytes | None:
        if not name:
            return b"<!doctype html" if _DOCTYPE.match(token[0]) else None
        if name not in _MEANINGFUL_TAGS:
            name = b"x-%d" % (crc32(name) % _SHARED_NAMES)
        attributes = _ATTRIBUTE_NAME.finditer(token[3])
        read = (each[0].lstrip(b"/") for each in attributes if each[1].lower() in _READ_ATTRIBUTES)
        ending = token.string[token.end(4) : token.end()]
        return b" ".join((b"<%b%b" % (token[1], name), *read, ending))

    return _rewritten(markup, plain)


def _unquoted(attributes: bytes) -> str:
    return re.sub(rb"""['"=]""", b" ", attributes).decode("latin-1")


def _closes_itself(markup: bytes, end: int, name: bytes) -> bool:
    """It ends in a slash, and its end tag is not the next tag."""
    if not markup.endswith(b"/>", 0, end):
        return False
    following = markup.find(b"<", end)
    return following < 0 or not _END_TAGS[name].match(markup, following)
