"""One query's requests to Elasticsearch or OpenSearch."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from indexer.extract.address import Address
from indexer.search.elasticsearch.contents import content_of, content_request, these_pages
from indexer.search.elasticsearch.dates import DATED_BY, by_year, years_in
from indexer.search.elasticsearch.entity_names import NAME_FIELD
from indexer.search.elasticsearch.exchange import Answers, Exchange, Request, buckets, hits_in
from indexer.search.elasticsearch.filters import filter_clause, filter_clauses
from indexer.search.elasticsearch.others import (
    URL,
    count_captures,
    count_copies,
    selected,
    suffixes_of_copies,
)
from indexer.search.elasticsearch.priors import with_priors
from indexer.search.elasticsearch.profile import BY_LANGUAGE
from indexer.search.elasticsearch.ranked import name_fields, names_in, ranked_fields, ranked_in
from indexer.search.queries.query import Query
from indexer.search.ranking.clauses import Clause
from indexer.search.ranking.combining import for_counting
from indexer.search.ranking.explanations import Node, Probe
from indexer.search.ranking.on_servers import ServerRetrieval
from indexer.search.ranking.order import Ranked, by_score
from indexer.search.ranking.profile import Profile
from indexer.search.ranking.selection import Selection
from indexer.search.request import OLDEST, SearchRequest
from indexer.search.retrieval import VALUES_ASKED, Contents, Facets, Found, Wanted
from indexer.search.times import Span

# With those of all index shards, equal pages have equal scores.
_WITH_ALL_STATISTICS = "dfs_query_then_fetch"
_ADDRESSED = {"exists": {"field": URL}}
_FACETS = {
    "languages": BY_LANGUAGE,
    "hosts": {"terms": {"field": "warc_target_hostname.raw", "size": VALUES_ASKED}},
    "entities": {"terms": {"field": NAME_FIELD, "size": VALUES_ASKED}},
    "types": {"terms": {"field": "content_type", "size": VALUES_ASKED}},
    "collections": {"terms": {"field": "collection", "size": VALUES_ASKED}},
}


class ElasticsearchRetrieval(ServerRetrieval):
    def __init__(
        self,
        exchange: Exchange,
        profile: Profile,
        query: Query,
        request: SearchRequest,
    ) -> None:
        super().__init__(profile, query, request, filter_clauses(query), filter_clause)
        self._exchange, self._fields = exchange, ranked_fields(profile)
        self._facet_counts = _FACETS | by_year(profile.time_fields)

    def _stock_by_keywords(self, depth: int) -> Found:
        facets = self._facet_counts if self.request.facets else {}
        answers, ranked = self._rank(list(self._in_order(depth, [], aggs=facets)))
        total = sum(answer["hits"]["total"]["value"] for answer in answers)
        return Found(total, self._order.of(ranked)[:depth], _facets(answers))

    def _stock_further(self, depth: int, among: Selection) -> list[Ranked]:
        wanted, collapse = selected(among), {"field": URL}
        requests = list(self._in_order(depth, [wanted, _ADDRESSED], collapse=collapse))
        # The server would take them all for captures of one page.
        if self._profile.has_unaddressed and not among.only_urls:
            requests += self._in_order(depth, [wanted, {"bool": {"must_not": _ADDRESSED}}])
        return self._order.of(self._rank(requests)[1])[:depth]

    def _stock_matching(self, depth: int, among: Selection) -> list[Ranked]:
        return by_score(self._rank(list(self._requests(depth, [selected(among)])))[1])[:depth]

    def _stock_names(self, depth: int) -> list[tuple[str, float]] | None:
        requests = list(self._requests(depth, [], **name_fields(self._profile)))
        return names_in(self._exchange.answers(requests, search_type=_WITH_ALL_STATISTICS))

    def _total(self, clauses: Sequence[Clause]) -> int:
        return sum(self.count_pages(clauses))

    def count_pages(self, clauses: Sequence[Clause]) -> list[int]:
        requests = [{"query": one, "size": 0, "track_total_hits": True} for one in clauses]
        return [one["hits"]["total"]["value"] for one in self._exchange.answers(requests)]

    def best_pages(self, clauses: Sequence[Clause], depth: int) -> list[Ranked]:
        requests = [{"query": one, "size": depth, **self._fields} for one in clauses]
        return by_score(self._rank(requests)[1])[:depth]

    def facets(self, pages: Sequence[Ranked]) -> Facets:
        return _facets(self._count([these_pages(pages)], self._facet_counts))

    def copies(self, own_urls: Mapping[str, Collection[str]]) -> Counter[str]:
        # Most hits have no copies at all, and finding that out needs no words.
        has_groups = self._profile.has_groups
        suffixes = suffixes_of_copies(self._exchange, own_urls, has_groups)
        matches = for_counting(self._matches(), suffixes)
        return count_copies(self._exchange, matches, own_urls, has_groups)

    def captures(self, urls: Collection[str], addresses: Collection[Address]) -> dict[str, Span]:
        return count_captures(self._exchange, urls, addresses)

    def contents(self, asked: Sequence[Wanted]) -> Contents:
        priors = self._priors if self.request.explain else ()
        answers = self._exchange.answers([content_request(wanted, priors) for wanted in asked])
        return {(hit["_index"], hit["_id"]): content_of(hit) for hit in hits_in(answers)}

    def pages_by_language(self, clauses: Sequence[Clause]) -> list[Counter[str]]:
        # A request for each, so that the server's cache has the common words.
        return [buckets([one], "lang") for one in self._count(clauses, {"lang": BY_LANGUAGE})]

    def _explain(self, probes: Sequence[Probe]) -> Iterator[tuple[tuple[str, str], Node]]:
        requests = [
            {
                "query": {"bool": {"must": one.clause, "filter": these_pages(one.pages)}},
                "size": len(one.pages),
                "explain": True,
                "_source": False,
            }
            for one in probes
        ]
        for hit in hits_in(self._exchange.answers(requests, search_type=_WITH_ALL_STATISTICS)):
            yield (hit["_index"], hit["_id"]), hit["_explanation"]

    def _best_of(self, clauses: Sequence[Clause]) -> Clause:
        return {"dis_max": {"queries": list(clauses)}}

    def _in_order(self, depth: int, filters: list[Clause], **more: Any) -> Iterator[Request]:
        """Only a script could sort by one field or else another, so each has its own requests."""
        fields = self._profile.time_fields
        for field in fields:
            when = [{field: "asc" if self.request.sort == OLDEST else "desc"}] if field else []
            sort = [*when, "_score", URL] if self._order.is_by_date else ["_score", URL, *when]
            own = [DATED_BY[field]] if len(fields) > 1 else []
            yield from self._requests(depth, filters + own, sort=[*sort, "uuid"], **more)

    def _requests(self, depth: int, filters: list[Clause], **more: Any) -> Iterator[Request]:
        for match in self._matches():
            query = with_priors({"bool": {"must": match, "filter": filters}}, self._priors)
            yield {"query": query, "size": depth, "track_total_hits": True, **self._fields, **more}

    def _rank(self, requests: Sequence[Request]) -> tuple[Answers, Iterator[Ranked]]:
        answers = self._exchange.answers(requests, search_type=_WITH_ALL_STATISTICS)
        return answers, ranked_in(requests, answers)

    def _count(self, queries: Sequence[Clause], counts: Mapping[str, Any]) -> Answers:
        return self._exchange.answers(
            [{"query": one, "size": 0, "aggs": counts} for one in queries]
        )


def _facets(answers: Answers) -> Facets:
    return {name: buckets(answers, name) for name in _FACETS} | {"years": years_in(answers)}
