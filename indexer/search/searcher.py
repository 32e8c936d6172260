"""The course of a search, which is the same on every kind of server."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

from indexer.common.errors import QueryError
from indexer.common.trec import Ranking, Topic
from indexer.document.vectors import VectorSpace
from indexer.search.finding import MAX_DEPTH, Finder, check_depth
from indexer.search.notices import (
    NOT_AT_ADDRESS,
    gaps,
    is_widened,
    lacking_words,
    unknown_collections,
)
from indexer.search.queries.filters import InCollection
from indexer.search.queries.options import check_not_empty
from indexer.search.queries.query import Query
from indexer.search.ranking.expansion import Expansion
from indexer.search.ranking.matching import needs_all_words
from indexer.search.report import Inventory, Report, report_on
from indexer.search.request import KEYWORD, MODES, SEMANTIC, SearchRequest
from indexer.search.results import Results
from indexer.search.retrieval import Found, Retrieval
from indexer.search.showing.hits import fetch_hits
from indexer.search.suggestions.on_servers import suggest_on_server
from indexer.search.survey import Survey
from indexer.search.topics import rank_topics


class Searcher(ABC):
    """Threads may share it. Use it in a `with` block."""

    def __init__(self, name: str, embedding_model: str | None) -> None:
        self._name = name
        self._finder = Finder(embedding_model)

    def __enter__(self) -> Self:
        return self

    @abstractmethod
    def __exit__(self, *_: object) -> None: ...

    @abstractmethod
    def _space(self, mode: str) -> VectorSpace | None:
        """The index's, if the mode needs one. Refuses an index that is missing or foreign."""

    @abstractmethod
    def _survey(self, mode: str) -> Survey:
        """Refuses what `_space` does."""

    @abstractmethod
    def _inventory(self) -> Inventory:
        """Refuses an index that is missing or foreign."""

    def modes(self) -> Sequence[str]:
        """Those that the index allows."""
        try:
            self._space(SEMANTIC)
        except QueryError:
            return (KEYWORD,)
        return MODES

    def report(self, top: int) -> Report:
        """What the index holds, with so many of the commonest values in each table."""
        return report_on(self._inventory(), top)

    def search(self, request: SearchRequest) -> Results:
        """One page of hits. A fault of the query or of an option is a `QueryError`."""
        check_not_empty(request)
        typed = Query.parse(request.query)
        query = typed.narrowed(request)
        check_depth(request)
        survey = self._survey(request.mode)
        notices = [*typed.notices, *gaps(query, survey)]
        if query.entities and not survey.profile.has_entities:
            typed = Query.parse(request.query, entity_operators=False)
        is_held = bool(typed.pasted) and _has_own_page(typed.narrowed(request), survey)
        if is_held and request.rerank is None:
            # Even a bare name is then an address. The reranker itself keeps that page first.
            typed = replace(typed, wording="")
        retrieval, end = survey.retrieval(typed.narrowed(request), request), request.window.stop
        if is_address := bool(typed.pasted and not typed.wording):
            retrieval.expansion = Expansion()
        # One hit more tells whether there is a next page.
        found = self._finder.find(retrieval, survey, depth=min(end + 1, MAX_DEPTH) if end else 0)
        hits = fetch_hits(retrieval, found)
        if not survey.partial():
            notices += self._unknown_collections(query, survey, found)
            if is_address:
                notices += [NOT_AT_ADDRESS] * bool(found.total and typed.words and not is_held)
            elif found.candidates is None and found.total and is_widened(retrieval):
                notices += _lacking_words(retrieval, survey, found.total)

        def counted(wider: SearchRequest) -> Found:
            """Without one of the filters, so that its other values stay on offer."""
            if wider == request or not request.facets:
                return found
            other = survey.retrieval(typed.narrowed(wider), wider)
            other.expansion = retrieval.expansion
            return self._finder.find(other, survey, depth=0)

        languages = counted(replace(request, lang=None)).commonest("languages")
        years = counted(replace(request, year=None)).facets.get("years", Counter())
        suggestion = suggest_on_server(retrieval, survey, found)
        return Results(
            total=found.total,
            hits=hits,
            has_next=0 < request.page_size <= MAX_DEPTH - end and len(found.ranked) > end,
            languages=languages,
            hosts=found.commonest("hosts"),
            entities=found.commonest("entities"),
            partial=survey.partial(),
            years=sorted((int(year), pages) for year, pages in years.items()),
            types=found.commonest("types"),
            collections=found.commonest("collections"),
            notices=notices,
            added_terms=retrieval.expansion.words,
            suggestion=suggestion,
        )

    def check(self, request: SearchRequest) -> None:
        """Refuse now what would fail with any query: these options, the index, or its model."""
        Query().narrowed(request)
        check_depth(request)
        self._finder.prepare(request, self._space(request.mode))

    def rank_topics(
        self, topics: Sequence[Topic], request: SearchRequest
    ) -> Iterator[tuple[Topic, Ranking]]:
        return rank_topics(topics, request, self._finder, self._survey)

    def _unknown_collections(self, query: Query, survey: Survey, found: Found) -> Iterator[str]:
        # Listing them takes a pass over the index, and a hit proves the one that it must be in.
        required = query.filters if found.total else ()
        doubted = [one for one in query.collections if (InCollection(one),) not in required]
        if doubted and survey.profile.has_collections:
            yield from unknown_collections(doubted, dict(self._inventory().values("collection")))


def _has_own_page(query: Query, survey: Survey) -> bool:
    there = Query(filters=(*query.filters, query.pasted), excluded_filters=query.excluded_filters)
    return survey.retrieval(there, SearchRequest()).total() > 0


def _lacking_words(retrieval: Retrieval, survey: Survey, total: int) -> Iterator[str]:
    """By a plain count, whatever else the request asks for."""
    query, request = retrieval.query, retrieval.request
    plain = SearchRequest(ranking=request.ranking, weights=request.weights)
    with_all = survey.retrieval(replace(query, all_words=True), plain).total()
    return lacking_words(total, with_all, by_feedback=needs_all_words(query))
