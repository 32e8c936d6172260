"""Documents into an index on Elasticsearch or OpenSearch."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache

from elasticsearch import Elasticsearch

from indexer.common.errors import SinkError
from indexer.document.document import FORMAT_VERSION
from indexer.document.field_style import FieldStyle
from indexer.document.tally import Tally
from indexer.servers.elasticsearch.connection import Server, session
from indexer.servers.elasticsearch.counting import (
    count_all,
    count_by_source,
    count_present,
    refresh,
    refresh_whole,
)
from indexer.servers.elasticsearch.id_scheme import IdScheme
from indexer.servers.elasticsearch.index import Index, existing_index, prepare_index
from indexer.servers.elasticsearch.lean_import import blank_instance
from indexer.servers.elasticsearch.lineage import identity_of
from indexer.servers.elasticsearch.mapping import format_version, stamp
from indexer.servers.elasticsearch.names import check_index_name
from indexer.servers.elasticsearch.serving import (
    alias_holders,
    end_loading,
    merge_segments,
    switch_alias,
)
from indexer.servers.elasticsearch.vectors import VectorField, map_vectors
from indexer.sinks.elasticsearch.bulk import BulkLimits, BulkSender, OpenIndex
from indexer.sinks.elasticsearch.pacing import Nodes
from indexer.sinks.elasticsearch.upkeep import IndexUpkeep
from indexer.sinks.item import distinct_uuids
from indexer.sinks.sending import overlapping_writer
from indexer.sinks.sink import CountingSink, Write
from indexer.sinks.vector_checks import check_announced

logger = logging.getLogger(__name__)

# One set a process: connections, and what is known of the nodes, outlast a shard.
_shared_nodes = cache(Nodes)


@dataclass
class ElasticsearchSink(CountingSink):
    """`prepare` or `attach` settles which index is meant. Send the sink to workers after that."""

    takes_vectors = True

    server: Server
    index: str
    bulk: BulkLimits = field(default_factory=BulkLimits)
    index_shards: int | None = None
    style: FieldStyle = FieldStyle.DOT
    id_from: str = "record"
    uuid_prefix: str = "warcdex"
    _destination: OpenIndex | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        check_index_name(self.index)

    def __reduce__(self) -> tuple[object, ...]:
        return blank_instance, (type(self).__module__, type(self).__name__), vars(self)

    def prepare(self) -> str:
        scheme, expected = IdScheme(self.id_from), self.expected_vectors
        with session(self.server) as client:
            index = prepare_index(
                client,
                self.index,
                self.style,
                scheme,
                self.index_shards,
                for_vectors=expected is not None,
            )
            vectors = (
                map_vectors(client, index, expected) if expected else VectorField.of(index.mapping)
            )
            check_announced(f"index '{index.name}'", vectors.space if vectors else None, expected)
            first_load = index.loading or (
                scheme is IdScheme.URL and not count_all(client, index.name)
            )
        if format_version(index.mapping) < FORMAT_VERSION:
            logger.info(
                "The index '%s' has the analyzers of an earlier release. `warcdex migrate` gives "
                "it the current ones, which find more spellings of a word.",
                self.index,
            )
        return self._settle_on(index, first_load, vectors)

    def attach(self) -> str:
        """For an index that exists, with the field style and id scheme that it has."""
        with session(self.server) as client:
            index = existing_index(client, self.index)
        return self._settle_on(index, index.loading, VectorField.of(index.mapping))

    def _settle_on(self, index: Index, first_load: bool, vectors: VectorField | None) -> str:
        found = stamp(index.mapping)
        style = FieldStyle(found["field_style"])
        prefix = self.uuid_prefix if found["id_scheme"] == IdScheme.URL else None
        identity = identity_of(index)
        self._destination = OpenIndex(
            self.server, index.name, index.uuid, identity, style, prefix, first_load, vectors
        )
        return identity

    @contextmanager
    def open(self, name: str, tally: Tally) -> Iterator[Write]:
        assert self._destination, "prepare() comes first"
        sender = BulkSender(_shared_nodes(self.server), self._destination, self.bulk)
        with overlapping_writer(sender, self.bulk.docs, self.bulk.bytes, tally) as write:
            yield write
        sender.confirm_index()

    def finish(self, complete: bool) -> None:
        if self._destination is None:
            return
        # The run may have stopped because the server is gone, which must not hold up the exit.
        with self._session(hurried=not complete) as (client, index):
            refresh(client, index.name)
            if complete:
                end_loading(client, index)

    @property
    def upkeep(self) -> IndexUpkeep:
        assert self._destination, "prepare() or attach() comes first"
        return IndexUpkeep(_shared_nodes(self.server), self._destination, self.bulk)

    def finalize(self, *, replicas: int | None, force_merge: bool, alias: str | None) -> None:
        with self._session() as (client, index):
            if alias is not None:
                alias_holders(client, alias)  # Refuses a bad name now, and not hours later.
            refresh(client, index.name)
            # Before there are replicas, which then copy the result and need not merge too.
            if force_merge:
                merge_segments(client, index.name)
                refresh(client, index.name)
            changes = end_loading(client, index, replicas)
            done = " and ".join(changes) or "left its settings as they were"
            logger.info("Refreshed '%s', %s.", index.name, done)
            if alias is not None:
                switch_alias(client, alias, index.name)

    def count_by_source(self) -> dict[str, int]:
        with self._session() as (client, index):
            refresh_whole(client, index.name)
            return count_by_source(client, index.name)

    def count_missing(self, ids: bytes) -> int:
        assert self._destination, "prepare() or attach() comes first"
        wanted = [self._destination.style.uuid(one) for one in distinct_uuids(ids)]
        with self._session() as (client, index):
            refresh_whole(client, index.name)
            return len(wanted) - count_present(client, index.name, wanted)

    @contextmanager
    def _session(self, hurried: bool = False) -> Iterator[tuple[Elasticsearch, Index]]:
        assert self._destination, "prepare() or attach() comes first"
        server = replace(self.server, timeout=None) if hurried else self.server
        with session(server, SinkError) as client:
            index = self._destination.find(client)
            patient = self.server.timeout
            yield client.options(request_timeout=patient) if patient else client, index
