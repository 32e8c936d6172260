"""One query's requests to Solr."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import orjson

from indexer.extract.address import Address
from indexer.search.queries.query import Query
from indexer.search.ranking.clauses import EVERY_PAGE, LUCENE, Clause
from indexer.search.ranking.explanations import Node, Probe
from indexer.search.ranking.on_servers import ServerRetrieval
from indexer.search.ranking.order import Ranked, by_score
from indexer.search.ranking.profile import Profile
from indexer.search.ranking.selection import Selection
from indexer.search.request import OLDEST, SearchRequest
from indexer.search.retrieval import VALUES_ASKED, Contents, Facets, Found, Wanted
from indexer.search.solr import syntax
from indexer.search.solr.contents import fetch_contents
from indexer.search.solr.dates import DATED_BY, SPAN, span_in, year_facets, years_in
from indexer.search.solr.exchange import Exchange
from indexer.search.solr.filters import filter_clause, filter_queries
from indexer.search.solr.others import URL, count_captures, count_copies, selected
from indexer.search.solr.priors import factor
from indexer.search.solr.profile import BY_LANGUAGE, buckets
from indexer.search.solr.ranked import BY_SCORE, BY_URL, BY_UUID, names_by, ranked_by
from indexer.search.solr.translation import Translator
from indexer.search.times import Span
from indexer.servers.solr.fields import ENTITY_NAMES
from indexer.servers.solr.schema import HOST
from indexer.servers.solr.server import Parameters

_ONE_FOR_A_URL = {"group": "true", "group.field": URL, "group.main": "true"}


class SolrRetrieval(ServerRetrieval):
    def __init__(
        self,
        exchange: Exchange,
        profile: Profile,
        second_fields: frozenset[str],
        query: Query,
        request: SearchRequest,
    ) -> None:
        inner = partial(filter_clause, has_collections=profile.has_collections)
        super().__init__(profile, query, request, [EVERY_PAGE], inner)
        self._exchange = exchange
        self._factors = {prior.field: factor(prior) for prior in self._priors}
        self._translator = Translator(exchange.collection, list(self._pages), second_fields)
        # They go beside the clauses, as filter queries.
        self._filters = filter_queries(query, profile.has_collections)

    def _stock_by_keywords(self, depth: int) -> Found:
        ranked = self._order.of(self._in_order(depth, []))[:depth] if depth else []
        wanted = self._facets() if self.request.facets else {}
        total, counts = self._count(self._queries(), self._filters, wanted)
        return Found(total, ranked, counts)

    def _stock_further(self, depth: int, among: Selection) -> list[Ranked]:
        wanted = selected(among, self._profile.has_groups)
        # While it groups, Solr scores by the statistics of each index shard alone.
        if self._exchange.is_sharded:
            return self._order.of(self._in_order(depth, wanted))[:depth]
        found = list(self._in_order(depth, [*wanted, f"{URL}:*"], _ONE_FOR_A_URL))
        # It would take them all for captures of one page.
        if self._profile.has_unaddressed and not among.only_urls:
            found += self._in_order(depth, [*wanted, f"-{URL}:*"])
        return self._order.of(found)[:depth]

    def _stock_matching(self, depth: int, among: Selection) -> list[Ranked]:
        return by_score(self._best(depth, selected(among, self._profile.has_groups), {}))[:depth]

    def _stock_names(self, depth: int) -> list[tuple[str, float]]:
        return [one for asked in self._asked(depth, []) for one in names_by(self._exchange, asked)]

    def _total(self, clauses: Sequence[Clause]) -> int:
        return self._count(map(self._translator.required, clauses), self._filters, {})[0]

    def count_pages(self, clauses: Sequence[Clause]) -> list[int]:
        return [self._count([one], [], {})[0] for one in map(self._translator.required, clauses)]

    def best_pages(self, clauses: Sequence[Clause], depth: int) -> list[Ranked]:
        asked = ({"q": one, "rows": depth} for one in map(self._translator.required, clauses))
        return by_score(page for one in asked for page in ranked_by(self._exchange, one))[:depth]

    def facets(self, pages: Sequence[Ranked]) -> Facets:
        these = syntax.among("uuid", [one.uuid for one in pages])
        return self._count([these], [], self._facets())[1]

    def copies(self, own_urls: Mapping[str, Collection[str]]) -> Counter[str]:
        has_groups = self._profile.has_groups
        return count_copies(self._exchange, self._queries(), self._filters, own_urls, has_groups)

    def captures(self, urls: Collection[str], addresses: Collection[Address]) -> dict[str, Span]:
        return count_captures(self._exchange, urls, addresses)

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
                if self._profile.has_collections
                else {}
            ),
            **SPAN,
        }

    def _queries(self) -> list[str]:
        return list(map(self._translator.required, self._matches()))

    def _best_of(self, clauses: Sequence[Clause]) -> Clause:
        # This parser takes the greatest score of a query's optional clauses.
        inner = syntax.literal(" ".join(map(self._translator.required, clauses)))
        return {LUCENE: f"({{!maxscore v='{inner}'}})"}

    def _explain(self, probes: Sequence[Probe]) -> Iterator[tuple[tuple[str, str], Node]]:
        collection = self._exchange.collection
        for pages, clause, suffix in probes:
            # A translator has each text analysed for all of its languages.
            translator = (
                Translator(collection, [suffix], frozenset()) if suffix else self._translator
            )
            asked = {
                "q": translator.required(clause),
                "fq": syntax.uncached(syntax.among("uuid", [one.uuid for one in pages])),
                "rows": len(pages),
                "fl": "uuid,explanation:[explain style=nl]",
                # A second pass would explain by the statistics of each index shard alone.
                "distrib.singlePass": "true",
            }
            for one in self._exchange.select(asked)["response"]["docs"]:
                yield (collection.name, one["uuid"]), one["explanation"]

    def pages_by_language(self, clauses: Sequence[Clause]) -> list[Counter[str]]:
        words = map(self._translator.required, clauses)
        facets = {
            f"word{place}": {"type": "query", "q": word, "facet": {"lang": BY_LANGUAGE}}
            for place, word in enumerate(words)
        }
        if not facets:
            return []
        asked = {"q": syntax.EVERYTHING, "rows": 0, "json.facet": orjson.dumps(facets)}
        found = self._exchange.select(asked).get("facets", {})
        return [buckets(found.get(word, {}), "lang") for word in facets]

    def _in_order(
        self, depth: int, filters: list[str], more: Parameters | None = None
    ) -> Iterator[Ranked]:
        """Pages with their time in different fields, or without one, are asked for apart."""
        fields = self._profile.time_fields
        for field in fields:
            when = [f"{field} {'asc' if self.request.sort == OLDEST else 'desc'}"] if field else []
            sort = (
                [*when, BY_SCORE, BY_URL] if self._order.is_by_date else [BY_SCORE, BY_URL, *when]
            )
            own = [DATED_BY[field]] if len(fields) > 1 else []
            yield from self._best(
                depth, filters + own, {"sort": ",".join([*sort, BY_UUID]), **(more or {})}
            )

    def _best(self, depth: int, filters: list[str], more: Parameters) -> Iterator[Ranked]:
        for asked in self._asked(depth, filters):
            yield from ranked_by(self._exchange, {**asked, **more})

    def _asked(self, depth: int, filters: list[str]) -> Iterator[Parameters]:
        asked = {
            "q": "{!boost b=$factors v=$match}",
            "factors": f"product({','.join(('1', *self._factors.values()))})",
            "fq": [*self._filters, *filters],
            "rows": depth,
        }
        return ({**asked, "match": match} for match in self._queries())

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
