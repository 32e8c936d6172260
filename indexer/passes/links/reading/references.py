"""Links as a page writes them, in whatever format."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_WORDS = re.compile(r"[^\s,;]+")


class Link(NamedTuple):
    reference: str
    text: str
    follow: bool


class Outgoing(NamedTuple):
    """Where a capture leads."""

    links: Sequence[Link] = ()
    base: str = ""
    """What the links are relative to, which may itself be relative to the capture's URL."""
    redirect: str | None = None
    """A capture that redirects is no page."""
    is_cut: bool = False


def rel_allows(rel: str | None) -> bool:
    return not rel or "nofollow" not in _WORDS.findall(rel.lower())


def robots_allow(metas: Iterable[tuple[str | None, str | None]]) -> bool:
    """Takes the name and content of each meta element."""
    rules = (content for name, content in metas if (name or "").strip().lower() == "robots")
    words = _WORDS.findall(" ".join(filter(None, rules)).lower())
    return "nofollow" not in words and "none" not in words
