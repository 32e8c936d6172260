"""The requests of one search to an index."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

from elasticsearch import ApiError, AuthorizationException, Elasticsearch, TransportError

from indexer.common.errors import SetupError
from indexer.servers.elasticsearch.connection import Server, describe, reason
from indexer.servers.elasticsearch.counting import is_whole
from indexer.servers.elasticsearch.mapping import check_stamp

Request = dict[str, Any]
Answers = Sequence[Mapping[str, Any]]


class Exchange:
    """It is partial if the answer to any of them is. The topics of a run share it, from threads."""

    def __init__(self, client: Elasticsearch, server: Server, name: str) -> None:
        self._client, self._server, self._name = client, server, name
        self.partial = False

    def field_types(self, *fields: str) -> Any:
        # The client's own method puts the names into a body, which only Elasticsearch reads.
        path = f"/{quote(self._name, safe='*')}/_field_caps?fields={','.join(fields)}"
        with self._messages():
            return self._client.perform_request("GET", path)["fields"]

    def mappings(self) -> list[dict[str, Any]]:
        """Refuses a missing or foreign index. Empty for an account that may only read."""
        with self._messages():
            try:
                found = self._client.indices.get_mapping(index=self._name, ignore_unavailable=True)
            except AuthorizationException:
                return []
        if not found.body:
            raise self._missing()
        for name, entry in found.body.items():
            check_stamp(name, entry["mappings"], {})
        return [entry["mappings"] for entry in found.body.values()]

    def answers(self, requests: Sequence[Request], **options: Any) -> Answers:
        """In one round trip. `options` apply to each request."""
        if not requests:
            return []
        lines = [line for request in requests for line in (options, request)]
        with self._messages():
            answers: Answers = self._client.msearch(index=self._name, searches=lines)["responses"]
        for answer in answers:
            if "error" in answer:
                cause = reason(answer["status"], answer["error"])
                raise SetupError(f"The search of '{self._name}' failed ({cause}).")
            if not answer["_shards"]["total"]:
                raise self._missing()
        if not all(map(is_whole, answers)):
            self.partial = True
        return answers

    def _missing(self) -> SetupError:
        place = "the local node" if self._server.local else self._server
        return SetupError(
            f"There is no open index '{self._name}' on {place}. "
            "Check `index`, or fill it with `warcdex index`."
        )

    @contextmanager
    def _messages(self) -> Iterator[None]:
        try:
            yield
        except (ApiError, TransportError) as error:
            raise SetupError(describe(error, self._server)) from None


def hits_in(answers: Answers) -> list[Any]:
    return [hit for answer in answers for hit in answer["hits"]["hits"]]


def buckets(answers: Answers, name: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for answer in answers:
        for bucket in answer.get("aggregations", {}).get(name, {}).get("buckets", ()):
            counts[bucket["key"]] += bucket["doc_count"]
    return counts
