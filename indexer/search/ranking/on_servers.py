"""The part of a retrieval that is the same on every kind of server: how pages are scored."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from operator import itemgetter

from indexer.search.queries.query import Query
from indexer.search.ranking.clauses import Clause
from indexer.search.ranking.combining import FilterClause, for_counting, matches
from indexer.search.ranking.expansion import Expansion
from indexer.search.ranking.explanations import Node, Probe
from indexer.search.ranking.feedback import expansion_of
from indexer.search.ranking.fields import Weights
from indexer.search.ranking.language_weights import counted_words, weigh_languages
from indexer.search.ranking.one_text import as_one_text
from indexer.search.ranking.order import Order, Ranked, by_score
from indexer.search.ranking.priors import at_strengths
from indexer.search.ranking.profile import Profile
from indexer.search.ranking.rescoring import Rescored
from indexer.search.ranking.schemes import schemes_for
from indexer.search.ranking.selection import Selection
from indexer.search.ranking.settings import BM25
from indexer.search.request import SearchRequest
from indexer.search.retrieval import Found, Retrieval


class ServerRetrieval(Retrieval, ABC):
    """The methods that begin with `_stock` give the scores of the index's own k1 and b."""

    def __init__(
        self,
        profile: Profile,
        query: Query,
        request: SearchRequest,
        filters: list[Clause],
        filter_clause: FilterClause,
    ) -> None:
        """`filters` and `filter_clause` are as `matches` takes them."""
        self.query, self.request, self._order = query, request, Order(request.sort)
        self._profile, self._pages = profile, profile.pages_in_reach(query)
        self._priors = at_strengths(profile.priors, request.prior_strengths)
        self.pages_with_words = {}
        self._filtering = filters, filter_clause
        # Python 3.11's cached_property would make the searches of all threads wait for this one.
        self._languages: dict[str, float] | None = None
        self._expansion: Expansion | None = None if request.expand else Expansion()
        self._clauses: list[Clause] | None = None
        self._rescored: Rescored | None = None

    @abstractmethod
    def _stock_by_keywords(self, depth: int) -> Found: ...

    @abstractmethod
    def _stock_further(self, depth: int, among: Selection) -> list[Ranked]: ...

    @abstractmethod
    def _stock_matching(self, depth: int, among: Selection) -> list[Ranked]: ...

    @abstractmethod
    def _stock_names(self, depth: int) -> list[tuple[str, float]] | None:
        """The best of each of the `_matches`."""

    @abstractmethod
    def _total(self, clauses: Sequence[Clause]) -> int:
        """Of some `matches`."""

    @abstractmethod
    def _explain(self, probes: Sequence[Probe]) -> Iterator[tuple[tuple[str, str], Node]]:
        """An `Explain`."""

    @abstractmethod
    def _best_of(self, clauses: Sequence[Clause]) -> Clause:
        """A `BestOf`."""

    def by_keywords(self, depth: int) -> Found:
        found = self._stock_by_keywords(depth)
        if not (depth and (rescored := self._rescoring())):
            return found
        pages = rescored.best(depth, Selection(), lambda: list(found.ranked))
        return replace(found, ranked=self._order.of(pages)[:depth])

    def total(self) -> int:
        return self._total(for_counting(self._weighted(dict.fromkeys(self._pages, 1)), self._pages))

    def further(self, depth: int, among: Selection) -> list[Ranked]:
        if not (rescored := self._rescoring()):
            return self._stock_further(depth, among)
        pages = rescored.best(depth, among, lambda: self._stock_further(depth, among))
        return self._order.of(pages)[:depth]

    def matching(self, depth: int, among: Selection) -> list[Ranked]:
        if not (rescored := self._rescoring()):
            return self._stock_matching(depth, among)
        pages = rescored.best(depth, among, lambda: self._stock_matching(depth, among))
        return by_score(pages)[:depth]

    def names_and_scores(self, depth: int) -> list[tuple[str, float]] | None:
        if self.request.pages_rescored or (scored := self._stock_names(depth)) is None:
            return None
        return sorted(scored, key=itemgetter(1), reverse=True)[:depth]

    @property
    def expansion(self) -> Expansion:
        if self._expansion is None:
            self._language_weights()  # Once for both.
            first = copy(self)
            first.expansion = Expansion()
            self._expansion = expansion_of(first, self._explain)
        return self._expansion

    @expansion.setter
    def expansion(self, expansion: Expansion) -> None:
        self._expansion, self._clauses, self._rescored = expansion, None, None

    def _matches(self) -> list[Clause]:
        """No page matches two. A long query needs several, as servers allow 1,024 clauses."""
        if self._clauses is None:
            self._clauses = self._weighted(self._language_weights())
            if self.request.ranking == BM25:
                self._clauses = [as_one_text(one, self._best_of) for one in self._clauses]
        return self._clauses

    def _weighted(self, languages: Weights) -> list[Clause]:
        scoring = schemes_for(self.request), self.expansion
        return matches(self.query, languages, *self._filtering, *scoring)

    def _language_weights(self) -> dict[str, float]:
        if self._languages is None:
            words = counted_words(self.query, self._pages)
            found = self.pages_by_language(list(words.values()))
            self.pages_with_words = dict(zip(words, map(Counter.total, found), strict=True))
            self._languages = weigh_languages(self._pages, found)
        return self._languages

    def _rescoring(self) -> Rescored | None:
        if self._rescored is None and (depth := self.request.pages_rescored):
            best = self._stock_matching(depth, Selection())
            self._rescored = Rescored(best, self._matches(), self._explain, self.request.bm25)
        return self._rescored
