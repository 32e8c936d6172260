"""Upkeep of an index on Elasticsearch or OpenSearch."""

from collections.abc import Sequence
from contextlib import suppress

from indexer.common.parts import in_parts
from indexer.servers.elasticsearch.counting import refresh_whole
from indexer.sinks.elasticsearch.contact import BulkLimits, OpenIndex
from indexer.sinks.elasticsearch.newest import address_uuid, is_before
from indexer.sinks.elasticsearch.pacing import Nodes
from indexer.sinks.elasticsearch.store import IndexStore
from indexer.sinks.store import PAGE, Stored
from indexer.sinks.store_upkeep import StoreUpkeep


class IndexUpkeep(StoreUpkeep):
    def __init__(self, nodes: Nodes, destination: OpenIndex, limits: BulkLimits) -> None:
        self._index = IndexStore(nodes, destination, limits)
        self._url_prefix = destination.url_prefix
        super().__init__(self._index)

    def stored_uuid(self, uuid: str, url: str) -> str:
        return address_uuid(self._url_prefix, url) if url and self._url_prefix is not None else uuid

    def refresh(self) -> None:
        self._index.ask(refresh_whole)

    def absent(self, uuids: Sequence[str]) -> list[str]:
        self.refresh()
        parts = in_parts(dict.fromkeys(uuids), PAGE)
        return [one for part in parts for one in self._index.absent(part)]

    def _is_before(self, seen: Stored, date: str) -> bool:
        with suppress(ValueError, OverflowError):
            return self._url_prefix is not None and is_before(seen.state["_version"], date)
        return False
