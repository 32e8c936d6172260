"""Has the server copy the documents, in steps that each take seconds.

Every write to an index shard has the next sequence number, and a step copies the documents that
have those of a range. So a page that is written during the copy is met again in a later step.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any, NamedTuple

from elasticsearch import ApiError, Elasticsearch

from indexer.cluster.progress import OnProgress, Progress
from indexer.common.backoff import Backoff
from indexer.common.errors import WarcdexError
from indexer.servers.elasticsearch.connection import reason
from indexer.servers.elasticsearch.counting import count_all, refresh, refresh_whole
from indexer.servers.elasticsearch.index import Index
from indexer.servers.elasticsearch.migration.successor import Successor

Query = Mapping[str, Any]

_FIRST_STEP, _LARGEST_STEP = 100, 20_000
_STEP_SECONDS, _REQUEST_SECONDS = 10, 600
# The server holds a whole batch in its heap, and limits it by the number of documents alone.
_LONG = {"range": {"body_length": {"gt": 100_000}}}
_BATCHES = (({"must_not": _LONG}, 100), ({"must": _LONG}, 1))
_BAD_DOCUMENT, _CONFLICT = 400, 409
_BUSY = (404, 408, 429)


class SetbackError(WarcdexError):
    """A step has failed in a way that may pass."""


class _Step(NamedTuple):
    shard: int
    start: int
    end: int
    alias: str
    """As it was then, so that a step of an attempt that has failed writes no more."""


class Copier:
    def __init__(
        self,
        client: Elasticsearch,
        old: Index,
        new: Successor,
        parallel: int,
        on_progress: OnProgress,
    ) -> None:
        self._client, self._old, self._new = client, old, new
        self._parallel, self._show = parallel, on_progress
        self._shards = int(old.settings["number_of_shards"])
        self._step = _FIRST_STEP
        self._done = self.pages = 0

    def slow_down(self) -> None:
        self._step = _FIRST_STEP

    def catch_up(self, *, blocked: bool = False) -> int:
        """Copies what has been written up to now. Returns the number of those writes."""
        ends, copied = self._ends(blocked), self._new.state.copied
        behind = sum(max(end - copied.get(str(shard), 0), 0) for shard, end in ends.items())
        total = self._done + behind
        threads = ThreadPoolExecutor(self._parallel)
        try:
            while steps := list(islice(self._next_steps(ends), self._parallel)):
                self._show(Progress("Copying", self._done, total, self.pages))
                started = time.monotonic()
                self.pages += sum(threads.map(self._take, steps))
                is_quick = time.monotonic() - started < _STEP_SECONDS
                self._step = min(self._step * 2, _LARGEST_STEP) if is_quick else self._step // 2 + 1
                copied |= {str(step.shard): step.end for step in steps}
                self._new.save()
                self._done += sum(step.end - step.start for step in steps)
        finally:
            threads.shutdown(wait=False)  # The next claim ends their requests.
        if behind:
            self._show(Progress("Copying", total, total, self.pages))
        return behind

    def copy(self, query: Query, alias: str, shard: int | None = None) -> int:
        """Returns the number of documents."""
        source: dict[str, Any] = {"index": self._old.name}
        if shard is not None and self._shards > 1:
            # With as many slices as index shards, each slice is one of them.
            source["slice"] = {"id": shard, "max": self._shards}
        return sum(
            self._reindex(
                source | {"query": {"bool": {"filter": query, **kind}}, "size": size}, alias
            )
            for kind, size in _BATCHES
        )

    def _ends(self, blocked: bool) -> dict[int, int]:
        """For each index shard, a number below which a search sees all writes."""
        count_all(self._client, self._old.name)  # Waits for index shards that are recovering.
        stats = self._client.indices.stats(index=self._old.name, metric="docs", level="shards")
        # Writes above the checkpoint are still under way, or not yet on disk.
        mark = "max_seq_no" if blocked else "global_checkpoint"
        ends = {
            int(shard): one["seq_no"][mark] + 1
            for shard, copies in stats["indices"].get(self._old.name, {}).get("shards", {}).items()
            for one in copies
            if one["routing"]["primary"] and "seq_no" in one
        }
        if len(ends) < self._shards:
            raise SetbackError(f"Not all index shards of '{self._old.name}' are ready.")
        refresh_whole(self._client, self._old.name)
        return ends

    def _next_steps(self, ends: Mapping[int, int]) -> Iterator[_Step]:
        """The index shard that is least far comes first, so that their nodes share the work."""
        starts = {shard: self._new.state.copied.get(str(shard), 0) for shard in ends}
        while left := [shard for shard in ends if starts[shard] < ends[shard]]:
            shard = min(left, key=starts.__getitem__)
            end = min(starts[shard] + self._step, ends[shard])
            yield _Step(shard, starts[shard], end, self._new.alias)
            starts[shard] = end

    def _take(self, step: _Step) -> int:
        query = {"range": {"_seq_no": {"gte": step.start, "lt": step.end}}}
        copied = self.copy(query, step.alias, step.shard)
        # OpenSearch's replicas may lag by design, and the copy may have read one.
        lagging = self._old.settings.get("replication", {}).get("type") == "SEGMENT"
        preference = f"_shards:{step.shard}" + "|_primary" * lagging
        if count_all(self._client, self._old.name, query=query, preference=preference) > copied:
            raise SetbackError(f"The server has left out documents of '{self._old.name}'.")
        return copied

    def _reindex(self, source: Query, alias: str) -> int:
        # With the versions, the newest capture of an address stays the one that wins.
        target = {"index": alias, "version_type": "external_gte"}
        patient = self._client.options(request_timeout=_REQUEST_SECONDS, max_retries=0)
        backoff = Backoff()
        while True:
            answer = _with_failures(
                lambda: patient.reindex(source=source, dest=target, require_alias=True).body
            )
            if not (answer["failures"] or answer["timed_out"] or answer.get("canceled")):
                return int(answer["total"])
            outdated = [one["id"] for one in answer["failures"] if one.get("status") == _CONFLICT]
            if not (outdated and backoff.wait()):
                self._new.index()  # Another call may be the cause.
                raise self._error(answer["failures"])
            # They were deleted and written anew, which begins their versions again.
            refresh(self._client, alias)
            ids = {"ids": {"values": outdated}}
            self._client.delete_by_query(index=alias, query=ids, conflicts="proceed")

    def _error(self, failures: list[dict[str, Any]]) -> WarcdexError:
        if not failures:
            return SetbackError("The server has ended a step of the copy early.")
        failure = failures[0]
        status = failure.get("status", 500)
        why = reason(status, failure.get("cause") or failure.get("reason"))
        if "flood-stage" in why:
            return WarcdexError(
                f"The server's disk is full ({why}). Make room and run the same command again, "
                "or delete the copy with `abandon`."
            )
        if status == _BAD_DOCUMENT and "id" in failure:
            return WarcdexError(
                f"The new index refuses the document {failure['id']} ({why}). Mend or delete it "
                f"in '{self._old.name}', and run the same command again."
            )
        kind = SetbackError if status in _BUSY or status >= 500 else WarcdexError
        return kind(f"The server could not copy '{self._old.name}' ({why}).")


def _with_failures(request: Callable[[], Any]) -> Any:
    """An answer that lists failures has the status of the worst."""
    try:
        return request()
    except ApiError as error:
        if isinstance(error.body, dict) and "failures" in error.body:
            return error.body
        raise
