"""An index on Elasticsearch, on OpenSearch or on the local node."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from indexer.common.settings import Texts, setting
from indexer.common.storage import fingerprint
from indexer.document.field_style import FieldStyle
from indexer.servers.elasticsearch.security import Security
from indexer.sinks.destination import BulkDestination, SinkOptions
from indexer.sinks.sink import Sink


def _retries(subject: str) -> Any:
    return setting(None, "N", f"Retries in a row for {subject}; -1 for no end.", least=-1)


@dataclass(frozen=True, kw_only=True)
class IndexDestination(BulkDestination):
    SECTION = "Loading"
    kind = "elasticsearch"
    chosen_by = "es"

    es: Texts = setting(
        (),
        "URL",
        "Elasticsearch or OpenSearch: HOST, HOST:PORT or a URL, with commas for several nodes. "
        "Without it, the local node.",
        kept=True,
        section="Options",
    )
    id_from: str = setting(
        "record",
        "",
        "record keeps every capture, and url only the newest of each address.",
        choices=("record", "url"),
        kept=True,
        section="Documents",
    )
    bulk_retries: int | None = _retries("refused documents")
    bulk_retry_wait: float | None = setting(
        None, "TIME", "The pause before each such retry, as in 30s."
    )
    es_timeout: float | None = setting(
        None, "TIME", "How long to wait for an answer.", usual="90s", positive=True
    )
    es_retries: int | None = _retries("an unanswered request")
    security: Security = field(default_factory=Security)

    @cached_property
    def urls(self) -> list[str]:
        """Without credentials. None for the local node, whose port can change at each start."""
        from indexer.servers.elasticsearch.addresses import cloud_address, parse_addresses

        security = self.security.with_environment()
        typed = self.es or (cloud_address(security.cloud_id) if security.cloud_id else ())
        scheme = "https" if security.ca_file or security.ca_fingerprint else "http"
        return sorted(parse_addresses(typed, scheme)[0]) if typed else []

    def __str__(self) -> str:
        return f"the index {self.index} on {', '.join(self.urls) or 'the local node'}"

    def stored(self) -> dict[str, Any]:
        return super().stored() | {"es": self.urls}

    def name_and_place(self) -> tuple[str, str]:
        return self.index, fingerprint(self.urls) if self.urls else "local"

    @property
    def keeps_newest_only(self) -> bool:
        return self.id_from == "url"

    def open(self, options: SinkOptions) -> Sink:
        # Importing the client takes most of a second, which an export need not pay.
        from indexer.servers.elasticsearch.connection import Server
        from indexer.sinks.elasticsearch.bulk import BulkLimits
        from indexer.sinks.elasticsearch.sink import ElasticsearchSink

        bulk = BulkLimits(
            docs=self.bulk_docs or BulkLimits.docs,
            bytes=self.bulk_bytes or BulkLimits.bytes,
            refused_retries=self.bulk_retries,
            refused_wait=self.bulk_retry_wait,
            unanswered_retries=self.es_retries,
        )
        server = replace(Server.at(self.es, self.security), timeout=self.es_timeout)
        style = FieldStyle(options.field_style)
        return ElasticsearchSink(
            server, self.index, bulk, self.index_shards, style, self.id_from, options.uuid_prefix
        )
