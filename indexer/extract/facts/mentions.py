"""Dates and authors in a page's body: microdata, `time` elements and links to the author.

Comments and teasers have the same markup. So an element counts only if nothing between it and the
page's headline sets it apart.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import filterfalse

from selectolax.lexbor import LexborHTMLParser, LexborNode

from indexer.extract.html.entities import attribute_text, unescaped
from indexer.extract.html.statements import (
    AUTHOR,
    BYLINE_BYTES,
    DATE,
    HEADLINE,
    Attributes,
    Mention,
)
from indexer.extract.html.trimming import tag_at
from indexer.extract.text import squeeze

_MAX_TAG_BYTES = 2000
_MAX_ELEMENT_BYTES = 3000
_MAX_HEADLINE_BYTES = 600
_TELLING_CHARACTERS = 20
# How far from the start of the headline its byline may lie.
_NEAR = range(-1500, BYLINE_BYTES)
# After more text than this, a date is part of a sentence.
_MOST_LABEL_BYTES = 50

_TAGS_APART = frozenset(b"aside blockquote del dialog figure ins nav q table".split())
# Blogger calls the post itself "widget Blog".
_NAMED_APART = re.compile(
    rb"comment|kommentar|repl(?:y|ies)|answer|review|testimonial|related|recommend|teaser"
    rb"|side(?:bar|\b)|popular|recent|latest|trending|carousel|slide|event|tweet|card"
    rb"|widget(?<![a-z-]widget)(?! blog)"
)
_NOT_PUBLICATION = re.compile(rb"updat|modif|edit|start|end(?:date|\b)|expir|valid|duration|clock")
_PUBLICATION = re.compile(rb"publish|pubdate|datecreated")
_SAYS_CHANGED = re.compile(rb"(?:updated|modified|edited|reviewed|aktualisiert)\W*(?:on|am)?\W*$")
_OWN_ITEM = re.compile(rb"(?:article|posting|page|question|recipe|report|blog|creativework)\s*$")
_HEADING = re.compile(rb"<h[1-6][\s>]", re.I)
_BARE_ELEMENT = re.compile(rb"""<(\w++)(?:[^<>"']|"[^"]*+"|'[^']*+')*+>([^<]*+)</\1>""")
_MARKUP = re.compile(rb"<[^<>]*>?|^[^<>]*>")


def _sets_apart(name: bytes, attributes: Attributes) -> bool:
    names = b"%b %b" % (attributes.get(b"class", b""), attributes.get(b"id", b""))
    # The classes of a body or an article name their layout and their topics.
    is_named = name not in (b"html", b"body") and b"hentry" not in names
    return name in _TAGS_APART or bool(is_named and _NAMED_APART.search(names.lower()))


class Mentions:
    def __init__(self, markup: bytes, mentions: tuple[list[Mention], ...], title: str) -> None:
        self._markup, self._mentions, self._title = markup, mentions, title
        self._tags: dict[int, tuple[bytes, Attributes]] = {}
        self._apart: set[int] = set()
        self._harmless: set[int] = set()

    def has(self, kind: int) -> bool:
        return bool(self._mentions[kind])

    def dates(self) -> Iterator[str]:
        """One that is marked as the date of publication, or else the only one by the headline."""
        unmarked = []
        for mention in self._own(DATE):
            start = mention[-1]
            attributes = self._tag(start)[1]
            names = b" ".join(attributes.get(each, b"") for each in (b"itemprop", b"class")).lower()
            if b"pubdate" in attributes or _PUBLICATION.search(names):
                yield self._date_at(start)
            elif not _NOT_PUBLICATION.search(names) and self._is_in_byline(mention):
                unmarked.append(mention)
        if unmarked:
            nearest = max(map(self._shared, unmarked))
            starts = [each[-1] for each in unmarked if self._shared(each) == nearest]
            dates = [self._date_at(start) for start in starts]
            if len({date[:10] for date in dates}) == 1:
                yield dates[0]

    def authors(self) -> Iterator[str]:
        """Those of one byline."""
        first = None
        for mention in self._own(AUTHOR):
            first = first or mention
            if mention[-1] - first[-1] > _MAX_ELEMENT_BYTES or mention[:-3] != first[:-3]:
                return
            if (text := self._bare_text(mention[-1])) is not None:
                yield text
            elif element := self._element(mention[-1]):
                named = element.css_first("[itemprop~=name]") or element
                yield named.attributes.get("content") or named.text(separator=" ")

    def _own(self, kind: int) -> Iterator[Mention]:
        """Where there is no article around the headline, the page's only one counts as its own."""
        elsewhere: dict[int, list[Mention]] = {}
        for mention in self._mentions[kind]:
            between = mention[self._shared(mention) : -1]
            if self._lies_apart(between) or self._is_of_other_item(mention):
                continue
            if article := next((at for at in between if self._is_entry(at)), None):
                elsewhere.setdefault(article, []).append(mention)
            else:
                yield mention
        if len(elsewhere) == 1 and not any(map(self._is_article, self._headline)):
            article, mentions = elsewhere.popitem()
            heading = _HEADING.search(self._markup, article, article + _MAX_ELEMENT_BYTES)
            if not heading or self._heading_at(heading.start()) in self._title:
                yield from mentions

    @cached_property
    def _headline(self) -> Mention:
        """A site's name may be a headline too, but the title begins with the page's own."""
        headlines = self._mentions[HEADLINE]
        for each in headlines if len(headlines) > 1 else ():
            if (text := self._heading_at(each[-1])) and self._title.startswith(text):
                return each
        return headlines[0] if headlines else ()

    def _heading_at(self, start: int) -> str:
        element = self._markup[start : start + _MAX_HEADLINE_BYTES].partition(b"</h")[0]
        text = squeeze(unescaped(_MARKUP.sub(b"", element).decode("utf-8", "ignore")))
        return text[:_TELLING_CHARACTERS]

    def _shared(self, mention: Mention) -> int:
        """How many of its ancestors hold the headline too."""
        return len(set(mention[:-1]).intersection(self._headline))

    def _lies_apart(self, ancestors: Mention) -> bool:
        """The outermost come first, since the entries of a list share them."""
        if not self._apart.isdisjoint(ancestors):
            return True
        for start in filterfalse(self._harmless.__contains__, ancestors):
            if _sets_apart(*self._tag(start)):
                self._apart.add(start)
                return True
            self._harmless.add(start)
        return False

    def _is_of_other_item(self, mention: Mention) -> bool:
        """A property belongs to the nearest item, which may be a book, a review or a comment."""
        if b"itemprop" not in self._tag(mention[-1])[1]:
            return False
        for start in reversed(mention[:-1]):
            if self._markup.find(b"itemtype", start, self._markup.find(b">", start)) > 0:
                return not _OWN_ITEM.search(self._tag(start)[1].get(b"itemtype", b"").lower())
        return False

    def _is_entry(self, start: int) -> bool:
        return self._is_article(start) or b"itemtype" in self._tag(start)[1]

    def _is_article(self, start: int) -> bool:
        return self._markup[start + 1 : start + 8].lower() == b"article"

    def _is_in_byline(self, mention: Mention) -> bool:
        start = mention[-1]
        is_near = self._headline and start - self._headline[-1] in _NEAR
        if not (is_near or any(map(self._is_article, mention))):
            return False
        before = self._markup[max(0, start - 3 * _MOST_LABEL_BYTES) : start].lower()
        if len(before.rpartition(b">")[2].strip()) > _MOST_LABEL_BYTES:
            return False
        return not _SAYS_CHANGED.search(_MARKUP.sub(b" ", before))

    def _date_at(self, start: int) -> str:
        name, attributes = self._tag(start)
        abbreviated = attributes.get(b"title") if name == b"abbr" else None
        if value := attributes.get(b"datetime") or attributes.get(b"content") or abbreviated:
            return attribute_text(value)
        element = self._element(start)
        if element and (time := element.css_first("time[datetime]")):
            return time.attributes["datetime"] or ""
        return squeeze(element.text(separator=" ")) if element else ""

    def _tag(self, start: int) -> tuple[bytes, Attributes]:
        if start not in self._tags:
            self._tags[start] = tag_at(self._markup, start, _MAX_TAG_BYTES)
        return self._tags[start]

    def _bare_text(self, start: int) -> str | None:
        """Of an element that holds nothing else, which spares a parse."""
        found = _BARE_ELEMENT.match(self._markup, start, start + _MAX_ELEMENT_BYTES)
        return attribute_text(self._tag(start)[1].get(b"content") or found[2]) if found else None

    def _element(self, start: int) -> LexborNode | None:
        tree = LexborHTMLParser(b"<body>" + self._markup[start : start + _MAX_ELEMENT_BYTES])
        tree.strip_tags(["script", "style", "svg"])
        element = tree.body.first_child if tree.body else None
        is_same = element and (element.tag or "").encode() == self._tag(start)[0]
        return element if is_same else None
