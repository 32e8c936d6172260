"""Update requests to Solr, repeated and halved until every document has its answer."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import NamedTuple
from uuid import UUID

from indexer.document.capture import Origin
from indexer.document.errors import SetupError, SinkError
from indexer.document.tally import Tally
from indexer.engine.solr.collection import NOT_FOUND, Collection
from indexer.engine.solr.configset import update_chain
from indexer.engine.solr.patience import patiently
from indexer.engine.solr.schema import Stamp
from indexer.engine.solr.server import SolrError

_BAD_REQUEST, _FORBIDDEN, _TOO_LARGE = 400, 403, 413
# These come with status 400 like a bad document, but are the fault of the collection. A field for
# vectors is unknown until the schema that has it has reached every replica.
_COLLECTION_FAULTS = re.compile(
    r"unknown field '|missing required field|unknown UpdateRequestProcessorChain"
    r"|Could not find collection"
)


class Item(NamedTuple):
    json: bytes
    origin: Origin
    id: str
    uuid: str


@contextmanager
def stopping() -> Iterator[None]:
    """Once a run is under way, a fault of the server stops it."""
    try:
        yield
    except SetupError as error:
        resume = "Once that is put right, the same command resumes the run."
        raise SinkError(f"{error} {resume}") from None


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


class Sender:
    """For one thread at a time. Only `abandoned` may be set while another one sends."""

    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self.abandoned = Event()

    def send(self, items: Sequence[Item], tally: Tally) -> None:
        with stopping():
            held = patiently(partial(self._held, items), self._destination.patience, self.abandoned)
            self._settle(items, held, tally)

    def _held(self, items: Sequence[Item]) -> set[str]:
        """Solr does not say which writes replace a document. This sees uncommitted ones too."""
        collection = self._destination.collection
        ids = ",".join(re.sub(r"[\\,]", r"\\\g<0>", item.uuid) for item in items)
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

    def _settle(self, items: Sequence[Item], held: set[str], tally: Tally) -> None:
        """Solr ends a request at its first bad document, which halving finds.

        Its tolerant mode would report a replica's outage as a fault of each document.
        """
        if self.abandoned.is_set():
            return
        body = b"[%b]" % b",".join(item.json for item in items)
        try:
            update = partial(self._destination.update, body)
            patiently(update, self._destination.patience, self.abandoned)
        except SolrError as error:
            if error.may_pass or error.status not in (_BAD_REQUEST, _TOO_LARGE):
                raise
            if half := len(items) // 2:
                self._settle(items[:half], held, tally)
                self._settle(items[half:], held, tally)
            else:
                # A proxy that refuses every request is no fault of the document.
                patiently(partial(self._destination.update, b"[]"), self._destination.patience)
                too_large = f"{len(body)} bytes are more than the server takes (HTTP 413)"
                why = too_large if error.status == _TOO_LARGE else error.reason
                tally.fail(items[0].origin, items[0].id, why)
            return
        for item in items:
            tally.indexed += 1
            tally.replaced += item.uuid in held
            held.add(item.uuid)
            with suppress(ValueError):  # A MapFile's key is the id, whatever it looks like.
                tally.ids += UUID(item.uuid).bytes
