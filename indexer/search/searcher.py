"""The course of a search, which is the same on every kind of server."""

import logging
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Self

from indexer.common.errors import QueryError, SetupError
from indexer.common.trec import Ranking, Topic
from indexer.document.vectors import VectorSpace
from indexer.search.query import Query
from indexer.search.ranking.clauses import CLAUSE_BUDGET, most_terms
from indexer.search.ranking.collapsing import FIRST_BATCH, Collapsing
from indexer.search.ranking.fusion import FUSION_DEPTH, Candidates, with_enough_hits
from indexer.search.ranking.order import Order, Ranked
from indexer.search.ranking.profile import Profile
from indexer.search.ranking.query_vectors import QueryVectors
from indexer.search.ranking.selection import Selection
from indexer.search.report import Inventory, Report, report_on
from indexer.search.request import KEYWORD, MODES, RELEVANCE, SEMANTIC, SearchRequest
from indexer.search.results import Results, ranking_of
from indexer.search.retrieval import Found, Retrieval
from indexer.search.showing.hits import fetch_hits

MAX_DEPTH = 10_000
"""How far down a ranking servers go."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Survey:
    """What an index holds at the time of a search, and the way to ask it for more."""

    profile: Profile
    space: VectorSpace | None
    """Only if the mode needs vectors."""
    retrieval: Callable[[Query, SearchRequest], Retrieval]
    partial: Callable[[], bool]
    """Whether part of the index has failed to answer any request since the survey began."""


class Searcher(ABC):
    """Threads may share it. Use it in a `with` block."""

    def __init__(self, name: str, embedding_model: str | None) -> None:
        self._name = name
        self._query_vectors = QueryVectors(embedding_model)
        self._warned_of_vectors = False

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
        typed = Query.parse(request.query)
        query = typed.narrowed(request)
        _check_depth(request)
        survey = self._survey(request.mode)
        self._warn_of_gaps(query, survey)
        if query.entities and not survey.profile.has_entities:
            typed = Query.parse(request.query, entity_operators=False)
        retrieval, end = survey.retrieval(typed.narrowed(request), request), request.window.stop
        # One hit more tells whether there is a next page.
        found = self._find(retrieval, survey, depth=min(end + 1, MAX_DEPTH) if end else 0)
        hits = fetch_hits(retrieval, found)

        def counted(wider: SearchRequest) -> Found:
            """Without one of the filters, so that its other values stay on offer."""
            if wider == request or not request.facets:
                return found
            return self._find(survey.retrieval(typed.narrowed(wider), wider), survey, depth=0)

        languages = counted(replace(request, lang=None)).commonest("languages")
        years = counted(replace(request, year=None)).facets.get("years", Counter())
        if survey.partial():
            logger.warning("Part of '%s' did not answer, so hits may be missing.", self._name)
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
        )

    def check(self, request: SearchRequest) -> None:
        """Refuse now what would fail with any query: these options, the index, or its model."""
        Query().narrowed(request)
        _check_depth(request)
        if space := self._space(request.mode):
            self._query_vectors.encode([], space)

    def rank_topics(
        self, topics: Sequence[Topic], request: SearchRequest
    ) -> Iterator[tuple[Topic, Ranking]]:
        """Each topic's best documents, under their TREC ids or else their UUIDs.

        A ranking from part of the index is an error, as it would be scored like a whole one.
        """
        request = request.for_topics()
        _check_depth(request)
        if request.sort != RELEVANCE:
            raise QueryError("A run is ordered by its scores. Leave out `sort`.")
        for topic in topics:
            if most_terms(topic.text) > CLAUSE_BUDGET:
                raise QueryError(f"Topic {topic.id} has over {CLAUSE_BUDGET} words. Shorten it.")
        survey = self._survey(request.mode)
        self._warn_of_gaps(Query().narrowed(request), survey)
        for topic in topics:
            retrieval = survey.retrieval(Query.of_topic(topic.text).narrowed(request), request)
            if candidates := self._candidates(retrieval, survey.space, collapse=False):
                ranking = _by_trec_id(list(candidates.ranked(Order(RELEVANCE), collapse=False)))
            else:
                ranking = _distinct(retrieval, request.page_size)
            if survey.partial():
                raise partly_answered(self._name, f"topic {topic.id} may lack hits")
            yield topic, ranking[request.window]

    def _find(self, retrieval: Retrieval, survey: Survey, depth: int) -> Found:
        request, order = retrieval.request, Order(retrieval.request.sort)
        if candidates := self._candidates(retrieval, survey.space, request.collapse):
            ranks, pages = candidates.ranked(order, collapse=request.collapse), candidates.pages
            facets = retrieval.facets(pages) if request.facets and pages else {}
            return Found(len(pages), list(ranks), facets, ranks, pages)
        if not (request.collapse and depth):
            return retrieval.by_keywords(depth)
        found = retrieval.by_keywords(FIRST_BATCH)
        hits = Collapsing(retrieval.further, order).hits(found.ranked)
        return replace(found, ranked=list(islice(hits, depth)))

    def _candidates(
        self, retrieval: Retrieval, space: VectorSpace | None, collapse: bool
    ) -> Candidates | None:
        query, request = retrieval.query, retrieval.request
        # Filters alone have no meaning to be near to.
        if space is None or not query.wording:
            return None
        depth = max(request.page_size, FUSION_DEPTH)
        (vector,) = self._query_vectors.encode([query.wording], space)

        def top(best: Callable[[Selection], list[Ranked]]) -> list[Ranked]:
            return with_enough_hits(best, depth) if collapse else best(Selection())

        nearest = top(partial(retrieval.nearest, vector, depth))
        if request.mode == SEMANTIC:
            return Candidates(nearest)
        return Candidates(nearest, top(partial(retrieval.matching, depth)))

    def _warn_of_gaps(self, query: Query, survey: Survey) -> None:
        if survey.partial():
            return
        for lang in sorted((query.languages or set()) - survey.profile.languages.keys()):
            logger.warning("No page in '%s' has the language '%s'.", self._name, lang)
        if query.entities and not survey.profile.has_entities:
            logger.warning(
                "No page in '%s' has entities. To filter by them, index with `enrich=entities`.",
                self._name,
            )
        if query.collections and not survey.profile.has_collections:
            logger.warning(
                "No page in '%s' is in a collection. To put them in one, index with `collection`.",
                self._name,
            )
        held, pages = survey.profile.with_vectors, survey.profile.languages.total()
        if survey.space and held < pages and not self._warned_of_vectors:
            self._warned_of_vectors = True
            logger.warning(
                "Only %s of the %s pages in '%s' have a vector, and the others cannot be found by "
                "meaning. Index them with `enrich=embedding` `embedding_model=%s`.",
                *(f"{held:,}", f"{pages:,}", self._name, survey.space.model),
            )


def partly_answered(name: str, consequence: str) -> SetupError:
    return SetupError(
        f"Part of '{name}' did not answer, so {consequence}. An index shard is missing, failed or "
        "ran out of time. See the server's health, then try again."
    )


def without_vectors(kind: str, name: str) -> QueryError:
    return QueryError(
        f"The {kind} '{name}' has no vectors. Use `mode=keyword`, "
        "or index its pages again with `enrich=embedding`."
    )


def _check_depth(request: SearchRequest) -> None:
    if request.page_size > MAX_DEPTH:
        raise QueryError(f"`size` must be between 0 and {MAX_DEPTH}.")
    if request.window.stop > MAX_DEPTH:
        raise QueryError(
            f"Only the first {MAX_DEPTH:,} hits can be shown. Lower `page`, or narrow the query."
        )


def _distinct(retrieval: Retrieval, size: int) -> Ranking:
    """Pages can share a TREC id, so it may take more hits than `size`."""
    depth = size
    while True:
        found = retrieval.matching(depth, Selection())
        scores = _by_trec_id(found)
        if len(scores) >= size or len(found) < depth or depth == MAX_DEPTH:
            return scores
        depth = min(2 * depth, MAX_DEPTH)


def _by_trec_id(ranked: Sequence[Ranked]) -> Ranking:
    return ranking_of((one.trec_id or one.uuid, one.score) for one in ranked)
