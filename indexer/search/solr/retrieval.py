"""One query's requests to Solr for the order and the number of its pages."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import orjson

from indexer.search.query import Query
from indexer.search.ranking.language_weights import counting_requests, weigh_languages
from indexer.search.ranking.matching import matches, passing
from indexer.search.ranking.order import Ranked, in_order, with_cosines
from indexer.search.solr import syntax
from indexer.search.solr.exchange import Exchange
from indexer.search.solr.filters import filter_queries
from indexer.search.solr.profile import BY_LANGUAGE, Profile, buckets
from indexer.search.solr.translation import Translator
from indexer.servers.solr.fields import ENTITY_NAMES
from indexer.servers.solr.schema import EMBEDDING, HOST
from indexer.servers.solr.server import Parameters

_HASH = "content_hash"
# Equal scores need an order too, or a hit could be on two pages of results.
_ORDER = "score desc,warc_target_uri asc,uuid asc"
_RANKED = {"sort": _ORDER, "fl": f"score,uuid,warc_target_uri,warc_trec_id,lang,{_HASH}"}
_COLLAPSE = f"{{!collapse field={_HASH} nullPolicy=expand sort='{_ORDER}'}}"
# A value's count is a sum over requests, so each gives more values than are shown.
_COMMONEST = {"type": "terms", "limit": 200}


class Retrieval:
    def __init__(self, exchange: Exchange, profile: Profile, query: Query) -> None:
        self.exchange, self.profile, self.query = exchange, profile, query
        self._pages = profile.pages(query.languages)
        self.translator = Translator(exchange.collection, self._pages)
        self._filters = filter_queries(query)
        self._text = replace(query, filters=(), excluded_filters=())

    def matching(self, depth: int, *, collapse: bool = False) -> list[Ranked]:
        """The best by keywords."""
        found = (one for match in self._matches for one in self._best(match, depth, collapse))
        return in_order(found, collapse=collapse)[:depth]

    def nearest(self, vector: Sequence[float], depth: int) -> list[Ranked]:
        """With cosines as their scores. Filters apply during the search, not after it."""
        near = f"{{!knn f={EMBEDDING} topK={depth}}}{orjson.dumps(vector).decode()}"
        allowed = map(self.translator.required, passing(self._text, self._pages))
        found = (
            ranked
            for one in allowed
            for ranked in self._ranked({"q": near, "fq": [one, *self._filters], "rows": depth})
        )
        return with_cosines(in_order(found, collapse=False)[:depth])

    def count(self, facets: Mapping[str, Any]) -> tuple[int, dict[str, Counter[str]]]:
        """All pages that match the keywords, and their facets."""
        return count(self.exchange, self._matches, self._filters, facets)

    def facets(self) -> dict[str, Any]:
        # Solr fails a request that refines counts while an index shard is missing.
        commonest = _COMMONEST | {"refine": not self.exchange.partial}
        return {
            "languages": BY_LANGUAGE,
            "hosts": commonest | {"field": HOST},
            "entities": commonest | {"field": ENTITY_NAMES},
        }

    @cached_property
    def _matches(self) -> list[str]:
        """No page matches two. A long query needs several, as Solr too allows 1,024 clauses."""
        weights = weigh_languages(self._pages, self._pages_by_word())
        return list(map(self.translator.required, matches(self._text, weights)))

    def _pages_by_word(self) -> list[dict[str, Any]]:
        """In the form in which `weigh_languages` reads them."""
        facets = {
            f"word{place}": {
                "type": "query",
                "q": self.translator.required(request["query"]),
                "facet": {"lang": BY_LANGUAGE},
            }
            for place, request in enumerate(counting_requests(self._text, self._pages))
        }
        if not facets:
            return []
        asked = {"q": syntax.EVERYTHING, "rows": 0, "json.facet": orjson.dumps(facets)}
        found = self.exchange.select(asked).get("facets", {})
        counts = (buckets(found.get(word, {}), "lang").items() for word in facets)
        by_word = ([{"key": lang, "doc_count": pages} for lang, pages in one] for one in counts)
        return [{"aggregations": {"lang": {"buckets": one}}} for one in by_word]

    def _best(self, match: str, depth: int, collapse: bool) -> list[Ranked]:
        factors = ",".join(("1", *self.profile.factors.values()))
        asked = {
            "q": "{!boost b=$factors v=$match}",
            "factors": f"product({factors})",
            "match": match,
            "fq": [*self._filters, _COLLAPSE] if collapse else self._filters,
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
                index=self.exchange.collection.name,
                lang=one.get("lang", ""),
                content_hash=one.get(_HASH),
                trec_id=one.get("warc_trec_id"),
            )
            for one in self.exchange.select({**parameters, **_RANKED})["response"]["docs"]
        ]


def copy_facets(shown: Iterable[Ranked]) -> dict[str, Any]:
    """They count the matching pages with each hit's content, under the name `copies`."""
    if not (hashes := [one.content_hash for one in shown if one.content_hash]):
        return {}
    domain = {"filter": syntax.among(_HASH, hashes)}
    return {"copies": {"type": "terms", "field": _HASH, "limit": -1, "domain": domain}}


def count(
    exchange: Exchange, queries: Iterable[str], filters: list[str], facets: Mapping[str, Any]
) -> tuple[int, dict[str, Counter[str]]]:
    total, counts = 0, {name: Counter[str]() for name in facets}
    for query in queries:
        asked = {"q": query, "fq": filters, "rows": 0, "json.facet": orjson.dumps(facets)}
        answer = exchange.select(asked)
        total += answer["response"]["numFound"]
        for name in facets:
            counts[name] += buckets(answer.get("facets", {}), name)
    return total, counts
