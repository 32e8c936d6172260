"""Update requests to Solr, repeated and halved until every document has its answer."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import orjson

from indexer.document.document import Document
from indexer.document.errors import SetupError, SinkError
from indexer.document.vectors import VectorSpace
from indexer.engine.solr.collection import NOT_FOUND, Collection
from indexer.engine.solr.configset import update_chain
from indexer.engine.solr.fields import solr_fields
from indexer.engine.solr.patience import patiently
from indexer.engine.solr.schema import Stamp
from indexer.engine.solr.server import SolrError
from indexer.sinks.item import Item
from indexer.sinks.overlap import Sender, stopped

_BAD_REQUEST, _FORBIDDEN, _TOO_LARGE = 400, 403, 413
# These come with status 400 like a bad document, but are the fault of the collection. A field for
# vectors is unknown until the schema that has it has reached every replica.
_COLLECTION_FAULTS = re.compile(
    r"unknown field '|missing required field|unknown UpdateRequestProcessorChain"
    r"|Could not find collection"
)


@contextmanager
def stopping() -> Iterator[None]:
    """Once a run is under way, a fault of the server stops it."""
    try:
        yield
    except SetupError as error:
        raise stopped(str(error)) from None


@dataclass(frozen=True)
class Destination:
    collection: Collection
    stamp: Stamp
    patience: float

    def confirm(self) -> None:
        """That it is still the collection that the run began with."""
        found = self.collection.find()
        if not found or found.identity != self.stamp.identity:
            raise SinkError(
                f"The collection '{self.collection.name}' was deleted during the run, with the "
                "pages in it. Run the command again to fill a new one."
            )

    def commit(self) -> None:
        patiently(partial(self.update, b'{"commit":{}}'), self.patience)

    def update(self, body: bytes) -> None:
        chain = {"update.chain": update_chain(self.stamp.identity)}
        try:
            self.collection.server.post(f"{self.collection.name}/update", body, chain)
        except SolrError as error:
            if error.status in NOT_FOUND or _COLLECTION_FAULTS.search(error.reason):
                self.confirm()
                error.may_pass = True
            raise


class SolrSender(Sender):
    def __init__(self, destination: Destination) -> None:
        super().__init__(f"collection '{destination.collection.name}'")
        self._destination = destination
        self._vectors = destination.stamp.vectors

    def vectors(self, offered: VectorSpace) -> VectorSpace:
        if not self._vectors:
            collection, patience = self._destination.collection, self._destination.patience
            with stopping():
                patiently(self._destination.confirm, patience)
                self._vectors = patiently(partial(collection.add_vectors, offered), patience)
        return self._vectors

    def item(self, document: Document) -> Item:
        return Item.of(document, orjson.dumps(solr_fields(document)))

    def send(self, items: Sequence[Item]) -> None:
        with stopping():
            held = patiently(partial(self._held, items), self._destination.patience, self.abandoned)
            self._settle(items, held)

    def _held(self, items: Sequence[Item]) -> set[str]:
        """Solr does not say which writes replace a document. This sees uncommitted ones too."""
        collection = self._destination.collection
        ids = ",".join(item.uuid for item in items)
        try:
            answer = collection.server.query(f"{collection.name}/get", {"ids": ids, "fl": "uuid"})
        except SolrError as error:
            if error.status in NOT_FOUND:
                self._destination.confirm()
                error.may_pass = True
            # An account may be allowed to write and not to read.
            if error.status not in (_BAD_REQUEST, _FORBIDDEN, _TOO_LARGE):
                raise
            return set()
        return {one["uuid"] for one in answer["response"]["docs"]}

    def _settle(self, items: Sequence[Item], held: set[str]) -> None:
        """Solr ends a request at its first bad document, which halving finds.

        Its tolerant mode would report a replica's outage as a fault of each document.
        """
        if self.abandoned.is_set():
            return
        body = b"[%b]" % b",".join(item.encoded for item in items)
        try:
            update = partial(self._destination.update, body)
            patiently(update, self._destination.patience, self.abandoned)
        except SolrError as error:
            if error.may_pass or error.status not in (_BAD_REQUEST, _TOO_LARGE):
                raise
            if half := len(items) // 2:
                self._settle(items[:half], held)
                self._settle(items[half:], held)
            else:
                # A proxy that refuses every request is no fault of the document.
                patiently(partial(self._destination.update, b"[]"), self._destination.patience)
                too_large = f"{len(body)} bytes are more than the server takes (HTTP 413)"
                why = too_large if error.status == _TOO_LARGE else error.reason
                self.settled.fail(items[0].origin, items[0].id, why)
            return
        for item in items:
            self.settled.indexed += 1
            self.settled.replaced += item.uuid in held
            held.add(item.uuid)
            self.settled.ids += item.uuid_bytes
