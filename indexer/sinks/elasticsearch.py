"""Documents into an index on Elasticsearch or OpenSearch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache

from indexer.document.document import Document
from indexer.document.errors import SinkError
from indexer.document.field_style import FieldStyle
from indexer.document.tally import Tally
from indexer.engine.connection import Server, connect, session
from indexer.engine.index import find_index, make_searchable, prepare_index
from indexer.engine.names import check_index_name
from indexer.sinks.bulk import BulkLimits, BulkWriter, Destination

__all__ = ["BulkLimits", "ElasticsearchSink"]

# One client a process, whose connections outlast a shard.
_shared_client = cache(connect)


@dataclass
class ElasticsearchSink:
    """`prepare` settles which index is meant, so send the sink to workers after that."""

    server: Server
    index: str
    bulk: BulkLimits = field(default_factory=BulkLimits)
    index_shards: int | None = None
    style: FieldStyle = FieldStyle.DOT
    _destination: Destination | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        check_index_name(self.index)

    def prepare(self) -> str:
        with session(self.server) as client:
            index = prepare_index(client, self.index, self.style, self.index_shards)
        self._destination = Destination(self.server, index.name, index.uuid, self.style)
        return index.uuid

    def holds(self, name: str) -> bool:
        """An index loses its documents together with its identity."""
        return True

    @contextmanager
    def open(self, name: str, tally: Tally) -> Iterator[Callable[[Document], None]]:
        assert self._destination, "prepare() comes first"
        writer = BulkWriter(_shared_client(self.server), self._destination, self.bulk, tally)
        yield writer.write
        writer.close()

    def finish(self) -> None:
        if self._destination is None:
            return
        with session(self.server, SinkError) as client:
            index = find_index(client, self._destination.index)
            if index is None or index.uuid != self._destination.uuid:
                raise self._destination.deleted()
            make_searchable(client, index)
