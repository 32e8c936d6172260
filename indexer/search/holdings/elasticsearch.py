"""The holdings of an index on Elasticsearch or OpenSearch."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from indexer.common.errors import SetupError
from indexer.search.elasticsearch.exchange import Exchange, hits_in
from indexer.search.holdings.holdings import (
    HOST,
    LONGEST_KEYWORD,
    PATH,
    QUERY,
    Holdings,
    Stored,
    Wanted,
)
from indexer.search.searcher import partly_answered
from indexer.servers.elasticsearch.connection import Server, session
from indexer.servers.elasticsearch.names import check_index_name
from indexer.servers.elasticsearch.security import Security
from indexer.servers.elasticsearch.vectors import EMBEDDING, PACKED
from indexer.servers.local_node.paths import data_dir, node_dir


class ElasticsearchHoldings(Holdings):
    def __init__(self, es: str | Sequence[str], index: str, security: Security | None) -> None:
        super().__init__(index)
        check_index_name(index, wildcards=True)
        elsewhere = es or (security or Security()).with_environment().cloud_id
        if not elsewhere and not node_dir(data_dir()).exists():
            raise SetupError(
                "Nothing is indexed yet. Run `warcdex index INPUT` first, "
                "or name a server with `es`."
            )
        server, self._open = Server.at(es, security), ExitStack()
        self._exchange = partial(Exchange, self._open.enter_context(session(server)), server, index)

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def _check(self) -> None:
        self._exchange().mappings()

    def _stored(
        self, any_of: Sequence[Wanted], fields: Sequence[str] | None, page: int
    ) -> Iterator[Stored]:
        each = [{"bool": {"filter": [_clause(*pair) for pair in one.items()]}} for one in any_of]
        request = {
            "query": {"bool": {"should": each}},
            "size": page,
            "sort": ["uuid"],
            "track_total_hits": False,
            "_source": list(fields) if fields else True,
        }
        exchange = self._exchange()
        while hits := hits_in(exchange.answers([request])):
            for stored in (hit["_source"] for hit in hits):
                hidden = (EMBEDDING, PACKED) if "embedding_model" in stored else ()
                yield {name: value for name, value in stored.items() if name not in hidden}
            if len(hits) < page:
                break
            request["search_after"] = hits[-1]["sort"]
        if exchange.partial:
            raise partly_answered(self.name, "documents may be missing")


def _clause(field: str, values: Sequence[str]) -> dict[str, Any]:
    whole = f"{field}.raw" if field in (HOST, PATH, QUERY) else field
    if all(0 < len(value) <= LONGEST_KEYWORD for value in values):
        return {"terms": {whole: list(values)}}
    # A value that is too long counts as absent there.
    return {"bool": {"must_not": {"exists": {"field": whole}}}}
