"""One load of documents goes to Solr on a thread of its own, while the task gathers the next."""

from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import orjson

from indexer.document.document import Document
from indexer.document.errors import SinkError
from indexer.document.tally import Tally
from indexer.document.vectors import VectorSpace
from indexer.engine.solr.fields import solr_fields
from indexer.engine.solr.patience import patiently
from indexer.sinks.sink import Write
from indexer.sinks.solr_updates import Destination, Item, Sender, stopping


@contextmanager
def solr_writer(
    destination: Destination, most_docs: int, most_bytes: int, tally: Tally
) -> Iterator[Write]:
    with ThreadPoolExecutor(1, "solr-sender") as thread:
        writer = _Writer(thread, destination, most_docs, most_bytes, tally)
        try:
            yield writer.write
            writer.flush()
        except BaseException:
            writer.sender.abandoned.set()
            raise


class _Writer:
    """Lives on the task's thread, which alone writes the task's tally."""

    def __init__(
        self,
        thread: Executor,
        destination: Destination,
        most_docs: int,
        most_bytes: int,
        tally: Tally,
    ) -> None:
        self.sender = Sender(destination)
        self._thread, self._destination, self._tally = thread, destination, tally
        self._most_docs, self._most_bytes = most_docs, most_bytes
        self._vectors = destination.stamp.vectors
        self._items: list[Item] = []
        self._bytes = 0
        self._out: tuple[Future[None], Tally] | None = None

    def write(self, document: Document) -> None:
        if (space := document.vector_space) and (fault := self._vector_fault(space)):
            self._tally.fail(document.origin, document.id, fault)
            return
        try:
            json = orjson.dumps(solr_fields(document))
        except orjson.JSONEncodeError as error:
            self._tally.fail(document.origin, document.id, f"cannot be written as JSON: {error}")
            return
        if self._bytes + len(json) > self._most_bytes:
            self._hand_over()
        self._items.append(Item(json, document.origin, document.id, document.uuid))
        self._bytes += len(json)
        if len(self._items) >= self._most_docs:
            self._hand_over()

    def flush(self) -> None:
        self._hand_over()
        self._collect()

    def _vector_fault(self, space: VectorSpace) -> str | None:
        """Another model is the fault of the run, and an odd length that of one document."""
        collection, patience = self._destination.collection, self._destination.patience
        if not self._vectors:
            with stopping():
                patiently(self._destination.confirm, patience)
                self._vectors = patiently(partial(collection.add_vectors, space), patience)
        if space.model != self._vectors.model:
            raise SinkError(collection.other_model(self._vectors, space))
        if space != self._vectors:
            wanted = self._vectors.dimensions
            return f"its embedding has {space.dimensions} dimensions, not {wanted}"
        return None

    def _hand_over(self) -> None:
        if self._items:
            # With one load out at a time, memory is bounded and writes to an id stay in order.
            self._collect()
            settled = Tally()
            self._out = self._thread.submit(self.sender.send, self._items, settled), settled
            self._items, self._bytes = [], 0

    def _collect(self) -> None:
        if self._out:
            (sending, settled), self._out = self._out, None
            sending.exception()  # Waits. What was settled before an error counts too.
            self._tally.indexed += settled.indexed
            self._tally.replaced += settled.replaced
            self._tally.failures += settled.failures
            self._tally.ids += settled.ids
            sending.result()
