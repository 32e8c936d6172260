"""The order of the matching pages, merged from several requests, without their content."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any

from indexer.common.web_addresses import address_key
from indexer.document.languages import field_suffix
from indexer.document.passages import Span
from indexer.search.request import NEWEST, OLDEST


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
    time: int | None = None
    """Of the capture, in milliseconds."""
    passage: Span | None = field(default=None, compare=False)
    """The part of the body for which the page has its score. It is no part of a key."""

    @property
    def copy_key(self) -> str | None:
        """What its copies share. A group is named by the content hash of one of its pages."""
        return self.duplicate_group or self.content_hash

    @property
    def name(self) -> str:
        """In a run."""
        return self.trec_id or self.uuid

    @property
    def page(self) -> tuple[str, str]:
        """The indexes behind an alias or a pattern may have ids in common."""
        return self.index, self.uuid

    @property
    def address(self) -> Hashable:
        """What its other captures share. A page without a URL has none."""
        return address_key(self.url) if self.url else self.page


@dataclass(frozen=True)
class Order:
    """Of a search's hits. Each server is asked for the same one."""

    sort: str

    def when(self, one: Ranked) -> float:
        """Lower for an earlier place. The undated come last, however the hits are sorted."""
        if one.time is None:
            return inf
        return one.time if self.sort == OLDEST else -one.time

    def merit(self, one: Ranked) -> tuple[float, ...]:
        """Pages with equal merit are ordered by URL."""
        return (self.when(one), -one.score) if self.is_by_date else (-one.score,)

    def among_captures(self, one: Ranked) -> tuple[Any, ...]:
        """The lowest stands for its address."""
        return self.merit(one), self.when(one), one.url, one.uuid

    def of(self, pages: Iterable[Ranked]) -> list[Ranked]:
        return sorted(
            pages, key=lambda one: (self.merit(one), not one.url, one.url, self.when(one), one.uuid)
        )

    @property
    def is_by_date(self) -> bool:
        return self.sort in (NEWEST, OLDEST)


def in_languages(pages: Iterable[Ranked]) -> dict[str, list[Ranked]]:
    """By the suffix of their language, which names their fields."""
    grouped: dict[str, list[Ranked]] = {}
    for one in pages:
        grouped.setdefault(field_suffix(one.lang), []).append(one)
    return grouped


def by_score(pages: Iterable[Ranked]) -> list[Ranked]:
    """For runs and for fusion, which know no dates."""
    # The server's order, in which a missing address comes last.
    return sorted(pages, key=lambda one: (-one.score, not one.url, one.url, one.uuid))


def by_cosine(pages: Iterable[Ranked], depth: int) -> list[Ranked]:
    """The best, with cosines in place of the scores that servers give to near vectors."""
    return [replace(one, score=round(2 * one.score - 1, 7)) for one in by_score(pages)[:depth]]
