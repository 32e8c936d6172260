"""One query's requests to Solr."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import orjson

from indexer.search.query import Query
from indexer.search.ranking.clauses import EVERY_PAGE
from indexer.search.ranking.language_weights import counted_words, weigh_languages
from indexer.search.ranking.matching import matches, passing
from indexer.search.ranking.order import Ranked, by_cosine, copy_keys, in_order
from indexer.search.ranking.profile import Profile
from indexer.search.request import SearchRequest
from indexer.search.retrieval import VALUES_ASKED, Contents, Facets, Found, Wanted
from indexer.search.solr import syntax
from indexer.search.solr.contents import fetch_contents
from indexer.search.solr.dates import SPAN, span_in, year_facets, years_in
from indexer.search.solr.exchange import Exchange
from indexer.search.solr.filters import filter_queries
from indexer.search.solr.priors import factor
from indexer.search.solr.profile import BY_LANGUAGE, buckets
from indexer.search.solr.translation import Translator
from indexer.servers.solr.fields import ENTITY_NAMES
from indexer.servers.solr.schema import EMBEDDING, GROUP, HOST
from indexer.servers.solr.server import Parameters

_HASH = "content_hash"
# Equal scores need an order too, or a hit could be on two pages of results.
_ORDER = "score desc,warc_target_uri asc,uuid asc"
_RANKED = {"sort": _ORDER, "fl": f"score,uuid,warc_target_uri,warc_trec_id,lang,{_HASH},{GROUP}"}
_GROUP_OR_HASH = {GROUP: [f"{GROUP}:*"], _HASH: [f"-{GROUP}:*"]}


class SolrRetrieval:
    def __init__(
        self,
        exchange: Exchange,
        profile: Profile,
        second_fields: frozenset[str],
        query: Query,
        request: SearchRequest,
    ) -> None:
        self.query, self.request, self._exchange = query, request, exchange
        self._pages = profile.pages_in_reach(query)
        self._factors = {prior.field: factor(prior) for prior in profile.priors}
        self._translator = Translator(exchange.collection, list(self._pages), second_fields)
        # They go beside the clauses, as filter queries.
        self._filters = filter_queries(query, profile.has_collections)
        self._has_collections = profile.has_collections
        # The fields that copies share, each with the filters for the pages that go by it.
        self._copies_by = _GROUP_OR_HASH if profile.has_groups else {_HASH: []}

    def by_keywords(self, depth: int) -> Found:
        ranked = self.matching(depth, collapse=self.request.collapse)
        wanted = self._facets() if self.request.facets else {}
        if self.request.collapse and (keys := copy_keys(ranked[self.request.window])):
            for field, filters in self._copies_by.items():
                domain = {"filter": [syntax.among(field, keys), *filters]}
                wanted[field] = {"type": "terms", "field": field, "limit": -1, "domain": domain}
        total, counts = self._count(self._matches, self._filters, wanted)
        copies = sum((counts.get(field, Counter()) for field in self._copies_by), Counter[str]())
        return Found(total, ranked, copies, counts)

    def matching(self, depth: int, *, collapse: bool = False) -> list[Ranked]:
        fields: Sequence[str | None] = list(self._copies_by) if collapse else [None]
        found = (one for m in self._matches for by in fields for one in self._best(m, depth, by))
        return in_order(found, collapse=collapse)[:depth]

    def nearest(self, vector: Sequence[float], depth: int) -> list[Ranked]:
        near = f"{{!knn f={EMBEDDING} topK={depth}}}{orjson.dumps(vector).decode()}"
        allowed = map(self._translator.required, passing(self.query, self._pages, [EVERY_PAGE]))
        found = (
            ranked
            for one in allowed
            for ranked in self._ranked({"q": near, "fq": [one, *self._filters], "rows": depth})
        )
        return by_cosine(found, depth)

    def facets(self, pages: Sequence[Ranked]) -> Facets:
        these = syntax.among("uuid", [one.uuid for one in pages])
        return self._count([these], [], self._facets())[1]

    def contents(self, asked: Sequence[Wanted]) -> Contents:
        factors = self._factors if self.request.explain else {}
        return {
            (self._exchange.collection.name, content.stored["uuid"]): content
            for wanted in asked
            for content in fetch_contents(self._exchange, self._translator, factors, wanted)
        }

    def _facets(self) -> dict[str, Any]:
        # Solr fails a request that refines counts while an index shard is missing.
        commonest = {"type": "terms", "limit": VALUES_ASKED, "refine": not self._exchange.partial}
        return {
            "languages": BY_LANGUAGE,
            "hosts": commonest | {"field": HOST},
            "entities": commonest | {"field": ENTITY_NAMES},
            "types": commonest | {"field": "content_type"},
            **(
                {"collections": commonest | {"field": "collection"}}
                if self._has_collections
                else {}
            ),
            **SPAN,
        }

    @cached_property
    def _matches(self) -> list[str]:
        """No page matches two. A long query needs several, as Solr too allows 1,024 clauses."""
        weights = weigh_languages(self._pages, self._pages_by_word())
        return list(map(self._translator.required, matches(self.query, weights, [EVERY_PAGE])))

    def _pages_by_word(self) -> list[Counter[str]]:
        words = map(self._translator.required, counted_words(self.query, self._pages))
        facets = {
            f"word{place}": {"type": "query", "q": word, "facet": {"lang": BY_LANGUAGE}}
            for place, word in enumerate(words)
        }
        if not facets:
            return []
        asked = {"q": syntax.EVERYTHING, "rows": 0, "json.facet": orjson.dumps(facets)}
        found = self._exchange.select(asked).get("facets", {})
        return [buckets(found.get(word, {}), "lang") for word in facets]

    def _best(self, match: str, depth: int, collapse: str | None) -> list[Ranked]:
        """`collapse` is the field to collapse by."""
        factors, filters = ",".join(("1", *self._factors.values())), self._filters
        if collapse:
            collapsing = f"{{!collapse field={collapse} nullPolicy=expand sort='{_ORDER}'}}"
            filters = [*filters, *self._copies_by[collapse], collapsing]
        asked = {
            "q": "{!boost b=$factors v=$match}",
            "factors": f"product({factors})",
            "match": match,
            "fq": filters,
        }
        rows = depth
        while True:
            found = self._ranked(asked | {"rows": rows})
            # Each index shard collapses by itself, and so gives a copy of its own.
            if not collapse or len(found) < rows or len(in_order(found, collapse=True)) >= depth:
                return found
            rows *= 2

    def _ranked(self, parameters: Parameters) -> list[Ranked]:
        return [
            Ranked(
                score=one["score"],
                url=one.get("warc_target_uri", ""),
                uuid=one["uuid"],
                index=self._exchange.collection.name,
                lang=one.get("lang", ""),
                content_hash=one.get(_HASH),
                duplicate_group=one.get(GROUP),
                trec_id=one.get("warc_trec_id"),
            )
            for one in self._exchange.select({**parameters, **_RANKED})["response"]["docs"]
        ]

    def _count(
        self, queries: Iterable[str], filters: list[str], facets: Mapping[str, Any]
    ) -> tuple[int, Facets]:
        total, counts = 0, {name: Counter[str]() for name in (*facets, "years")}
        for query in queries:
            asked = {"q": query, "fq": filters, "rows": 0, "json.facet": orjson.dumps(facets)}
            answer = self._exchange.select(asked)
            total += answer["response"]["numFound"]
            for name in facets:
                counts[name] += buckets(answer.get("facets", {}), name)
            if years := year_facets(span_in(answer.get("facets", {}), 0)):
                answer = self._exchange.select(asked | {"json.facet": orjson.dumps(years)})
                counts["years"] += years_in(answer.get("facets", {}))
        return total, counts
