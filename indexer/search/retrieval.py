"""What each kind of server is asked for one query, and what it gives."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from indexer.extract.address import Address
from indexer.search.queries.query import Query
from indexer.search.ranking.clauses import Clause
from indexer.search.ranking.expansion import Expansion
from indexer.search.ranking.order import Ranked
from indexer.search.ranking.selection import Selection
from indexer.search.request import SearchRequest
from indexer.search.results import Ranks
from indexer.search.times import Span

STORED = (
    "warc_target_uri",
    "warc_target_hostname",
    "warc_date",
    "date",
    "content_type",
    "collection",
    "page_rank",
    "spam_rank",
)
_VALUES_SHOWN = 20
VALUES_ASKED = 10 * _VALUES_SHOWN
"""A facet value's count is a sum over requests, so each gives more values than are shown."""

Facets = Mapping[str, Counter[str]]
"""Counts of the pages found, by year, language, host, type, collection and entity."""


@dataclass(frozen=True)
class Found:
    total: int
    ranked: Sequence[Ranked]
    facets: Facets
    ranks: Mapping[Ranked, Ranks] = field(default_factory=dict)
    """In a semantic or hybrid search."""
    candidates: Sequence[Ranked] | None = None
    """All that such a search has found, captures and copies included."""

    def commonest(self, facet: str) -> list[tuple[str, int]]:
        counts = sorted(self.facets.get(facet, {}).items(), key=lambda one: (-one[1], one[0]))
        return counts if facet == "languages" else counts[:_VALUES_SHOWN]


@dataclass(frozen=True)
class Wanted:
    """Of pages whose language has this suffix. Texts are named like `body`."""

    pages: Sequence[Ranked]
    suffix: str
    only: Clause | None = None
    """Pages that do not match it are left out."""
    plain: Sequence[str] = ()
    highlighted: Mapping[str, Clause] = field(default_factory=dict)
    """Each with the query whose matches are marked in it."""


class Highlighted(NamedTuple):
    """Of a text with matches, all of it. Servers divide it at U+0000 and U+FFFF."""

    by_letters: Sequence[str]
    by_dictionary: Sequence[str]


@dataclass(frozen=True)
class Content:
    stored: Mapping[str, Any]
    factors: Mapping[str, float]
    plain: Mapping[str, str]
    highlighted: Mapping[str, Highlighted]


Contents = dict[tuple[str, str], Content]
"""By `Ranked.page`."""


class Retrieval(Protocol):
    query: Query
    request: SearchRequest
    pages_with_words: Mapping[str, int]
    """For those of the query's words that have been counted on the way."""

    @property
    def expansion(self) -> Expansion:
        """What feedback adds to the query. Set it to count that query under other filters."""

    @expansion.setter
    def expansion(self, expansion: Expansion) -> None: ...

    def by_keywords(self, depth: int) -> Found:
        """The first in the request's `Order`, counted as it asks, and not collapsed."""

    def total(self) -> int:
        """The pages that match, without the cost of scoring them."""

    def further(self, depth: int, among: Selection) -> list[Ranked]:
        """Likewise, but uncounted. It may leave out those that follow one with the same URL."""

    def matching(self, depth: int, among: Selection) -> list[Ranked]:
        """The best `by_score` of their keywords."""

    def names_and_scores(self, depth: int) -> list[tuple[str, float]] | None:
        """Those of `matching`, with equal scores in any order. None if it takes whole hits."""

    def count_pages(self, clauses: Sequence[Clause]) -> list[int]:
        """For each clause. The query and its filters play no part."""

    def pages_by_language(self, clauses: Sequence[Clause]) -> list[Counter[str]]:
        """Likewise."""

    def best_pages(self, clauses: Sequence[Clause], depth: int) -> list[Ranked]:
        """The best `by_score` of any of the clauses. The query and its filters play no part."""

    def facets(self, pages: Sequence[Ranked]) -> Facets: ...

    def copies(self, own_urls: Mapping[str, Collection[str]]) -> Counter[str]:
        """How many pages match with each of these `copy_key`s, and have none of its URLs."""

    def captures(self, urls: Collection[str], addresses: Collection[Address]) -> dict[str, Span]:
        """By URL, whether they match or not: those with these URLs, or with these parts."""

    def contents(self, asked: Sequence[Wanted]) -> Contents:
        """With the factors of the priors, if the request asks for explanations."""
