"""Upkeep of a collection on Solr."""

from collections.abc import Sequence

from indexer.common.parts import in_parts
from indexer.servers.solr.server import patiently
from indexer.sinks.solr.store import CollectionStore
from indexer.sinks.solr.updates import OpenCollection, stopping
from indexer.sinks.store import PAGE, Filter
from indexer.sinks.store_upkeep import StoreUpkeep


class CollectionUpkeep(StoreUpkeep):
    def __init__(self, destination: OpenCollection) -> None:
        super().__init__(CollectionStore(destination))
        self._destination = destination

    def refresh(self) -> None:
        with stopping():
            patiently(self._destination.confirm, self._destination.patience)
            self._destination.count({"q": "*:*"})  # A commit would wait for a missing index shard.
            self._destination.await_replay()
            self._destination.commit()

    def absent(self, uuids: Sequence[str]) -> list[str]:
        self.refresh()
        absent = []
        for part in in_parts(dict.fromkeys(uuids), PAGE):
            held = {one["uuid"] for one in self._store.find(Filter({"uuid": part}), ())}
            absent += [one for one in part if one not in held]
        return absent
