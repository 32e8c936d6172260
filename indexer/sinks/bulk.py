"""Bulk requests: bounded in size, and repeated until every document has its answer."""

import random
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson
from elasticsearch import ApiError, Elasticsearch, TransportError

from indexer.document.capture import Origin
from indexer.document.document import Document
from indexer.document.errors import SetupError, SinkError
from indexer.document.field_style import FieldStyle
from indexer.document.tally import Tally
from indexer.engine.connection import Server, describe, reason
from indexer.engine.index import current_uuid

# Without `status`, the items that succeeded would vanish, and the positions with them.
_ANSWER_PARTS = "errors,items.*.status,items.*.error"
_CREATED, _REPLACED, _BAD_REQUEST, _TOO_LARGE = 201, 200, 400, 413
# These come with status 400 like a bad document, but are the fault of the index.
_INDEX_FAULTS = ("index_closed_exception", "invalid_index_name_exception")
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 10.0
# A few counted retries would otherwise be used up within a second.
_FIRST_COUNTED_PAUSE = 1.0
_RECOVERY = 1.1


@dataclass(frozen=True)
class BulkLimits:
    docs: int = 1000
    bytes: int = 4 * 2**20
    patience: float = 120
    """The seconds for which the server may take nothing before the run stops."""
    refused_retries: int | None = None
    """In place of `patience`: how often in a row refused documents are sent again. -1: no end."""
    refused_wait: float | None = None
    """In place of growing pauses: the seconds before they are."""
    unanswered_retries: int | None = None
    """As `refused_retries`, for time-outs and failed connections."""

    def __post_init__(self) -> None:
        if self.docs < 1 or self.bytes < 1:
            raise SetupError("--bulk-docs and --bulk-bytes must be at least 1.")


@dataclass(frozen=True)
class Destination:
    server: Server
    index: str
    uuid: str
    style: FieldStyle

    def deleted(self) -> SinkError:
        return SinkError(
            f"The index '{self.index}' was deleted during the run, with the pages in it. "
            "Run the command again to fill a new one."
        )


class _Item(NamedTuple):
    lines: bytes
    origin: Origin
    id: str


class _Backoff:
    """Pauses that grow for as long as the server takes nothing."""

    def __init__(self, patience: float, retries: int | None, pause: float | None = None) -> None:
        self._patience, self._retries, self._fixed_pause = patience, retries, pause
        self.reset()

    def reset(self) -> None:
        self._pause = _FIRST_PAUSE if self._retries is None else _FIRST_COUNTED_PAUSE
        self._tries = 0
        self._failing_since: float | None = None

    def wait(self, cause: str) -> None:
        now = time.monotonic()
        self._tries += 1
        if self._retries is not None:
            if 0 <= self._retries < self._tries:
                raise SinkError(f"Gave up at attempt {self._tries}. {cause}")
        elif self._failing_since is None:
            self._failing_since = now
        elif now - self._failing_since >= self._patience:
            raise SinkError(f"Gave up after trying for {self._patience:g} seconds. {cause}")
        # Jitter keeps workers that were refused together from coming back together.
        jittered = self._pause * random.uniform(0.5, 1)
        time.sleep(jittered if self._fixed_pause is None else self._fixed_pause)
        self._pause = min(self._pause * 2, _LONGEST_PAUSE)


def _may_pass(status: int) -> bool:
    return status in (408, 429) or status >= 500


class BulkWriter:
    def __init__(
        self, client: Elasticsearch, destination: Destination, limits: BulkLimits, tally: Tally
    ) -> None:
        self._client = client
        self._destination = destination
        self._limits = limits
        self._tally = tally
        self._refused = _Backoff(limits.patience, limits.refused_retries, limits.refused_wait)
        self._unanswered = _Backoff(limits.patience, limits.unanswered_retries)
        self._queue: deque[_Item] = deque()
        self._queued_bytes = 0
        self._request_bytes = limits.bytes

    def write(self, document: Document) -> None:
        fields = document.fields(self._destination.style)
        try:
            lines = b'{"index":{"_id":%b}}\n%b\n' % (
                orjson.dumps(fields["uuid"]),
                orjson.dumps(fields),
            )
        except orjson.JSONEncodeError as error:
            self._tally.fail(document.origin, document.id, f"cannot be written as JSON: {error}")
            return
        self._queue.append(_Item(lines, document.origin, document.id))
        self._queued_bytes += len(lines)
        while len(self._queue) >= self._limits.docs or self._queued_bytes >= self._limits.bytes:
            self._send_some()

    def close(self) -> None:
        while self._queue:
            self._send_some()
        while not self._attempt(self._check_index):
            pass

    def _send_some(self) -> None:
        items = self._take()
        if not self._attempt(lambda: self._send(items)):
            self._put_back(items)

    def _attempt(self, request: Callable[[], None]) -> bool:
        """False, after a pause, if the request failed in a way that may pass."""
        try:
            request()
        except (ApiError, TransportError) as error:
            cause = describe(error, self._destination.server)
            if isinstance(error, ApiError) and not _may_pass(error.status_code):
                raise SinkError(cause) from None
            (self._refused if isinstance(error, ApiError) else self._unanswered).wait(cause)
            return False
        return True

    def _take(self) -> list[_Item]:
        items = [self._queue.popleft()]
        size = len(items[0].lines)
        while self._queue and size + len(self._queue[0].lines) <= self._request_bytes:
            items.append(self._queue.popleft())
            size += len(items[-1].lines)
        self._queued_bytes -= size
        return items

    def _put_back(self, items: list[_Item]) -> None:
        self._queue.extendleft(reversed(items))
        self._queued_bytes += sum(len(item.lines) for item in items)

    def _check_index(self) -> None:
        # A server makes a missing index anew on the first write, and reports success.
        if current_uuid(self._client, self._destination.index) != self._destination.uuid:
            raise self._destination.deleted()

    def _send(self, items: list[_Item]) -> None:
        self._check_index()
        body = b"".join(item.lines for item in items)
        try:
            answer = self._client.bulk(
                index=self._destination.index,
                operations=body,  # type: ignore[arg-type]
                filter_path=_ANSWER_PARTS,
            )
        except (ApiError, TransportError) as error:
            # Size can be behind a 429, a time-out or a dropped connection as well as a 413.
            self._request_bytes = min(len(body) // 2, self._request_bytes)
            if not isinstance(error, ApiError) or error.status_code != _TOO_LARGE:
                raise
            if len(items) > 1:
                self._put_back(items)
            else:
                self._fail(items[0], f"{len(body)} bytes are more than the server takes (HTTP 413)")
            return
        self._request_bytes = min(int(self._request_bytes * _RECOVERY) + 1, self._limits.bytes)
        self._settle(items, self._results(answer.body, len(items)))

    def _results(self, answer: object, count: int) -> list[dict[str, Any]]:
        entries = answer.get("items", ()) if isinstance(answer, dict) else ()
        if len(entries) != count:
            raise SinkError(
                f"{self._destination.server} answered for {len(entries)} of {count} documents. "
                "Check any proxy in front of it."
            )
        return [entry["index"] for entry in entries]

    def _settle(self, items: list[_Item], results: list[dict[str, Any]]) -> None:
        again, cause = [], ""
        for item, result in zip(items, results, strict=True):
            status = result["status"]
            if status in (_CREATED, _REPLACED):
                self._tally.indexed += 1
                self._tally.replaced += status == _REPLACED
                continue
            why = reason(status, result.get("error"))
            if status == _BAD_REQUEST and not why.startswith(_INDEX_FAULTS):
                self._fail(item, why)
                continue
            cause = f"{self._destination.server} refuses documents ({why})."
            if not _may_pass(status):
                raise SinkError(cause)
            again.append(item)
        self._unanswered.reset()
        if len(again) < len(items):
            self._refused.reset()
        if again:
            self._put_back(again)
            self._refused.wait(cause)

    def _fail(self, item: _Item, why: str) -> None:
        self._tally.fail(item.origin, item.id, why)
