"""Authors' names from what pages write in their place."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice, takewhile

from indexer.extract.html.entities import unescaped
from indexer.extract.text import squeeze, storable

MAX_AUTHORS = 50
MAX_NAME = 100
_MAX_WORDS = 8
_MAX_BYLINE = 500

_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_LEAD = re.compile(
    r"^(?:(?:(?:\w+ed|written|story|words|text|more) )?by(?:$|[ :]+)|(?:copyright|©) "
    r"|(?:\w+ ){0,2}(?:posts|articles|beiträge|artikel|entradas) (?:by|von|de|par) "
    r"|(?:geschrieben von|écrit par|escrito por|publicado por) "
    # These are parts of names too.
    r"|(?:von|par|por|door|av|af) (?=\S+ \S)"
    r"|(?:authors?|autor(?:in|en|a)?|auteur|text|von|автор|作者) ?[:：] ?)",
    re.I,
)
# What follows these is an address, a post or an employer.
_END = re.compile(r" [|•·–—-] | ?[(<\[]| https?://| www\.| @| \S+@")
_SEPARATOR = re.compile(r" ?[,，、] ?(?:and )?| (?:and|And|AND|und|et|&|/) ")
_ORGANIZATION = re.compile(r"\b(?:of|for|für|the|GmbH|Inc|LLC|Ltd|Co)\b")
# A degree, or the short name of an employer.
_ABBREVIATION = re.compile(r"(?:[A-Z][a-z]?\.?[A-Z]\S*|\w+\.[a-z]+)")
_AROUND = ' ,;:|-"“”«»→'
_NO_NAME = re.compile(r"://|^www\.|^/|\w/\S*/|@|[{}<>=\ufffd]|%\w|\d{4}\D\d|\d\D+\d{4}$|\d:\d\d")
_DOMAIN = re.compile(r"[\w.-]+\.[a-z]{2,6}/\S*|[a-z0-9.-]+\.(?:com|org|net|edu|gov)")
_LETTER = re.compile(r"[^\W\d_]")
_STAND_INS = (
    *("admin", "administrator", "anonymous", "author", "autor", "false", "guest", "n/a", "name"),
    *("nan", "none", "null", "super user", "staff", "true", "undefined", "unknown", "user"),
    *("webmaster", "your name", "author name", "no author"),
)
_POST = re.compile(
    r"\b(?:editor|writer|reporter|correspondent|contributor|columnist|producer|director|manager"
    r"|founder|analyst|specialist|journalist)(?:$| (?:of|at|for) )",
    re.I,
)


def names_in(bylines: Iterable[str]) -> list[str]:
    names: dict[str, str] = {}
    for byline in islice(bylines, MAX_AUTHORS):
        for name in _names(byline) if len(byline) <= _MAX_BYLINE else ():
            names.setdefault(name.casefold(), name)
    return list(names.values())[:MAX_AUTHORS]


# A site's pages come together, and have few authors.
@lru_cache(1024)
def _names(byline: str) -> tuple[str, ...]:
    text = squeeze(_TAG.sub(" ", unescaped(storable(byline))))
    text = _END.split(_LEAD.sub("", text), maxsplit=1)[0]
    parts = (name for each in text.split(";") for name in _split(each.strip(_AROUND)))
    return tuple(filter(_is_name, parts))


def _split(text: str) -> list[str]:
    """Only into full names, which leaves "Doe, Jane" and "Food & Wine" whole."""
    first, *others = _SEPARATOR.split(text)
    others = list(takewhile(lambda each: not _POST.search(each), others))
    others = [each for each in others if not _ABBREVIATION.fullmatch(each)]
    names = [first, *others]
    return names if all(map(_is_full_name, names)) else [text]


def _is_full_name(text: str) -> bool:
    """Chinese, Japanese and Korean names have no space."""
    return (" " in text or text >= "\u3040") and not _ORGANIZATION.search(text)


def _is_name(text: str) -> bool:
    return (
        1 < len(text) <= MAX_NAME
        and text.count(" ") < _MAX_WORDS
        and text.lower() not in _STAND_INS
        and bool(_LETTER.search(text))
        and not (_NO_NAME.search(text) or _DOMAIN.fullmatch(text))
    )
