"""A wiki, and what its dump says of a page."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple
from unicodedata import normalize
from urllib.parse import quote, unquote

_SPACES = re.compile(r"[\s_]+")
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e]")
_UNESCAPED = ";@$!*(),/~:"


class PageType(StrEnum):
    ARTICLE = "article"
    LIST = "list"
    CATEGORY = "category"
    DRAFT = "draft"
    PROJECT = "project"
    TEMPLATE = "template"
    FILE = "file"
    REDIRECT = "redirect"
    OTHER = "other"


@dataclass(frozen=True)
class Wiki:
    dbname: str
    article_path: str
    """A page's address is this and its title."""
    language: str
    """As a BCP 47 tag. Empty unless the wiki is known to be written in it."""
    namespaces: Mapping[str, int]
    """By their casefolded names: the local ones, and the English ones that every wiki knows."""
    local_names: Mapping[int, str]
    case_sensitive: frozenset[int]
    """The namespaces whose titles may begin in lower case."""

    def url_of(self, title: str) -> str:
        return self.article_path + quote(title.replace(" ", "_"), _UNESCAPED, errors="replace")

    def split(self, title: str) -> tuple[int, str]:
        """The namespace and the rest. An article's title may hold a colon too."""
        prefix, colon, rest = title.partition(":")
        namespace = self.namespaces.get(prefix.strip().casefold()) if colon else None
        return (namespace, rest.strip()) if namespace else (0, title)

    def title_meant_by(self, link: str) -> str:
        written = _DIRECTION_MARKS.sub("", normalize("NFC", unquote(link.partition("#")[0])))
        namespace, name = self.split(_SPACES.sub(" ", written).strip().removeprefix(":").strip())
        if namespace not in self.case_sensitive and len(capital := name[:1].upper()) == 1:
            # Georgian has capitals in Unicode, but not in titles.
            name = name if "\u10d0" <= name[0] <= "\u10ff" else capital + name[1:]
        return f"{self.local_names[namespace]}:{name}" if namespace else name


class WikiPage(NamedTuple):
    wiki: Wiki
    title: str
    namespace: int
    page_type: PageType
    redirect_target: str
