"""One load of documents is sent on a thread of its own, while the task gathers the next."""

import sys
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import orjson

from indexer.document.document import Document
from indexer.document.errors import SetupError, SinkError
from indexer.document.tally import Tally
from indexer.document.vectors import VectorSpace
from indexer.engine.connection import session
from indexer.engine.index import find_index
from indexer.engine.vectors import VectorField, map_vectors, other_model
from indexer.sinks.bulk import BulkLimits, BulkSender, Destination, Item, bulk_item
from indexer.sinks.pacing import Nodes
from indexer.sinks.sink import Write

# The sender needs the GIL back after each piece that it sends, which under TLS is 16 KB. A busy
# task would keep it waiting for Python's usual 5 ms each time.
_SWITCH_SECONDS = 0.0005


@contextmanager
def overlapping_writer(
    nodes: Nodes, destination: Destination, limits: BulkLimits, tally: Tally
) -> Iterator[Write]:
    # Never put back: tasks have their process to themselves.
    sys.setswitchinterval(min(sys.getswitchinterval(), _SWITCH_SECONDS))
    sender = BulkSender(nodes, destination, limits)
    with ThreadPoolExecutor(1, "bulk-sender") as thread:
        writer = _Writer(sender, thread, destination, limits, tally)
        try:
            yield writer.write
            writer.flush()
        except BaseException:
            sender.abandon()
            raise
    sender.confirm_index()


def _map_unannounced(destination: Destination, space: VectorSpace) -> VectorField:
    with session(destination.server, SinkError) as client:
        index = find_index(client, destination.index)
        if index is None or index.uuid != destination.uuid:
            raise destination.deleted()
        try:
            return map_vectors(client, index, space)
        except SetupError as error:
            raise SinkError(str(error)) from None


class _Writer:
    """Lives on the task's thread, which alone writes the task's tally."""

    def __init__(
        self,
        sender: BulkSender,
        thread: Executor,
        destination: Destination,
        limits: BulkLimits,
        tally: Tally,
    ) -> None:
        self._sender, self._thread = sender, thread
        self._destination, self._limits, self._tally = destination, limits, tally
        self._items: list[Item] = []
        self._bytes = 0
        self._out: Future[None] | None = None

    def write(self, document: Document) -> None:
        if self._out and self._out.done():
            self._collect()
        if (space := document.vector_space) and (fault := self._vector_fault(space)):
            self._tally.fail(document.origin, document.id, fault)
            return
        try:
            item = bulk_item(document, self._destination)
        except orjson.JSONEncodeError as error:
            self._tally.fail(document.origin, document.id, f"cannot be written as JSON: {error}")
            return
        if self._bytes + len(item.lines) > self._limits.bytes:
            self._hand_over()
        self._items.append(item)
        self._bytes += len(item.lines)
        if len(self._items) >= self._limits.docs or self._bytes >= self._limits.bytes:
            self._hand_over()

    def flush(self) -> None:
        self._hand_over()
        self._collect()

    def _vector_fault(self, space: VectorSpace) -> str | None:
        """Another model is the fault of the run, and an odd length that of one document."""
        field = self._destination.vectors
        if field is None:
            field = _map_unannounced(self._destination, space)
            self._destination = replace(self._destination, vectors=field)
        if space.model != field.space.model:
            raise SinkError(other_model(self._destination.index, field.space, space))
        if space != field.space:
            return f"its embedding has {space.dimensions} dimensions, not {field.space.dimensions}"
        return None

    def _hand_over(self) -> None:
        if self._items:
            # With one load out at a time, memory is bounded and writes to an id stay in order.
            self._collect()
            self._out = self._thread.submit(self._sender.send, self._items)
            self._items, self._bytes = [], 0

    def _collect(self) -> None:
        if self._out:
            self._out.exception()  # Waits. What was settled before an error counts too.
            self._sender.move_counts_to(self._tally)
            self._out.result()
            self._out = None
