"""Running queries against an index: the one way for the command, the library and the page."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from indexer.common.errors import QueryError, SetupError
from indexer.document.languages import field_suffix
from indexer.document.vectors import VectorSpace
from indexer.search.base import BaseSearcher, Survey, partly_answered
from indexer.search.elasticsearch.contents import fetch_contents
from indexer.search.elasticsearch.nearest import nearest_requests, read_nearest
from indexer.search.elasticsearch.profile import PROFILE_REQUESTS, Profile
from indexer.search.elasticsearch.remote_index import Exchange, RemoteIndex
from indexer.search.operators import Clause
from indexer.search.query import Query
from indexer.search.ranking.fusion import KEYWORD, MODES, check_mode
from indexer.search.ranking.language_weights import counting_requests, weigh_languages
from indexer.search.ranking.matching import matches, passing
from indexer.search.ranking.order import (
    Answers,
    Facets,
    Ranked,
    bucket_counts,
    copy_requests,
    facet_requests,
    merge_ranked,
    ranking_requests,
    read_facets,
    total,
)
from indexer.search.results import Hit, Results
from indexer.search.showing.hits import fetch_hits
from indexer.search.view import View
from indexer.servers.elasticsearch.security import Security
from indexer.servers.elasticsearch.vectors import EMBEDDING, PACKED, VectorField

if TYPE_CHECKING:
    from indexer.search.solr.searcher import SolrSearcher


class Searcher(BaseSearcher):
    """One connection to an index on Elasticsearch or OpenSearch."""

    def __init__(
        self,
        es: str | Sequence[str] = (),
        index: str = "warcdex",
        security: Security | None = None,
        embedding_model: str | None = None,
    ) -> None:
        super().__init__(index, embedding_model)
        self._index = RemoteIndex(es, index, security)

    def __exit__(self, *_: object) -> None:
        self._index.close()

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
        exchange = Exchange(self._index)
        (answer,) = exchange.answers([{"query": wanted, "size": 1}])
        for hit in answer["hits"]["hits"]:
            hidden = (EMBEDDING, PACKED) if "embedding_model" in hit["_source"] else ()
            return {name: value for name, value in hit["_source"].items() if name not in hidden}
        if exchange.partial:
            raise partly_answered(self._name, "it may well have this page")
        return None

    def _space(self, mode: str) -> VectorSpace | None:
        self._index.check()
        return field.space if (field := self._vectors(mode)) else None

    def _survey(self, mode: str) -> Survey:
        field = self._vectors(mode)
        self._index.check()
        exchange = Exchange(self._index)
        # The server keeps these answers until the index changes.
        profile = Profile.read(exchange.answers(PROFILE_REQUESTS, request_cache=True))
        answering = partial(_Answering, exchange, profile, field)
        space = field.space if field else None
        return Survey(
            profile.languages, profile.has_entities, space, answering, lambda: exchange.partial
        )

    def _vectors(self, mode: str) -> VectorField | None:
        """The index's, if the mode needs them."""
        check_mode(mode)
        if mode == KEYWORD:
            return None
        field = self._index.vectors()
        counted: list[Clause] = [{"exists": {"field": field.type.field}}, {"match_all": {}}]
        counts = [{"query": one, "size": 0, "track_total_hits": True} for one in counted]
        exchange = Exchange(self._index)
        held, pages = (total([one]) for one in exchange.answers(counts, request_cache=True))
        if not exchange.partial:
            self._warn_of_gaps(held, pages, field.space)
        return field


class _Answering:
    def __init__(
        self, exchange: Exchange, profile: Profile, field: VectorField | None, query: Query
    ) -> None:
        self._exchange, self._profile, self._field, self._query = exchange, profile, field, query
        self._pages = _pages_in_reach(query, profile)
        self._clauses: list[Clause] | None = None

    def by_keywords(self, view: View) -> Results:
        answers = self._rank(view.depth, collapse=view.collapse, facets=view.facets)
        ranked = merge_ranked(answers, collapse=view.collapse)
        shown = ranked[view.window]
        copies = self._exchange.answers(
            copy_requests(self._matches(), shown if view.collapse else ())
        )
        hits = self._hits(shown, bucket_counts(copies, "copies"), explain=view.explain)
        return view.results(total(answers), hits, len(ranked), read_facets(answers))

    def matching(self, depth: int) -> list[Ranked]:
        return merge_ranked(self._rank(depth), collapse=False)[:depth]

    def nearest(self, vector: Sequence[float], depth: int) -> list[Ranked]:
        assert self._field
        allowed = passing(self._query, self._pages)
        requests = nearest_requests(self._field.type, vector, allowed, depth)
        return read_nearest(self._exchange.answers(requests), depth)

    def details(
        self, shown: Sequence[Ranked], copies: Counter[str], counted: Sequence[Ranked]
    ) -> tuple[list[Hit], Facets]:
        facets = read_facets(self._exchange.answers(facet_requests(counted)))
        return self._hits(shown, copies, explain=False), facets

    def _hits(self, shown: Sequence[Ranked], copies: Counter[str], *, explain: bool) -> list[Hit]:
        fetch = partial(fetch_contents, self._exchange, self._profile.priors if explain else ())
        return fetch_hits(fetch, self._query, shown, copies, explain=explain)

    def _matches(self) -> list[Clause]:
        # Python 3.11's cached_property would make the searches of all threads wait for this one.
        if self._clauses is None:
            counts = self._exchange.answers(counting_requests(self._query, self._pages))
            self._clauses = matches(self._query, weigh_languages(self._pages, counts))
        return self._clauses

    def _rank(self, depth: int, *, collapse: bool = False, facets: bool = False) -> Answers:
        requests = ranking_requests(
            self._matches(), self._profile, depth, collapse=collapse, facets=facets
        )
        # With the statistics of all index shards, equal pages have equal scores.
        return self._exchange.answers(requests, search_type="dfs_query_then_fetch")


def _pages_in_reach(query: Query, profile: Profile) -> dict[str, int]:
    wanted = query.languages
    suffixes = profile.pages.keys() if wanted is None else set(map(field_suffix, wanted))
    return {suffix: count for suffix, count in profile.pages.items() if suffix in suffixes}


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
        raise SetupError("`es` and `solr` both name a server. Give one of them.")
    if security not in (None, Security()):
        raise SetupError(
            "The credentials of `es` are not for Solr. Put an account into its address."
        )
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
