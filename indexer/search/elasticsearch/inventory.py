"""The counts for a report on an index of Elasticsearch or OpenSearch."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from indexer.search.elasticsearch.dates import SPAN, by_year, span_in, years_in
from indexer.search.elasticsearch.exchange import Exchange
from indexer.search.ranking.clauses import Clause
from indexer.search.report import HOST, Overview
from indexer.search.survey import partly_answered

VALUES_AT_ONCE = 10_000


@dataclass(frozen=True)
class ElasticsearchInventory:
    exchange: Exchange
    name: str

    def overview(self) -> Overview:
        answer = self._answer(track_total_hits=True, aggs=SPAN | by_year())
        span = span_in(answer["aggregations"], answer["hits"]["total"]["value"])
        return Overview(span, years_in([answer]))

    def without(self, *fields: str) -> int:
        answer = self._answer(track_total_hits=True, query=_lacking(*fields))
        return int(answer["hits"]["total"]["value"])

    def values(self, field: str, without: str | None = None) -> Iterator[tuple[str, int]]:
        # A list of the commonest would be an estimate on several index shards.
        sources = [{"value": {"terms": {"field": _whole(field)}}}]
        paging = {"size": VALUES_AT_ONCE, "sources": sources}
        query = _lacking(without) if without else {"match_all": {}}
        while True:
            answer = self._answer(query=query, aggs={"values": {"composite": paging}})
            found = answer["aggregations"]["values"]
            yield from ((one["key"]["value"], one["doc_count"]) for one in found["buckets"])
            if len(found["buckets"]) < VALUES_AT_ONCE:
                return
            paging["after"] = found["after_key"]

    def _answer(self, **request: Any) -> Mapping[str, Any]:
        # The server's cache is better spent on searches.
        (answer,) = self.exchange.answers([{"size": 0, **request}], request_cache=False)
        if self.exchange.partial:
            raise partly_answered(self.name, "it cannot be counted")
        return answer


def _lacking(*fields: str) -> Clause:
    return {"bool": {"must_not": [{"exists": {"field": _whole(one)}} for one in fields]}}


def _whole(field: str) -> str:
    return f"{field}.raw" if field == HOST else field
