"""The course of a search, which is the same on every kind of server."""

import logging
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

from indexer.common.errors import QueryError, SetupError
from indexer.common.trec import RUN_DEPTH, Ranking, Topic
from indexer.document.vectors import VectorSpace
from indexer.search.query import Query
from indexer.search.ranking.clauses import CLAUSE_BUDGET, most_terms
from indexer.search.ranking.fusion import FUSION_DEPTH, KEYWORD, SEMANTIC
from indexer.search.ranking.order import Facets, Ranked
from indexer.search.ranking.pool import Pool
from indexer.search.ranking.query_vectors import QueryVectors
from indexer.search.results import Hit, Results
from indexer.search.view import MAX_DEPTH, View, check_paging

logger = logging.getLogger(__name__)


class Answering(Protocol):
    """A server's part in one query."""

    def by_keywords(self, view: View) -> Results: ...

    def matching(self, depth: int) -> list[Ranked]:
        """The best by keywords, copies included."""

    def nearest(self, vector: Sequence[float], depth: int) -> list[Ranked]:
        """With cosines as their scores."""

    def details(
        self, shown: Sequence[Ranked], copies: Counter[str], counted: Sequence[Ranked]
    ) -> tuple[list[Hit], Facets]:
        """The hits that are `shown`, and the facets of the pages that are `counted`."""


@dataclass(frozen=True)
class Survey:
    """What an index holds at the time of a search."""

    languages: frozenset[str]
    has_entities: bool
    space: VectorSpace | None
    """Only if the mode needs vectors."""
    answering: Callable[[Query], Answering]
    partial: Callable[[], bool]
    """Whether part of the index has failed to answer any request since the survey began."""


class BaseSearcher(ABC):
    """Threads may share it. Use it in a `with` block."""

    def __init__(self, name: str, embedding_model: str | None) -> None:
        self._name = name
        self._query_vectors = QueryVectors(embedding_model)
        self._warned_of_gaps = False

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

    def search(
        self,
        query: str,
        *,
        mode: str = KEYWORD,
        lang: str | None = None,
        host: str | None = None,
        entities: Sequence[str] = (),
        size: int = 10,
        page: int = 1,
        min_spam_rank: float | None = None,
        collapse: bool = True,
        explain: bool = False,
        facets: bool = False,
    ) -> Results:
        """One page of hits. A fault of the query or of an option is a `QueryError`."""
        narrowing = (lang, host, min_spam_rank, entities)
        parsed = Query.parse(query).narrowed(*narrowing)
        check_paging(size, page)
        survey = self._survey(mode)
        self._warn_of_filters(parsed, survey)
        if parsed.entities and not survey.has_entities:
            parsed = Query.parse(query, entity_operators=False).narrowed(*narrowing)
        answering = survey.answering(parsed)
        view = View(size, size * page, collapse, explain, facets)
        if pool := self._pool(parsed, answering, mode, survey.space, size):
            results = _from_pool(answering, pool, view)
        else:
            results = answering.by_keywords(view)
        if survey.partial():
            logger.warning("Part of '%s' did not answer, so hits may be missing.", self._name)
        return replace(results, partial=survey.partial())

    def check(
        self,
        *,
        mode: str = KEYWORD,
        lang: str | None = None,
        entities: Sequence[str] = (),
        size: int = 10,
        page: int = 1,
        min_spam_rank: float | None = None,
    ) -> None:
        """Refuse now what every search would refuse: these options, the index, or its model."""
        Query().narrowed(lang, None, min_spam_rank, entities)
        check_paging(size, page)
        if space := self._space(mode):
            self._query_vectors.encode([], space)

    def rank_topics(
        self,
        topics: Sequence[Topic],
        *,
        mode: str = KEYWORD,
        lang: str | None = None,
        entities: Sequence[str] = (),
        size: int = RUN_DEPTH,
        min_spam_rank: float | None = None,
    ) -> Iterator[tuple[Topic, Ranking]]:
        """Each topic's `size` best documents, under their TREC ids or else their UUIDs.

        A ranking from part of the index is an error, as it would be scored like a whole one.
        """
        check_paging(size, 1)
        for topic in topics:
            if most_terms(topic.text) > CLAUSE_BUDGET:
                raise QueryError(f"Topic {topic.id} has over {CLAUSE_BUDGET} words. Shorten it.")
        narrowing = (lang, None, min_spam_rank, entities)
        survey = self._survey(mode)
        self._warn_of_filters(Query().narrowed(*narrowing), survey)
        for topic in topics:
            query = Query.of_topic(topic.text).narrowed(*narrowing)
            answering = survey.answering(query)
            if pool := self._pool(query, answering, mode, survey.space, size):
                ranking: Ranking = _by_trec_id([one for one, _ in pool.ranked(collapse=False)])
            else:
                ranking = _distinct(answering, size)
            if survey.partial():
                raise partly_answered(self._name, f"topic {topic.id} may lack hits")
            yield topic, ranking[:size]

    def _pool(
        self, query: Query, answering: Answering, mode: str, space: VectorSpace | None, size: int
    ) -> Pool | None:
        # Filters alone have no meaning to be near to.
        if space is None or not query.wording:
            return None
        depth = max(size, FUSION_DEPTH)
        (vector,) = self._query_vectors.encode([query.wording], space)
        nearest = answering.nearest(vector, depth)
        return Pool(nearest, None if mode == SEMANTIC else answering.matching(depth))

    def _warn_of_filters(self, query: Query, survey: Survey) -> None:
        if survey.partial():
            return
        for lang in sorted((query.languages or set()) - survey.languages):
            logger.warning("No page in '%s' has the language '%s'.", self._name, lang)
        if query.entities and not survey.has_entities:
            logger.warning(
                "No page in '%s' has entities. To filter by them, index with `enrich=entities`.",
                self._name,
            )

    def _warn_of_gaps(self, with_vectors: int, pages: int, space: VectorSpace) -> None:
        if with_vectors < pages and not self._warned_of_gaps:
            self._warned_of_gaps = True
            logger.warning(
                "Only %s of the %s pages in '%s' have a vector, and the others cannot be found by "
                "meaning. Index them with `enrich=embedding` `embedding_model=%s`.",
                *(f"{with_vectors:,}", f"{pages:,}", self._name, space.model),
            )


def partly_answered(name: str, consequence: str) -> SetupError:
    return SetupError(
        f"Part of '{name}' did not answer, so {consequence}. An index shard is missing, failed or "
        "ran out of time. See the server's health, then try again."
    )


def _from_pool(answering: Answering, pool: Pool, view: View) -> Results:
    ranked, pages = pool.ranked(collapse=view.collapse), pool.pages
    shown = [one for one, _ in ranked[view.window]]
    copies = pool.copies() if view.collapse else Counter()
    hits, facets = answering.details(shown, copies, pages if view.facets else ())
    if view.explain:
        ranks = {(one.uuid, one.score): its for one, its in ranked[view.window]}
        hits = [replace(hit, explanation=ranks[hit.uuid, hit.score]) for hit in hits]
    return view.results(len(pages), hits, len(ranked), facets)


def _distinct(answering: Answering, size: int) -> Ranking:
    """Pages can share a TREC id, so it may take more hits than `size`."""
    depth = size
    while True:
        found = answering.matching(depth)
        scores = _by_trec_id(found)
        if len(scores) >= size or len(found) < depth or depth == MAX_DEPTH:
            return scores[:size]
        depth = min(2 * depth, MAX_DEPTH)


def _by_trec_id(ranked: Sequence[Ranked]) -> list[tuple[str, float]]:
    scores: dict[str, float] = {}
    for one in ranked:
        scores.setdefault(one.trec_id or one.uuid, one.score)
    return list(scores.items())
