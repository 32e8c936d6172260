"""One query's requests to Elasticsearch or OpenSearch."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from indexer.search.elasticsearch.contents import content_of, content_request, these_pages
from indexer.search.elasticsearch.entity_names import NAME_FIELD
from indexer.search.elasticsearch.exchange import Answers, Exchange, buckets, hits_in
from indexer.search.elasticsearch.filters import filter_clauses
from indexer.search.elasticsearch.nearest import nearest_request
from indexer.search.elasticsearch.priors import with_priors
from indexer.search.elasticsearch.profile import BY_LANGUAGE
from indexer.search.query import Query
from indexer.search.ranking.clauses import Clause
from indexer.search.ranking.language_weights import counted_words, weigh_languages
from indexer.search.ranking.matching import matches, passing
from indexer.search.ranking.order import Ranked, by_cosine, hashes_of, in_order
from indexer.search.ranking.profile import Profile
from indexer.search.request import SearchRequest
from indexer.search.retrieval import VALUES_ASKED, Contents, Facets, Found, Wanted
from indexer.servers.elasticsearch.vectors import VectorField

_HASH = "content_hash"
_HASHED = {"exists": {"field": _HASH}}
_FACETS = {
    "languages": BY_LANGUAGE,
    "hosts": {"terms": {"field": "warc_target_hostname.raw", "size": VALUES_ASKED}},
    "entities": {"terms": {"field": NAME_FIELD, "size": VALUES_ASKED}},
}
RANKED_FIELDS: Mapping[str, Any] = {
    # Equal scores need an order too, or a hit could be on two pages of results.
    "sort": ["_score", "warc_target_uri", "uuid"],
    "stored_fields": "_none_",
    "docvalue_fields": ["lang", _HASH, "warc_trec_id", "_index"],
}


class ElasticsearchRetrieval:
    def __init__(
        self,
        exchange: Exchange,
        profile: Profile,
        vectors: VectorField | None,
        query: Query,
        request: SearchRequest,
    ) -> None:
        self.query, self.request = query, request
        self._exchange, self._profile, self._vectors = exchange, profile, vectors
        self._pages = profile.pages_in_reach(query)
        self._filters = filter_clauses(query)
        self._clauses: list[Clause] | None = None

    def by_keywords(self, depth: int) -> Found:
        collapse = self.request.collapse
        answers = self._rank(depth, collapse=collapse, facets=self.request.facets)
        ranked = in_order(_ranked(answers), collapse=collapse)
        copies = self._copies(ranked[self.request.window] if collapse else ())
        total = sum(answer["hits"]["total"]["value"] for answer in answers)
        return Found(total, ranked, copies, _facets(answers))

    def matching(self, depth: int) -> list[Ranked]:
        return in_order(_ranked(self._rank(depth)))[:depth]

    def nearest(self, vector: Sequence[float], depth: int) -> list[Ranked]:
        assert self._vectors
        requests = [
            {**nearest_request(self._vectors.type, vector, allowed, depth), **RANKED_FIELDS}
            for allowed in passing(self.query, self._pages, self._filters)
        ]
        return by_cosine(_ranked(self._exchange.answers(requests)), depth)

    def facets(self, pages: Sequence[Ranked]) -> Facets:
        return _facets(self._count([these_pages(pages)], _FACETS))

    def contents(self, asked: Sequence[Wanted]) -> Contents:
        priors = self._profile.priors if self.request.explain else ()
        answers = self._exchange.answers([content_request(wanted, priors) for wanted in asked])
        return {(hit["_index"], hit["_id"]): content_of(hit) for hit in hits_in(answers)}

    def _matches(self) -> list[Clause]:
        # Python 3.11's cached_property would make the searches of all threads wait for this one.
        if self._clauses is None:
            # A request for each word, so that the server's cache has the common ones.
            answers = self._count(counted_words(self.query, self._pages), {"lang": BY_LANGUAGE})
            weights = weigh_languages(self._pages, [buckets([one], "lang") for one in answers])
            self._clauses = matches(self.query, weights, self._filters)
        return self._clauses

    def _rank(self, depth: int, *, collapse: bool = False, facets: bool = False) -> Answers:
        def request(match: Clause, **more: Any) -> dict[str, Any]:
            return {
                "query": with_priors(match, self._profile.priors),
                "size": depth,
                "track_total_hits": True,
                **RANKED_FIELDS,
                "aggs": _FACETS if facets else {},
                **more,
            }

        each = self._matches()
        if collapse:
            hashed = ({"bool": {"must": one, "filter": _HASHED}} for one in each)
            requests = [request(one, collapse={"field": _HASH}) for one in hashed]
            if self._profile.has_unhashed:  # The server would take them all for copies of one page.
                requests += [request({"bool": {"must": one, "must_not": _HASHED}}) for one in each]
        else:
            requests = list(map(request, each))
        # With the statistics of all index shards, equal pages have equal scores.
        return self._exchange.answers(requests, search_type="dfs_query_then_fetch")

    def _copies(self, shown: Sequence[Ranked]) -> Counter[str]:
        if not (hashes := hashes_of(shown)):
            return Counter()
        each = [{"bool": {"filter": [one, {"terms": {_HASH: hashes}}]}} for one in self._matches()]
        counting = {"copies": {"terms": {"field": _HASH, "size": len(hashes)}}}
        return buckets(self._count(each, counting), "copies")

    def _count(self, queries: Sequence[Clause], counts: Mapping[str, Any]) -> Answers:
        return self._exchange.answers(
            [{"query": one, "size": 0, "aggs": counts} for one in queries]
        )


def _ranked(answers: Answers) -> Iterator[Ranked]:
    for hit in hits_in(answers):
        score, url, uuid = hit["sort"]
        fields = {name: values[0] for name, values in hit["fields"].items() if values}
        yield Ranked(
            score,
            url or "",
            uuid,
            fields["_index"],
            fields.get("lang", ""),
            fields.get(_HASH),
            fields.get("warc_trec_id"),
        )


def _facets(answers: Answers) -> Facets:
    return {name: buckets(answers, name) for name in _FACETS}
