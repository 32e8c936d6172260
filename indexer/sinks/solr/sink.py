"""Documents into a collection on Solr."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial

import orjson

from indexer.common.backoff import PATIENCE
from indexer.common.takedowns import Takedowns
from indexer.document.tally import Tally
from indexer.servers.solr.collection import Collection
from indexer.servers.solr.server import SolrServer, patiently
from indexer.servers.solr.takedowns import CollectionHolder
from indexer.sinks.sending import BULK_BYTES, BULK_DOCS, overlapping_writer
from indexer.sinks.sink import Write
from indexer.sinks.solr.updates import OpenCollection, SolrSender, stopping
from indexer.sinks.solr.upkeep import CollectionUpkeep
from indexer.sinks.takedowns import TakedownSink
from indexer.sinks.vector_checks import check_announced


@dataclass
class SolrSink(TakedownSink):
    """`prepare` or `attach` settles which collection is meant. Send it to workers after that."""

    takes_vectors = True

    server: SolrServer
    collection: str
    index_shards: int | None = None
    bulk_docs: int | None = None
    bulk_bytes: int | None = None
    patience: float = PATIENCE
    _settled: OpenCollection | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self._collection = Collection(self.server, self.collection)

    def prepare(self) -> str:
        stamp = self._collection.prepare(self.index_shards)
        if expected := self.expected_vectors:
            held = patiently(partial(self._collection.add_vectors, expected), self.patience)
            stamp = stamp._replace(vectors=held)
        check_announced(f"collection '{self.collection}'", stamp.vectors, expected)
        destination = OpenCollection(self._collection, stamp, self.patience)
        self._settled = replace(destination, first_load=destination.is_empty())
        self._rules_at_start = self.takedowns().names
        return stamp.identity

    def attach(self) -> str:
        self._settled = OpenCollection(self._collection, self._collection.existing(), self.patience)
        self._rules_at_start = self.takedowns().names
        return self._settled.stamp.identity

    def takedowns(self) -> Takedowns:
        with stopping():
            return CollectionHolder(self._collection, self.patience).rules()

    def _sweep(self, takedowns: Takedowns) -> int:
        return CollectionHolder(self._collection, self.patience).sweep(takedowns)

    def _writer(self, tally: Tally) -> AbstractContextManager[Write]:
        limits = self.bulk_docs or BULK_DOCS, self.bulk_bytes or BULK_BYTES
        return overlapping_writer(SolrSender(self._destination), *limits, tally)

    @property
    def upkeep(self) -> CollectionUpkeep:
        return CollectionUpkeep(self._destination)

    def finish(self, complete: bool) -> None:
        if self._settled:
            # The run may have stopped because the server is gone, which must not hold up the exit.
            patience = self.patience if complete else 0
            with stopping():
                replace(self._settled, patience=patience).commit()
                takedowns = CollectionHolder(self._collection, patience).rules()
            self._clear_after_load(takedowns, complete)

    def count_by_source(self) -> dict[str, int]:
        files = {"files": {"type": "terms", "field": "source_file", "limit": -1}}
        self.upkeep.refresh()
        with stopping():
            found = self._destination.count({"q": "*:*", "json.facet": orjson.dumps(files)})[
                "facets"
            ]
        return {one["val"]: one["count"] for one in found.get("files", {}).get("buckets", ())}

    @property
    def _destination(self) -> OpenCollection:
        assert self._settled, "prepare() or attach() comes first"
        return self._settled
