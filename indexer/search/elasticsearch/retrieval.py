"""One query's requests to Elasticsearch or OpenSearch."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from indexer.search.elasticsearch.contents import content_of, content_request, these_pages
from indexer.search.elasticsearch.dates import YEARS, years_in
from indexer.search.elasticsearch.entity_names import NAME_FIELD
from indexer.search.elasticsearch.exchange import Answers, Exchange, Request, buckets, hits_in
from indexer.search.elasticsearch.filters import filter_clauses
from indexer.search.elasticsearch.nearest import nearest_request
from indexer.search.elasticsearch.priors import with_priors
from indexer.search.elasticsearch.profile import BY_LANGUAGE
from indexer.search.query import Query
from indexer.search.ranking.clauses import Clause
from indexer.search.ranking.language_weights import counted_words, weigh_languages
from indexer.search.ranking.matching import matches, passing
from indexer.search.ranking.order import Ranked, by_cosine, copy_keys, in_order
from indexer.search.ranking.profile import Profile
from indexer.search.request import SearchRequest
from indexer.search.retrieval import VALUES_ASKED, Contents, Facets, Found, Wanted
from indexer.search.searcher import MAX_DEPTH
from indexer.servers.elasticsearch.vectors import VectorField

_HASH, _GROUP = "content_hash", "duplicate_group"
_HASHED, _GROUPED = ({"exists": {"field": name}} for name in (_HASH, _GROUP))
_SPARE_HITS = 4
"""So many times the hits wanted mostly hold enough groups."""
_FACETS = {
    "languages": BY_LANGUAGE,
    "hosts": {"terms": {"field": "warc_target_hostname.raw", "size": VALUES_ASKED}},
    "entities": {"terms": {"field": NAME_FIELD, "size": VALUES_ASKED}},
    "types": {"terms": {"field": "content_type", "size": VALUES_ASKED}},
    "collections": {"terms": {"field": "collection", "size": VALUES_ASKED}},
    **YEARS,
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
        self._in_group: list[Clause] = [_GROUPED] if profile.has_groups else []
        names = [*RANKED_FIELDS["docvalue_fields"], *[_GROUP] * profile.has_groups]
        self._fields = {**RANKED_FIELDS, "docvalue_fields": names}

    def by_keywords(self, depth: int) -> Found:
        collapse, facets = self.request.collapse, _FACETS if self.request.facets else {}
        if collapse:
            answers, found = self._collapsed(depth, aggs=facets)
        else:
            answers = self._rank(self._matches(), depth, aggs=facets)
            found = list(_ranked(answers))
        ranked = in_order(found, collapse=collapse)
        copies = self._copies(ranked[self.request.window] if collapse else ())
        total = sum(answer["hits"]["total"]["value"] for answer in answers)
        return Found(total, ranked, copies, _facets(answers))

    def matching(self, depth: int) -> list[Ranked]:
        return in_order(_ranked(self._rank(self._matches(), depth)))[:depth]

    def nearest(self, vector: Sequence[float], depth: int) -> list[Ranked]:
        assert self._vectors
        requests = [
            {**nearest_request(self._vectors.type, vector, allowed, depth), **self._fields}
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

    def _rank(self, matches: Sequence[Clause], depth: int, **more: Any) -> Answers:
        return self._answers([self._request(one, depth, **more) for one in matches])

    def _request(self, match: Clause, depth: int, **more: Any) -> Request:
        query = with_priors(match, self._profile.priors)
        return {"query": query, "size": depth, "track_total_hits": True, **self._fields, **more}

    def _answers(self, requests: Sequence[Request]) -> Answers:
        # With the statistics of all index shards, equal pages have equal scores.
        return self._exchange.answers(requests, search_type="dfs_query_then_fetch")

    def _collapsed(self, depth: int, **more: Any) -> tuple[Answers, list[Ranked]]:
        """The answers that count each matching page once, and the best pages."""
        profile, each = self._profile, self._matches()
        grouped = [_narrowed(one, [_GROUPED]) for one in each if profile.has_groups]
        size = min(_SPARE_HITS * depth, MAX_DEPTH)
        requests = [self._request(one, size, **more) for one in grouped]
        for one in each:
            hashed = _narrowed(one, [_HASHED], self._in_group)
            requests.append(self._request(hashed, depth, collapse={"field": _HASH}, **more))
            if profile.has_unhashed:  # The server would take them all for copies of one page.
                unhashed = _narrowed(one, [], [_HASHED, *self._in_group])
                requests.append(self._request(unhashed, depth, **more))
        answers = self._answers(requests)
        found = list(_ranked(answers))
        for match, answer in zip(grouped, answers, strict=False):
            found += self._further_groups(match, list(_ranked([answer])), size, depth)
        return answers, found

    def _further_groups(
        self, match: Clause, last: list[Ranked], size: int, depth: int
    ) -> Iterator[Ranked]:
        """The server cannot collapse by a field that one of the indexes behind a name lacks."""
        seen = set(copy_keys(last))
        while len(last) == size and len(seen) < depth:
            others = _narrowed(match, [], [{"terms": {_GROUP: sorted(seen)}}])
            last = list(_ranked(self._rank([others], size, track_total_hits=False)))
            seen.update(copy_keys(last))
            yield from last

    def _copies(self, shown: Sequence[Ranked]) -> Counter[str]:
        if not (keys := copy_keys(shown)):
            return Counter()
        excluded = {_HASH: self._in_group}
        if self._profile.has_groups:
            excluded[_GROUP] = []
        requests = [
            {
                "query": {"bool": {"filter": [one, {"terms": {field: keys}}], "must_not": others}},
                "size": 0,
                "aggs": {"copies": {"terms": {"field": field, "size": len(keys)}}},
            }
            for field, others in excluded.items()
            for one in self._matches()
        ]
        return buckets(self._exchange.answers(requests), "copies")

    def _count(self, queries: Sequence[Clause], counts: Mapping[str, Any]) -> Answers:
        return self._exchange.answers(
            [{"query": one, "size": 0, "aggs": counts} for one in queries]
        )


def _narrowed(match: Clause, filters: list[Clause], excluded: Sequence[Clause] = ()) -> Clause:
    return {"bool": {"must": match, "filter": filters, "must_not": excluded}}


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
            fields.get(_GROUP),
            fields.get("warc_trec_id"),
        )


def _facets(answers: Answers) -> Facets:
    return {name: buckets(answers, name) for name in _FACETS} | {"years": years_in(answers)}
