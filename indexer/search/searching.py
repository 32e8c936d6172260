"""Running queries against an index: the one way for the command, the library and the page."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from indexer.document.errors import QueryError, SetupError
from indexer.document.languages import field_suffix
from indexer.document.trec import RUN_DEPTH, Ranking, Topic
from indexer.engine.security import Security
from indexer.engine.vectors import EMBEDDING, PACKED, VectorField
from indexer.search.clauses import CLAUSE_BUDGET, most_terms
from indexer.search.fusion import FUSION_DEPTH, KEYWORD, MODES, SEMANTIC, check_mode
from indexer.search.hits import hit_requests, read_hits
from indexer.search.language_weights import counting_requests, weigh_languages
from indexer.search.matching import matches, passing
from indexer.search.nearest import nearest_requests, read_nearest
from indexer.search.operators import Clause
from indexer.search.pool import Pool
from indexer.search.profile import PROFILE_REQUESTS, Profile
from indexer.search.query import Query
from indexer.search.query_vectors import QueryVectors
from indexer.search.ranking import (
    Answers,
    Ranked,
    bucket_counts,
    copy_requests,
    facet,
    facet_requests,
    merge_ranked,
    ranking_requests,
    total,
)
from indexer.search.remote_index import RemoteIndex
from indexer.search.results import Hit, Results

if TYPE_CHECKING:
    from indexer.search.solr.searcher import SolrSearcher

logger = logging.getLogger(__name__)

MAX_DEPTH = 10_000
"""How far down a ranking servers go."""


@dataclass(frozen=True)
class _View:
    """Which hits are wanted, and with what."""

    size: int
    end: int
    collapse: bool
    explain: bool
    facets: bool

    @property
    def window(self) -> slice:
        return slice(self.end - self.size, self.end)

    def results(self, pages: int, hits: list[Hit], ranked: int, counts: Answers) -> Results:
        return Results(
            total=pages,
            hits=hits,
            languages=facet(counts, "languages"),
            hosts=facet(counts, "hosts"),
            entities=facet(counts, "entities"),
            has_next=0 < self.size <= MAX_DEPTH - self.end and ranked > self.end,
        )


class Searcher:
    """One connection to an index, which threads may share. Use it in a `with` block."""

    def __init__(
        self,
        es: str | Sequence[str] = (),
        index: str = "warcdex",
        security: Security | None = None,
        embedding_model: str | None = None,
    ) -> None:
        self._index = RemoteIndex(es, index, security)
        self._query_vectors = QueryVectors(embedding_model)
        self._warned_of_gaps = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._index.close()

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
        _check_paging(size, page)
        field = self._vectors(mode)
        profile = self._profile(parsed)
        if parsed.entities and not profile.has_entities:
            parsed = Query.parse(query, entity_operators=False).narrowed(*narrowing)
        view = _View(size, size * page, collapse, explain, facets)
        # Filters alone have no meaning to be near to.
        if field is None or not parsed.wording:
            return self._by_keywords(parsed, profile, view)
        (vector,) = self._query_vectors.encode([parsed.wording], field.space)
        pool = self._pool(parsed, profile, mode, field, vector, size)
        return self._from_pool(parsed, pool, view)

    def _by_keywords(self, query: Query, profile: Profile, view: _View) -> Results:
        matching = self._matches(query, profile)
        # One hit more tells whether there is a next page.
        depth = min(view.end + 1, MAX_DEPTH)
        answers = self._rank(matching, profile, depth, collapse=view.collapse, facets=view.facets)
        ranked = merge_ranked(answers, collapse=view.collapse)
        shown = ranked[view.window]
        requests = hit_requests(query, shown, profile.priors if view.explain else ())
        requests += copy_requests(matching, shown if view.collapse else ())
        details = self._index.answers(requests)
        hits = read_hits(shown, details, bucket_counts(details, "copies"), explain=view.explain)
        return view.results(total(answers), hits, len(ranked), answers)

    def _from_pool(self, query: Query, pool: Pool, view: _View) -> Results:
        ranked, pages = pool.ranked(collapse=view.collapse), pool.pages
        shown = [one for one, _ in ranked[view.window]]
        requests = hit_requests(query, shown, ()) + facet_requests(pages if view.facets else ())
        details = self._index.answers(requests)
        copies = pool.copies() if view.collapse else Counter()
        hits = read_hits(shown, details, copies, explain=False)
        if view.explain:
            ranks = {(one.uuid, one.score): its for one, its in ranked[view.window]}
            hits = [replace(hit, explanation=ranks[hit.uuid, hit.score]) for hit in hits]
        return view.results(len(pages), hits, len(ranked), details)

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
        _check_paging(size, page)
        self._index.check()
        if field := self._vectors(mode):
            self._query_vectors.encode([], field.space)

    def modes(self) -> Sequence[str]:
        """Those that the index allows."""
        try:
            self._index.vectors()
        except QueryError:
            return (KEYWORD,)
        return MODES

    def document(self, uuid: str) -> dict[str, Any] | None:
        """The stored fields of the page with this id, without its vector."""
        wanted = {"term": {"uuid": uuid.encode(errors="replace").decode()}}
        self._index.check()
        (answer,) = self._index.answers([{"query": wanted, "size": 1}])
        for hit in answer["hits"]["hits"]:
            hidden = (EMBEDDING, PACKED) if "embedding_model" in hit["_source"] else ()
            return {name: value for name, value in hit["_source"].items() if name not in hidden}
        return None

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
        """Each topic's `size` best documents, under their TREC ids or else their UUIDs."""
        _check_paging(size, 1)
        for topic in topics:
            if most_terms(topic.text) > CLAUSE_BUDGET:
                raise QueryError(f"Topic {topic.id} has over {CLAUSE_BUDGET} words. Shorten it.")
        narrowing = (lang, None, min_spam_rank, entities)
        field = self._vectors(mode)
        profile = self._profile(Query().narrowed(*narrowing))
        for topic in topics:
            query = Query.of_topic(topic.text).narrowed(*narrowing)
            if field is None or not query.wording:
                yield topic, self._distinct(self._matches(query, profile), profile, size)
                continue
            (vector,) = self._query_vectors.encode([query.wording], field.space)
            ranked = self._pool(query, profile, mode, field, vector, size).ranked(collapse=False)
            yield topic, _by_trec_id(one for one, _ in ranked)[:size]

    def _vectors(self, mode: str) -> VectorField | None:
        """The index's, if the mode needs them."""
        check_mode(mode)
        if mode == KEYWORD:
            return None
        field = self._index.vectors()
        counted: list[Clause] = [{"exists": {"field": field.type.field}}, {"match_all": {}}]
        counts = [{"query": one, "size": 0, "track_total_hits": True} for one in counted]
        held, pages = (total([one]) for one in self._index.answers(counts, request_cache=True))
        if held < pages and not self._warned_of_gaps:
            self._warned_of_gaps = True
            logger.warning(
                "Only %s of the %s pages in '%s' have a vector, and the others cannot be found by "
                "meaning. Index them with --enrich embedding --embedding-model %s.",
                f"{held:,}",
                f"{pages:,}",
                self._index.name,
                field.space.model,
            )
        return field

    def _pool(
        self,
        query: Query,
        profile: Profile,
        mode: str,
        field: VectorField,
        vector: Sequence[float],
        size: int,
    ) -> Pool:
        depth = max(size, FUSION_DEPTH)
        allowed = passing(query, _pages_in_reach(query, profile))
        answers = self._index.answers(nearest_requests(field.type, vector, allowed, depth))
        nearest = read_nearest(answers, depth)
        if mode == SEMANTIC:
            return Pool(nearest)
        answers = self._rank(self._matches(query, profile), profile, depth)
        return Pool(nearest, merge_ranked(answers, collapse=False)[:depth])

    def _distinct(self, matching: Sequence[Clause], profile: Profile, size: int) -> Ranking:
        """Pages can share a TREC id, so it may take more hits than `size`."""
        depth = size
        while True:
            answers = self._rank(matching, profile, depth)
            scores = _by_trec_id(merge_ranked(answers, collapse=False)[:depth])
            if len(scores) >= size or depth >= min(total(answers), MAX_DEPTH):
                return scores[:size]
            depth = min(2 * depth, MAX_DEPTH)

    def _profile(self, query: Query) -> Profile:
        self._index.check()
        # The server keeps these answers until the index changes.
        profile = Profile.read(self._index.answers(PROFILE_REQUESTS, request_cache=True))
        for lang in sorted((query.languages or set()) - profile.languages):
            logger.warning("No page in '%s' has the language '%s'.", self._index.name, lang)
        if query.entities and not profile.has_entities:
            logger.warning(
                "No page in '%s' has entities. To filter by them, index with --enrich entities.",
                self._index.name,
            )
        return profile

    def _matches(self, query: Query, profile: Profile) -> list[Clause]:
        pages = _pages_in_reach(query, profile)
        counts = self._index.answers(counting_requests(query, pages))
        return matches(query, weigh_languages(pages, counts))

    def _rank(
        self,
        matching: Sequence[Clause],
        profile: Profile,
        depth: int,
        *,
        collapse: bool = False,
        facets: bool = False,
    ) -> Answers:
        requests = ranking_requests(matching, profile, depth, collapse=collapse, facets=facets)
        # With the statistics of all index shards, equal pages have equal scores.
        return self._index.answers(requests, search_type="dfs_query_then_fetch")


def _pages_in_reach(query: Query, profile: Profile) -> dict[str, int]:
    wanted = query.languages
    suffixes = profile.pages.keys() if wanted is None else set(map(field_suffix, wanted))
    return {suffix: count for suffix, count in profile.pages.items() if suffix in suffixes}


def _by_trec_id(ranked: Iterable[Ranked]) -> list[tuple[str, float]]:
    scores: dict[str, float] = {}
    for one in ranked:
        scores.setdefault(one.trec_id or one.uuid, one.score)
    return list(scores.items())


def _check_paging(size: int, page: int) -> None:
    if not 0 <= size <= MAX_DEPTH:
        raise QueryError(f"--size must be between 0 and {MAX_DEPTH}.")
    if page < 1:
        raise QueryError("--page must be 1 or more.")
    if size * page > MAX_DEPTH:
        raise QueryError(
            f"Only the first {MAX_DEPTH:,} hits can be shown. Lower --page, or narrow the query."
        )


def open_searcher(
    es: str | Sequence[str],
    solr: str | None,
    index: str,
    security: Security | None,
    embedding_model: str | None,
) -> "Searcher | SolrSearcher":
    if solr is None:
        return Searcher(es, index, security, embedding_model)
    if es:
        raise SetupError("--es and --solr both name a server. Give one of them.")
    if security not in (None, Security()):
        raise SetupError("The --es-… options are not for Solr. Put an account into its address.")
    from indexer.search.solr.searcher import SolrSearcher

    return SolrSearcher(solr, index, embedding_model)


def search_index(
    query: str,
    *,
    es: str | Sequence[str] = (),
    solr: str | None = None,
    index: str = "warcdex",
    security: Security | None = None,
    mode: str = KEYWORD,
    embedding_model: str | None = None,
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
    """One page of the best hits for a query, over a connection of its own."""
    with open_searcher(es, solr, index, security, embedding_model) as searcher:
        return searcher.search(
            query,
            mode=mode,
            lang=lang,
            host=host,
            entities=entities,
            size=size,
            page=page,
            min_spam_rank=min_spam_rank,
            collapse=collapse,
            explain=explain,
            facets=facets,
        )
