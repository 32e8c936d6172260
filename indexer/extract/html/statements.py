"""Gathers what a page states of itself, while `trim` reads its tags. `_statements.pxi` is its twin.

The parser never sees most of these tags, so their values are as the markup has them.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

# Names of meta elements, the most trusted first.
DATE_NAMES = (
    *("article:published_time", "og:article:published_time", "og:published_time"),
    *("citation_publication_date", "citation_date", "citation_online_date", "dcterms.issued"),
    *("dc.date.issued", "parsely-pub-date", "sailthru.date", "cxenseparse:publishtime"),
    *("cxenseparse:recs:publishtime", "datepublished", "pubdate", "pub_date", "publishdate"),
    *("publish_date", "publish-date", "og:publish_date", "publication_date", "publish_time"),
    *("published_time", "published_at", "published", "dcterms.created", "dc.date.created"),
    *("dcterms.date", "dc.date", "dc:date", "bepress_citation_date", "published-date"),
    *("publication-date", "created", "date"),
)
AUTHOR_NAMES = (
    *("citation_author", "parsely-author", "sailthru.author", "author", "article:author"),
    *("og:article:author", "article:author_name", "og:author", "dc.creator", "dcterms.creator"),
    *("cxenseparse:author", "byl"),
)
META_NAMES = (
    *("description", "keywords", "og:description", "og:title", "og:url", "og:locale", "robots"),
    *("content-language", "refresh", *DATE_NAMES, *AUTHOR_NAMES),
)
# What other elements state.
BASE, CANONICAL, LANG, LINKED_DATA = "<base>", "<canonical>", "<lang>", "<json-ld>"

# What an element may be: a headline, the page's date, or its author.
MENTIONS = HEADLINE, DATE, AUTHOR = range(3)
MENTIONING_PROPERTIES = {b"datepublished": DATE, b"datecreated": DATE, b"author": AUTHOR}
# The next one ends each of these.
SIBLINGS = frozenset(b"a dd dt li option p td th tr".split())

MAX_VALUES = 100
MAX_MENTIONS = 16
MAX_OPEN = 128
# How far after the start of a headline its byline may lie.
BYLINE_BYTES = 5000
# How many unclosed elements an end tag closes with its own.
MAX_UNCLOSED = 12

_META_NAMES = {name.encode(): name for name in META_NAMES}
_READ_TAGS = frozenset(b"abbr base html link meta script".split())
_MAY_MENTION = re.compile(rb"itemprop|author", re.I)

Attributes = dict[bytes, bytes]
Mention = tuple[int, ...]
"""Where the start tags of an element's ancestors lie in the markup, and last its own."""


class Statements(NamedTuple):
    values: dict[str, list[bytes]]
    """By the names above."""
    mentions: tuple[list[Mention], ...]
    """The first few of each kind."""


class Gatherer:
    def __init__(self, attributes_in: Callable[[bytes], Attributes]) -> None:
        self.statements = Statements({}, tuple([] for _ in MENTIONS))
        self._attributes_in = attributes_in
        self._names: list[bytes] = []
        self._starts: list[int] = []
        self._templates = self._byline_end = 0

    def start_tag(self, name: bytes, attributes: bytes, start: int, stays_open: bool) -> bool:
        """True for a script whose text is JSON-LD."""
        if name in SIBLINGS and self._names[-1:] == [name]:
            del self._names[-1], self._starts[-1]
        is_linked_data = False
        if not self._templates:
            is_read = name in _READ_TAGS or _MAY_MENTION.search(attributes)
            own = self._attributes_in(attributes) if is_read else {}
            is_linked_data = name == b"script" and b"ld+json" in own.get(b"type", b"").lower()
            self._read(name, own)
            kind = _mentioned(name, own, start < self._byline_end)
            if kind == HEADLINE:
                self._byline_end = start + BYLINE_BYTES
            if kind is not None and len(self.statements.mentions[kind]) < MAX_MENTIONS:
                self.statements.mentions[kind].append((*self._starts, start))
        self._templates += name == b"template"
        if stays_open and len(self._names) < MAX_OPEN:
            self._names.append(name)
            self._starts.append(start)
        return is_linked_data

    def end_tag(self, name: bytes) -> None:
        self._templates = max(0, self._templates - (name == b"template"))
        innermost = self._names[: -MAX_UNCLOSED - 2 : -1]
        if name in innermost:
            closed = innermost.index(name) + 1
            del self._names[-closed:], self._starts[-closed:]

    def add(self, name: str, value: bytes | None) -> None:
        if value and len(values := self.statements.values.setdefault(name, [])) < MAX_VALUES:
            values.append(value)

    def _read(self, name: bytes, own: Attributes) -> None:
        if name == b"meta":
            given = (own.get(each, b"") for each in (b"name", b"property", b"http-equiv"))
            known = next(filter(None, (_META_NAMES.get(g.strip().lower()) for g in given)), None)
            # Only browsers without scripts follow that one.
            if known and not (known == "refresh" and self._names[-1:] == [b"noscript"]):
                self.add(known, own.get(b"content"))
        elif name == b"link" and b"canonical" in _words(own, b"rel"):
            self.add(CANONICAL, own.get(b"href"))
        elif name == b"base":
            self.add(BASE, own.get(b"href"))
        elif name == b"html":
            self.add(LANG, own.get(b"lang") or own.get(b"xml:lang"))


def _mentioned(name: bytes, own: Attributes, is_in_byline: bool) -> int | None:
    for word in _words(own, b"itemprop"):
        if word in MENTIONING_PROPERTIES:
            return MENTIONING_PROPERTIES[word]
    if name == b"a" and b"author" in _words(own, b"rel"):
        return AUTHOR
    if name == b"a" and is_in_byline and b"/author/" in own.get(b"href", b"").lower():
        return AUTHOR
    # As the hAtom microformat has it.
    if name == b"abbr" and b"published" in _words(own, b"class"):
        return DATE
    return {b"h1": HEADLINE, b"time": DATE}.get(name)


def _words(own: Attributes, name: bytes) -> list[bytes]:
    return own.get(name, b"").lower().split()
