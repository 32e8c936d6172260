"""An index on a server, as something that answers search requests."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any
from urllib.parse import quote

from elasticsearch import ApiError, AuthorizationException, TransportError

from indexer.common.errors import QueryError, SetupError
from indexer.document.vectors import VectorSpace
from indexer.search.searcher import partly_answered, without_vectors
from indexer.servers.elasticsearch.connection import Server, describe, reason, session
from indexer.servers.elasticsearch.counting import is_whole
from indexer.servers.elasticsearch.mapping import check_stamp
from indexer.servers.elasticsearch.names import check_index_name
from indexer.servers.elasticsearch.security import Security
from indexer.servers.elasticsearch.vectors import EMBEDDING, PACKED, VectorField, VectorType
from indexer.servers.local_node.paths import data_dir, node_dir

Request = dict[str, Any]
Answers = Sequence[Mapping[str, Any]]


class RemoteIndex:
    """Holds no state but the client, which threads may share."""

    def __init__(self, es: str | Sequence[str], name: str, security: Security | None) -> None:
        check_index_name(name, wildcards=True)
        elsewhere = es or (security or Security()).with_environment().cloud_id
        if not elsewhere and not node_dir(data_dir()).exists():
            raise SetupError(
                "Nothing is indexed yet. Run `warcdex index INPUT` first, "
                "or name a server with `es`."
            )
        self.name, self._server = name, Server.at(es, security)
        self._open = ExitStack()
        self._client = self._open.enter_context(session(self._server))

    def close(self) -> None:
        self._open.close()

    def check(self) -> None:
        """Refuse an index that is missing, or is not one of warcdex."""
        self._mappings()

    def vectors(self) -> VectorField:
        """A `QueryError` says why the index cannot be searched by meaning."""
        mappings = self._mappings()
        fields = set(map(VectorField.of, mappings)) if mappings else {self._vectors_by_reading()}
        if len(fields) > 1:
            raise QueryError(
                f"The indexes behind '{self.name}' do not all have vectors of one model and kind. "
                "Search one of them, or use `mode=keyword`."
            )
        if not (field := fields.pop()):
            raise without_vectors("index", self.name)
        return field

    def _vectors_by_reading(self) -> VectorField | None:
        # The client's own method puts the names into a body, which only Elasticsearch reads.
        path = f"/{quote(self.name, safe='*')}/_field_caps?fields={EMBEDDING},{PACKED}"
        with self._messages():
            found = self._client.perform_request("GET", path)["fields"]
        exchange = Exchange(self)
        for kind in reversed(VectorType):
            if kind in found.get(kind.field, ()):
                wanted = {"exists": {"field": kind.field}}
                request = {"query": wanted, "size": 1, "_source": [EMBEDDING, "embedding_model"]}
                for hit in exchange.answers([request])[0]["hits"]["hits"]:
                    model, vector = map(hit["_source"].get, ("embedding_model", EMBEDDING))
                    if model and vector:
                        return VectorField(VectorSpace(model, len(vector)), kind)
        if exchange.partial:
            raise partly_answered(self.name, "its vectors could not be found")
        return None

    def _mappings(self) -> list[dict[str, Any]]:
        """Empty for an account that may only read."""
        with self._messages():
            try:
                found = self._client.indices.get_mapping(index=self.name, ignore_unavailable=True)
            except AuthorizationException:
                return []
        if not found.body:
            raise self._missing()
        for name, entry in found.body.items():
            check_stamp(name, entry["mappings"], {})
        return [entry["mappings"] for entry in found.body.values()]

    def multi_search(self, requests: Sequence[Request], options: Mapping[str, Any]) -> Answers:
        if not requests:
            return []
        lines = [line for request in requests for line in (options, request)]
        with self._messages():
            answers: Answers = self._client.msearch(index=self.name, searches=lines)["responses"]
        for answer in answers:
            if "error" in answer:
                cause = reason(answer["status"], answer["error"])
                raise SetupError(f"The search of '{self.name}' failed ({cause}).")
            if not answer["_shards"]["total"]:
                raise self._missing()
        return answers

    def _missing(self) -> SetupError:
        place = "the local node" if self._server.local else self._server
        return SetupError(
            f"There is no open index '{self.name}' on {place}. "
            "Check `index`, or fill it with `warcdex index`."
        )

    @contextmanager
    def _messages(self) -> Iterator[None]:
        try:
            yield
        except (ApiError, TransportError) as error:
            raise SetupError(describe(error, self._server)) from None


class Exchange:
    """The requests of one search. It is partial if the answer to any of them is."""

    def __init__(self, index: RemoteIndex) -> None:
        self._index = index
        self.partial = False

    def answers(self, requests: Sequence[Request], **options: Any) -> Answers:
        """In one round trip. `options` apply to each request."""
        answers = self._index.multi_search(requests, options)
        self.partial = self.partial or not all(map(is_whole, answers))
        return answers


def buckets(answers: Answers, name: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for answer in answers:
        for bucket in answer.get("aggregations", {}).get(name, {}).get("buckets", ()):
            counts[bucket["key"]] += bucket["doc_count"]
    return counts
