"""The order of the matching pages, merged from several requests, without their content."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Ranked:
    score: float
    url: str
    uuid: str
    index: str
    lang: str
    content_hash: str | None
    duplicate_group: str | None
    trec_id: str | None

    @property
    def copy_key(self) -> str | None:
        """What its copies share. A group is named by the content hash of one of its pages."""
        return self.duplicate_group or self.content_hash

    @property
    def page(self) -> tuple[str, str]:
        """The indexes behind an alias or a pattern may have ids in common."""
        return self.index, self.uuid


def in_order(pages: Iterable[Ranked], *, collapse: bool = False) -> list[Ranked]:
    # The server's order, in which a missing address comes last.
    found = sorted(pages, key=lambda one: (-one.score, not one.url, one.url, one.uuid))
    return list(firsts(found, collapse=True).values()) if collapse else found


def firsts(pages: Iterable[Ranked], *, collapse: bool) -> dict[Hashable, Ranked]:
    """Each page once. Collapsed, the first of its copies stands for them all."""
    found: dict[Hashable, Ranked] = {}
    for one in pages:
        found.setdefault((collapse and one.copy_key) or one.page, one)
    return found


def by_cosine(pages: Iterable[Ranked], depth: int) -> list[Ranked]:
    """The best, with cosines in place of the scores that servers give to near vectors."""
    return [replace(one, score=round(2 * one.score - 1, 7)) for one in in_order(pages)[:depth]]


def copy_keys(pages: Iterable[Ranked]) -> list[str]:
    return [one.copy_key for one in pages if one.copy_key]
