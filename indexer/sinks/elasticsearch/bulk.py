"""Bulk requests: bounded in size, and repeated until every document has its answer."""

import re
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import orjson
from elasticsearch import ApiError, Elasticsearch, TransportError

from indexer.common.backoff import PATIENCE, Backoff
from indexer.common.errors import SetupError, SinkError
from indexer.document.document import Document
from indexer.document.field_style import FieldStyle
from indexer.document.tally import Skip
from indexer.document.vectors import VectorSpace
from indexer.servers.elasticsearch.connection import Server, describe, local_death, reason, session
from indexer.servers.elasticsearch.index import Index, current_uuid, find_index
from indexer.servers.elasticsearch.lineage import identity_of, is_switching
from indexer.servers.elasticsearch.vectors import (
    PACKED,
    VectorField,
    VectorType,
    map_vectors,
    packed,
)
from indexer.sinks.elasticsearch.newest import address_uuid, capture_version, newer_is_stored
from indexer.sinks.elasticsearch.pacing import Nodes, RequestSize
from indexer.sinks.item import REVISION, Item
from indexer.sinks.sending import BULK_BYTES, BULK_DOCS, Sender, stopped
from indexer.sinks.turns import taking_turns

# Without `status`, the items that succeeded would vanish, and the positions with them.
_ANSWER_PARTS = "errors,items.*.status,items.*.error"
_CREATED, _REPLACED, _BAD_REQUEST, _CONFLICT, _TOO_LARGE = 201, 200, 400, 409, 413
_BLOCKED = 403
_MIGRATING = (
    "The index '{0}' takes no writes during the last steps of its migration. If that has stopped, "
    "run `warcdex migrate` again, or give it up with `abandon`."
)
_LAST_LOOK_SECONDS = 5
# These come with status 400 like a bad document, but are the fault of the index.
_INDEX_FAULTS = re.compile(
    r"^(index_closed|invalid_index_name)_exception|Limit of total fields \[\d+\]"
    r"|^illegal_argument_exception: pipeline with id .* does not exist"
)


@dataclass(frozen=True)
class BulkLimits:
    docs: int = BULK_DOCS
    bytes: int = BULK_BYTES
    patience: float = PATIENCE
    """The seconds for which the server may take nothing before the run stops."""
    refused_retries: int | None = None
    """In place of `patience`: how often in a row refused documents are sent again. -1: no end."""
    refused_wait: float | None = None
    """In place of growing pauses: the seconds before they are."""
    unanswered_retries: int | None = None
    """As `refused_retries`, for time-outs and failed connections."""


@dataclass(frozen=True)
class OpenIndex:
    server: Server
    index: str
    uuid: str
    identity: str
    style: FieldStyle
    url_prefix: str | None = None
    """The UUID prefix, if ids are made from addresses."""
    first_load: bool = False
    """Whether all that the index holds is from this run, its other batches and earlier attempts."""
    vectors: VectorField | None = None

    def find(self, client: Elasticsearch) -> Index:
        """As it is now, or the index that a migration has put in its place."""
        index = find_index(client, self.index)
        if index is None or identity_of(index) != self.identity:
            raise SinkError(
                f"The index '{self.index}' was deleted during the run, with the pages in it. "
                "Run the command again to fill a new one."
            )
        return index


def _may_pass(status: int) -> bool:
    # The credentials were good when the run began, but a node that is starting knows no accounts
    # yet. An index that is gone for good is noticed before the next request.
    return status in (401, 404, 408, 429) or status >= 500


def _conditional(item: Item, stored: Mapping[str, Any]) -> Item | None:
    action = {"create": {"_id": stored["_id"]}}
    if stored["found"]:
        seen = {"if_seq_no": stored["_seq_no"], "if_primary_term": stored["_primary_term"]}
        action = {"index": action["create"] | seen}
    lines = orjson.dumps(action) + item.encoded[item.encoded.index(b"\n") :]
    return item._replace(encoded=lines).over(stored.get("_source", {}))


class BulkSender(Sender):
    def __init__(self, nodes: Nodes, destination: OpenIndex, limits: BulkLimits) -> None:
        super().__init__(f"index '{destination.index}'")
        self._nodes = nodes
        self._destination = destination
        self._vectors = destination.vectors
        self._refused = Backoff(limits.patience, limits.refused_retries, limits.refused_wait)
        self._unanswered = Backoff(limits.patience, limits.unanswered_retries)
        self._unread = Backoff(limits.patience)
        self._failures_in_a_row = 0
        self._queue: deque[Item] = deque()
        self._size = RequestSize(limits.bytes)

    def vectors(self, offered: VectorSpace) -> VectorSpace:
        if self._vectors is None:
            with session(self._destination.server, SinkError) as client:
                index = self._destination.find(client)
                try:
                    self._vectors = map_vectors(client, index, offered)
                except SetupError as error:
                    raise SinkError(str(error)) from None
        return self._vectors.space

    def item(self, document: Document) -> Item:
        version, versioning = None, b""
        if (prefix := self._destination.url_prefix) is not None:
            if document.url:  # A table's rows may have none.
                document = replace(document, uuid=address_uuid(prefix, document.url))
            version = capture_version(document)
            versioning = b',"version":%d,"version_type":"external"' % version
        fields = document.fields(self._destination.style)
        if document.embedding and self._vectors and self._vectors.type is VectorType.EXACT:
            fields[PACKED] = packed(document.embedding)
        item = Item.of(document, orjson.dumps(fields), version)
        # A revision cannot be the server's version, since stored documents have other versions.
        lines = b'{"%b":{"_id":%b%b}}\n%b\n' % (
            b"index" if item.revision is None else b"create",
            orjson.dumps(fields["uuid"]),
            versioning,
            item.encoded,
        )
        return item._replace(encoded=lines)

    def send(self, items: Sequence[Item]) -> None:
        self._queue.extend(items)
        while self._queue and not self.abandoned.is_set():
            self._send_some()

    def confirm_index(self) -> None:
        while not self._attempt(self._check_index):
            pass

    def _send_some(self) -> None:
        items = self._take()
        try:
            if not self._attempt(lambda client: self._send(client, items)):
                self._put_back(items)
        except SinkError:
            # An index that is deleted under a request makes it fail in many ways.
            with suppress(ApiError, TransportError), self._nodes.next() as client:
                self._check_index(client.options(request_timeout=_LAST_LOOK_SECONDS))
            raise

    def _attempt(self, request: Callable[[Elasticsearch], None]) -> bool:
        """False if it failed in a way that may pass. Pauses if no other node is left to try."""
        try:
            with self._nodes.next() as client:
                request(client)
        except (ApiError, TransportError) as error:
            cause = describe(error, self._destination.server)
            if isinstance(error, ApiError) and not _may_pass(error.status_code):
                raise stopped(cause) from None
            # With the same heap, it would be of no use to wait for a restart.
            death = isinstance(error, TransportError) and local_death(self._destination.server)
            if death and death.out_of_heap:
                raise stopped(cause) from None
            self._failures_in_a_row += 1
            if self._failures_in_a_row >= len(self._nodes):
                backoff = self._refused if isinstance(error, ApiError) else self._unanswered
                self._pause(backoff, cause)
            return False
        self._failures_in_a_row = 0
        return True

    def _pause(self, backoff: Backoff, cause: str) -> None:
        if not backoff.wait(self.abandoned):
            raise stopped(backoff.gave_up(cause))

    def _take(self) -> list[Item]:
        items = [self._queue.popleft()]
        size = len(items[0].encoded)
        while self._queue and size + len(self._queue[0].encoded) <= self._size.bytes:
            items.append(self._queue.popleft())
            size += len(items[-1].encoded)
        return items

    def _put_back(self, items: list[Item]) -> None:
        self._queue.extendleft(reversed(items))

    def _check_index(self, client: Elasticsearch) -> None:
        # A server makes a missing index anew on the first write, and reports success.
        if current_uuid(client, self._destination.index) != self._destination.uuid:
            index = self._destination.find(client)
            self._destination = replace(self._destination, index=index.name, uuid=index.uuid)

    def _waits_for_migration(self, client: Elasticsearch, results: list[dict[str, Any]]) -> bool:
        if not any(result["status"] == _BLOCKED for result in results):
            return False
        index = self._destination.find(client)
        # The second look is for a switch that came after the first.
        return is_switching(client, index) or (
            current_uuid(client, self._destination.index) != self._destination.uuid
        )

    def _send(self, client: Elasticsearch, items: list[Item]) -> None:
        self._check_index(client)
        # In place, since these are what is put back if the request fails.
        items[:] = self._without_superseded(client, items)
        if not items:
            return
        body = b"".join(item.encoded for item in items)
        try:
            with taking_turns(self._destination.server, items, self.abandoned):
                answer = client.bulk(
                    index=self._destination.index,
                    operations=body,  # type: ignore[arg-type]
                    filter_path=_ANSWER_PARTS,
                )
        except (ApiError, TransportError) as error:
            if not isinstance(error, ApiError) or error.status_code != _TOO_LARGE:
                # Size can be behind a 429, a time-out or a dropped connection as well.
                if self._failures_in_a_row + 1 >= len(self._nodes):
                    self._size.refused(len(body))
                raise
            self._size.too_large(len(body))
            if len(items) > 1:
                self._put_back(items)
            else:
                self._fail(items[0], f"{len(body)} bytes are more than the server takes (HTTP 413)")
            return
        self._unanswered.reset()
        results = self._results(answer.body, len(items))
        self._settle(items, results, len(body), self._waits_for_migration(client, results))

    def _without_superseded(self, client: Elasticsearch, items: list[Item]) -> list[Item]:
        """A contested item is then written only if the stored one stays as it was seen here."""
        ids = [self._destination.style.uuid(item.uuid) for item in items if item.contested]
        if not ids:
            return items
        answer = client.mget(index=self._destination.index, ids=ids, source_includes=REVISION)
        if failed := [one["error"] for one in answer["docs"] if "error" in one]:
            why = reason(500, failed[0])
            self._pause(self._unread, f"{self._destination.server} gives no revisions ({why}).")
            self._put_back(items)
            return []
        self._unread.reset()
        found = iter(answer["docs"])
        kept = [_conditional(item, next(found)) if item.contested else item for item in items]
        self.settled.skipped.update(Skip.SUPERSEDED.value for item in kept if item is None)
        return [item for item in kept if item]

    def _results(self, answer: object, count: int) -> list[dict[str, Any]]:
        entries = answer.get("items", ()) if isinstance(answer, dict) else ()
        if len(entries) != count:
            raise stopped(
                f"{self._destination.server} answered for {len(entries)} of {count} documents. "
                "Check any proxy in front of it."
            )
        return [entry.get("create") or entry["index"] for entry in entries]

    def _settle(
        self, items: list[Item], results: list[dict[str, Any]], sent_bytes: int, migrating: bool
    ) -> None:
        again, refused, cause = [], 0, ""
        for item, result in zip(items, results, strict=True):
            status = result["status"]
            if status in (_CREATED, _REPLACED):
                first_load = self._destination.first_load
                self.count_written(item, replaced=status == _REPLACED, first_load=first_load)
                continue
            why = reason(status, result.get("error"))
            if status == _CONFLICT and item.version is not None:
                if item.rewriting or newer_is_stored(why, item.version):
                    self.settled.skip(Skip.SUPERSEDED)
                else:
                    lines = item.encoded.replace(b'"external"', b'"external_gte"', 1)
                    again.append(item._replace(encoded=lines, rewriting=True))
            elif status == _CONFLICT and item.revision is not None:
                again.append(item._replace(contested=True))
            elif status == _BAD_REQUEST and not _INDEX_FAULTS.search(why):
                self._fail(item, why)
            else:
                cause = f"{self._destination.server} refuses documents ({why})."
                if migrating:
                    cause = _MIGRATING.format(self._destination.index)
                elif not _may_pass(status):
                    raise stopped(cause)
                again.append(item)
                refused += 1
        self._put_back(again)
        if refused < len(items):
            self._refused.reset()
        if refused:
            self._size.refused(sent_bytes)
            self._pause(self._refused, cause)
        else:
            self._size.taken(sent_bytes)

    def _fail(self, item: Item, why: str) -> None:
        self.settled.fail(item.origin, item.id, why)
