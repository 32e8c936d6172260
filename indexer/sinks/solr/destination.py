"""A collection on Solr."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from indexer.common.settings import setting
from indexer.common.storage import fingerprint
from indexer.sinks.destination import BulkDestination, SinkOptions
from indexer.sinks.sink import Sink

if TYPE_CHECKING:
    from indexer.servers.solr.server import SolrServer


@dataclass(frozen=True, kw_only=True)
class SolrDestination(BulkDestination):
    kind = "solr"
    chosen_by = "solr"

    solr: str = setting("", "URL", "Solr in place of `es`; `index` is the collection.", kept=True)

    @cached_property
    def server(self) -> "SolrServer":
        from indexer.servers.solr.server import SolrServer

        return SolrServer.at(self.solr)

    def __str__(self) -> str:
        return f"the collection {self.index} on {self.server.url}"

    def stored(self) -> dict[str, Any]:
        """As typed, the address may hold the credentials."""
        return super().stored() | {"solr": self.server.url}

    def name_and_place(self) -> tuple[str, str]:
        return self.index, fingerprint(self.kind, self.server.url)

    def open(self, options: SinkOptions) -> Sink:
        from indexer.sinks.solr.sink import SolrSink

        self.refuse_field_style(options)
        return SolrSink(self.server, self.index, self.index_shards, self.bulk_docs, self.bulk_bytes)
