"""What a user typed, as words, phrases and filters. What is no operator is text."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Self

from indexer.common.errors import QueryError, SetupError
from indexer.common.settings import names_in
from indexer.document.languages import language_code
from indexer.search.media_types import SHORT_NAMES
from indexer.search.operators import (
    ENTITY_OPERATORS,
    Entity,
    Filter,
    InCollection,
    Language,
    MinSpamRank,
    Period,
    read_domain,
    read_entity,
    read_operator,
    read_site,
    read_type,
)
from indexer.search.request import SearchRequest

MAX_QUERY_LENGTH = 1000
MAX_ENTITIES = 50

QUOTES = '"“”„‟«»＂「」『』'
# A straight quote inside a word stands for inches, or marks a Hebrew acronym.
PHRASE = rf'(?:(?<!\w)"|[{QUOTES[1:]}])[^{QUOTES}]*[{QUOTES}]'
# Word processors turn a hyphen after a space into an en dash or a minus sign.
_MINUS = "[-\u2013\u2212]"
_NEGATION = rf"(?P<minus>(?<!\S){_MINUS}(?=[\w{QUOTES}]))?"
_WORD = rf"(?ai:collection):{PHRASE}|[A-Za-z]+:\S+|(?:(?!{PHRASE})\S)+"
_QUOTED_ENTITY = rf"(?ai:{'|'.join(ENTITY_OPERATORS)}):{PHRASE}"
_TOKEN = re.compile(rf"{_NEGATION}(?:(?P<phrase>{PHRASE})|(?P<word>{_QUOTED_ENTITY}|{_WORD}))")
_TOKEN_WITHOUT_ENTITIES = re.compile(rf"{_NEGATION}(?:(?P<phrase>{PHRASE})|(?P<word>{_WORD}))")
# Pasted along with text: soft hyphens, which pages lose too, and marks of direction and byte order.
_INVISIBLE = re.compile("[\xad\u061c\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
# As East Asian keyboards type ASCII. Their quote stays, as it may open a phrase inside a word.
_FULL_WIDTH = re.compile("[\uff01\uff03-\uff5e]+")


@dataclass(frozen=True)
class Query:
    words: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    """Words and phrases."""
    filters: tuple[tuple[Filter, ...], ...] = ()
    """A page must pass one filter of each group."""
    excluded_filters: tuple[Filter, ...] = ()
    any_word: bool = False
    """Whether one word suffices, however short the query is."""
    wording: str = field(default="", compare=False)
    """The words and phrases in the order typed: the text to embed."""

    @classmethod
    def parse(cls, typed: str, *, entity_operators: bool = True) -> Self:
        """Without `entity_operators`, for an index that has none, `location:Paris` is text."""
        text = _clean(typed)
        check_length(text)
        words: list[str] = []
        phrases: list[str] = []
        excluded: list[str] = []
        filters: dict[str, list[Filter]] = {}
        excluded_filters: list[Filter] = []
        wording: list[str] = []
        for token in (_TOKEN if entity_operators else _TOKEN_WITHOUT_ENTITIES).finditer(text):
            content = token["word"] or token["phrase"][1:-1].strip()
            name, _, value = (token["word"] or "").lower().partition(":")
            name = "type" if name == "filetype" else name
            found = value and read_operator(name, content.partition(":")[2].strip(QUOTES))
            if isinstance(found, Entity) and not entity_operators:
                found = None
            if found and token["minus"]:
                excluded_filters.append(found)
            elif found:
                # A page has one site and one language, but can name all the entities.
                filters.setdefault(content if isinstance(found, Entity) else name, []).append(found)
            elif not is_searchable(content):
                words.append(token[0])
            elif token["minus"]:
                excluded.append(content)
            else:
                (words if token["word"] else phrases).append(content)
                wording.append(content)
        if phrases or excluded or filters or excluded_filters:
            # Punctuation matches nothing, which is right only when it is the whole query.
            words = list(filter(is_searchable, words))
        return cls(
            tuple(words),
            tuple(phrases),
            tuple(excluded),
            tuple(map(tuple, filters.values())),
            tuple(excluded_filters),
            wording=" ".join(wording),
        )

    @classmethod
    def of_topic(cls, text: str) -> Self:
        """Without operators. A run is judged to a great depth, so any word matches."""
        words = _clean(text).split()
        return cls(tuple(words), any_word=True, wording=" ".join(words))

    def narrowed(self, request: SearchRequest) -> Self:
        return replace(self, filters=(*self.filters, *((one,) for one in filters_of(request))))

    @property
    def text(self) -> str:
        """All that is searched for."""
        return " ".join((*self.words, *self.phrases))

    @property
    def entities(self) -> list[Entity]:
        """Those that any filter names, excluded ones too."""
        named = (*(one for group in self.filters for one in group), *self.excluded_filters)
        return [one for one in named if isinstance(one, Entity)]

    @property
    def collections(self) -> list[str]:
        """Those that a page may be in."""
        named = (one for group in self.filters for one in group)
        return [one.name for one in named if isinstance(one, InCollection)]

    @property
    def languages(self) -> set[str] | None:
        """The only ones that pass the filters, or None if any may."""
        groups = [
            {one.code for one in group if isinstance(one, Language)} for group in self.filters
        ]
        return set.intersection(*named) if (named := list(filter(None, groups))) else None


def filters_of(request: SearchRequest) -> Iterator[Filter]:
    """Those that come as options. Unlike an operator, a wrong one is refused."""
    if request.lang is not None:
        try:
            yield Language(language_code(request.lang, "`lang`"))
        except SetupError as error:
            raise QueryError(str(error)) from None
    if (host := request.host) is not None:
        if not (site := read_site(_clean(host))):
            raise QueryError(f"`host` {host!r} is no host name. Give one such as example.org.")
        yield site
    if (domain := request.domain) is not None:
        if not (site := read_domain(_clean(domain))):
            raise QueryError(f"`domain` {domain!r} is no domain. Give one such as example.org.")
        yield site
    if (year := request.year) is not None:
        yield Period(date(year, 1, 1), date(year, 12, 31))
    if request.type is not None:
        if not (kind := read_type(_clean(request.type))):
            raise QueryError(
                f"`type` {request.type!r} is unknown. Give a media type such as text/html, "
                f"or one of {', '.join(SHORT_NAMES)}."
            )
        yield kind
    if request.collection is not None:
        if not request.collection.strip():
            raise QueryError("`collection` is empty. Give a name, or leave it out.")
        yield InCollection(request.collection.encode(errors="replace").decode())
    if request.min_spam_rank is not None:
        yield MinSpamRank(request.min_spam_rank)
    names = names_in(request.entities)
    if len(names) > MAX_ENTITIES:
        raise QueryError(f"`entity` is given more than {MAX_ENTITIES} times. Give fewer.")
    for typed in names:
        if not (entity := read_entity(_clean(typed))):
            raise QueryError(f"`entity` {typed!r} has no name. Give NAME or person:NAME.")
        yield entity


def check_length(text: str) -> None:
    if not text.strip():
        raise QueryError("The query is empty. Give the words to search for.")
    if len(text) > MAX_QUERY_LENGTH:
        raise QueryError(f"The query is longer than {MAX_QUERY_LENGTH} characters. Shorten it.")


def is_searchable(text: str) -> bool:
    """Whether it has a letter, a digit or a pictograph."""
    categories = map(unicodedata.category, text)
    return any(category[0] in "LN" or category == "So" for category in categories)


def _clean(typed: str) -> str:
    # Bytes of a command line that are not UTF-8 arrive as surrogates, which JSON cannot hold.
    text = _INVISIBLE.sub("", typed.encode(errors="replace").decode()).replace("\u200b", " ")
    text = _FULL_WIDTH.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), text)
    return unicodedata.normalize("NFC", text).strip()
