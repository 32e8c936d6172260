"""Running queries against a collection on Solr, as `Searcher` does against an index."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Self

from indexer.document.errors import QueryError
from indexer.document.trec import RUN_DEPTH, Ranking, Topic
from indexer.document.vectors import VectorSpace
from indexer.engine.solr.collection import Collection
from indexer.engine.solr.server import SolrServer
from indexer.search.clauses import CLAUSE_BUDGET, most_terms
from indexer.search.fusion import FUSION_DEPTH, KEYWORD, SEMANTIC, check_mode
from indexer.search.pool import Pool
from indexer.search.query import Query
from indexer.search.query_vectors import QueryVectors
from indexer.search.ranking import Ranked
from indexer.search.results import Results
from indexer.search.searching import MAX_DEPTH, _check_paging
from indexer.search.solr import syntax
from indexer.search.solr.hits import fetch_hits
from indexer.search.solr.profile import Profile
from indexer.search.solr.retrieval import FACETS, Retrieval, copy_facets, count

logger = logging.getLogger(__name__)

_MOST_FACET_VALUES = 20


class SolrSearcher:
    """Threads may share it."""

    def __init__(self, url: str, collection: str, embedding_model: str | None = None) -> None:
        self._collection = Collection(SolrServer.at(url), collection)
        self._query_vectors = QueryVectors(embedding_model)
        self._warned_of_gaps = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """The connections belong to the process."""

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
        space = self._vectors(mode)
        profile = self._profile(parsed, space)
        if parsed.entities and not profile.has_entities:
            parsed = Query.parse(query, entity_operators=False).narrowed(*narrowing)
        retrieval = Retrieval(self._collection, profile, parsed)
        end, wanted = size * page, FACETS if facets else {}
        # Filters alone have no meaning to be near to.
        if space is None or not parsed.wording:
            # One hit more tells whether there is a next page.
            ranked = retrieval.matching(min(end + 1, MAX_DEPTH), collapse=collapse)
            shown = ranked[end - size : end]
            total, counts = retrieval.count(wanted | copy_facets(shown if collapse else ()))
            hits = fetch_hits(retrieval, shown, counts.get("copies", Counter()), explain=explain)
        else:
            pool = self._pool(retrieval, mode, space, size)
            ranks = dict(pool.ranked(collapse=collapse))
            ranked, total = list(ranks), len(pool.pages)
            shown = ranked[end - size : end]
            copies = pool.copies() if collapse else Counter()
            hits = fetch_hits(retrieval, shown, copies, explain=False)
            if explain:
                by_uuid = {one.uuid: ranks[one] for one in shown}
                hits = [replace(hit, explanation=by_uuid[hit.uuid]) for hit in hits]
            pooled = [syntax.among("uuid", [one.uuid for one in pool.pages])] if facets else []
            _, counts = count(self._collection, pooled, [], wanted)
        return Results(
            total=total,
            hits=hits,
            languages=_commonest(counts, "languages", None),
            hosts=_commonest(counts, "hosts", _MOST_FACET_VALUES),
            entities=_commonest(counts, "entities", _MOST_FACET_VALUES),
            has_next=0 < size <= MAX_DEPTH - end and len(ranked) > end,
        )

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
        """Refuse now what every search would refuse: these options, the collection or its model."""
        Query().narrowed(lang, None, min_spam_rank, entities)
        _check_paging(size, page)
        if space := self._vectors(mode):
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
        """Each topic's `size` best documents, under their TREC ids or else their UUIDs."""
        _check_paging(size, 1)
        for topic in topics:
            if most_terms(topic.text) > CLAUSE_BUDGET:
                raise QueryError(f"Topic {topic.id} has over {CLAUSE_BUDGET} words. Shorten it.")
        narrowing = (lang, None, min_spam_rank, entities)
        space = self._vectors(mode)
        profile = self._profile(Query().narrowed(*narrowing), space)
        for topic in topics:
            query = Query.of_topic(topic.text).narrowed(*narrowing)
            retrieval = Retrieval(self._collection, profile, query)
            if space is None or not query.wording:
                yield topic, _distinct(retrieval, size)
            else:
                ranked = self._pool(retrieval, mode, space, size).ranked(collapse=False)
                yield topic, _by_trec_id(one for one, _ in ranked)[:size]

    def _vectors(self, mode: str) -> VectorSpace | None:
        """The collection's, if the mode needs them. Refuses one that is missing or foreign."""
        check_mode(mode)
        space = self._collection.existing().vectors
        if mode != KEYWORD and not space:
            raise QueryError(
                f"The collection '{self._collection.name}' has no vectors. Use --mode keyword, "
                "or index its pages again with --enrich embedding."
            )
        return None if mode == KEYWORD else space

    def _profile(self, query: Query, space: VectorSpace | None) -> Profile:
        profile, name = Profile.of(self._collection), self._collection.name
        for lang in sorted((query.languages or set()) - profile.languages.keys()):
            logger.warning("No page in '%s' has the language '%s'.", name, lang)
        if query.entities and not profile.has_entities:
            logger.warning(
                "No page in '%s' has entities. To filter by them, index with --enrich entities.",
                name,
            )
        pages = profile.languages.total()
        if space and profile.with_vectors < pages and not self._warned_of_gaps:
            self._warned_of_gaps = True
            logger.warning(
                "Only %s of the %s pages in '%s' have a vector, and the others cannot be found by "
                "meaning. Index them with --enrich embedding --embedding-model %s.",
                *(f"{profile.with_vectors:,}", f"{pages:,}", name, space.model),
            )
        return profile

    def _pool(self, retrieval: Retrieval, mode: str, space: VectorSpace, size: int) -> Pool:
        depth = max(size, FUSION_DEPTH)
        (vector,) = self._query_vectors.encode([retrieval.query.wording], space)
        nearest = retrieval.nearest(vector, depth)
        return Pool(nearest, None if mode == SEMANTIC else retrieval.matching(depth))


def _distinct(retrieval: Retrieval, size: int) -> Ranking:
    """Pages can share a TREC id, so it may take more hits than `size`."""
    depth = size
    while True:
        found = retrieval.matching(depth)
        scores = _by_trec_id(found)
        if len(scores) >= size or len(found) < depth or depth == MAX_DEPTH:
            return scores[:size]
        depth = min(2 * depth, MAX_DEPTH)


def _by_trec_id(ranked: Iterable[Ranked]) -> list[tuple[str, float]]:
    scores: dict[str, float] = {}
    for one in ranked:
        scores.setdefault(one.trec_id or one.uuid, one.score)
    return list(scores.items())


def _commonest(
    counts: Mapping[str, Counter[str]], name: str, most: int | None
) -> list[tuple[str, int]]:
    return sorted(counts.get(name, Counter()).items(), key=lambda one: (-one[1], one[0]))[:most]
