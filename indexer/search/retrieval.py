"""What each kind of server does for one query."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from indexer.search.query import Query
from indexer.search.ranking.order import Ranked
from indexer.search.request import SearchRequest
from indexer.search.results import Ranks
from indexer.search.showing.contents import Contents, Wanted
from indexer.search.showing.facets import Facets


@dataclass(frozen=True)
class Found:
    total: int
    ranked: Sequence[Ranked]
    copies: Counter[str]
    """The pages found with each hash of content, if copies are collapsed."""
    facets: Facets
    ranks: Mapping[Ranked, Ranks] = field(default_factory=dict)
    """In a semantic or hybrid search."""


class Retrieval(Protocol):
    query: Query
    request: SearchRequest

    def by_keywords(self, depth: int) -> Found:
        """The best, collapsed and counted as the request asks."""

    def matching(self, depth: int) -> list[Ranked]:
        """The best by keywords, copies included."""

    def nearest(self, vector: Sequence[float], depth: int) -> list[Ranked]:
        """With cosines as their scores. Filters apply during the search, not after it."""

    def facets(self, pages: Sequence[Ranked]) -> Facets: ...

    def contents(self, asked: Sequence[Wanted]) -> Contents:
        """With the factors of the priors, if the request asks for explanations."""
