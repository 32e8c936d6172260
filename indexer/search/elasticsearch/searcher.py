"""One connection to an index on Elasticsearch or OpenSearch."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from indexer.common.errors import QueryError
from indexer.document.vectors import VectorSpace
from indexer.search.elasticsearch.profile import ElasticsearchProfile
from indexer.search.elasticsearch.remote_index import Exchange, RemoteIndex
from indexer.search.elasticsearch.retrieval import ElasticsearchRetrieval
from indexer.search.request import KEYWORD, MODES
from indexer.search.searcher import Searcher, Survey, partly_answered
from indexer.servers.elasticsearch.security import Security
from indexer.servers.elasticsearch.vectors import EMBEDDING, PACKED, VectorField


class ElasticsearchSearcher(Searcher):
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
        return field.space if (field := self._vectors(mode)) else None

    def _survey(self, mode: str) -> Survey:
        field, exchange = self._vectors(mode), Exchange(self._index)
        profile = ElasticsearchProfile.of(exchange, field)
        retrieval = partial(ElasticsearchRetrieval, exchange, profile, field)
        return Survey(profile, field.space if field else None, retrieval, lambda: exchange.partial)

    def _vectors(self, mode: str) -> VectorField | None:
        """The index's, if the mode needs them."""
        if mode != KEYWORD:
            return self._index.vectors()
        self._index.check()
        return None
