"""Fetches parts of one version of a file, whatever happens to the connections."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import partial

from indexer.document.shard import Shard
from indexer.sources.remote.forbidden import heeding_403
from indexer.sources.remote.patience import patiently
from indexer.sources.remote.replies import Broken, Changed, Failure, Reply, Version
from indexer.sources.remote.urls import request_for

Slot = Callable[[], AbstractContextManager[object]]

OVERLAP_BYTES = 256
# Small at first, for those who only look at the start.
FIRST_BLOCK_BYTES = 2**20
BLOCK_BYTES = 16 * 2**20
_SMALLEST_REQUEST_BYTES = 2**10

_thread = threading.local()


class Download:
    """A connection and its slot last for one block, or to the end where there are no ranges."""

    def __init__(self, shard: Shard, slot: Slot, hurried: bool = False) -> None:
        """If `hurried`, someone is waiting, and the file may well not be there."""
        self._hurried = hurried
        self.version = Version(shard.size or None, shard.stamp)
        self._url, self._request, self._slot = shard.path, request_for(shard.path), slot
        self._connection = ExitStack()
        self._reply: Reply | None = None
        self._position = 0
        self._most = BLOCK_BYTES

    @property
    def streaming(self) -> bool:
        """Whether the server is in the middle of sending the whole file."""
        return self._reply is not None

    def fetch(self, start: int, count: int, before: bytes = b"") -> bytes:
        """Up to `count` bytes, and none only at the end of the file.

        `before` ends at `start`. It is fetched again to notice a change where there is no stamp.
        """
        if self.version.size is not None and start >= self.version.size:
            return b""
        attempt = partial(self._attempt, start, count, before)
        answered = self.version != Version()
        return patiently(self._url, attempt, answered_before=answered, hurried=self._hurried)

    def close(self) -> None:
        self._reply = None
        self._connection.close()

    def _attempt(self, start: int, count: int, before: bytes) -> bytes:
        if self._position != start:
            self.close()
        overlap = b"" if self.version.stamp or self.streaming else before[-OVERLAP_BYTES:]
        wanted = range(start - len(overlap), start + min(count, self._most))
        try:
            data = self._receive(self._reply or self._connect(wanted), wanted, len(overlap))
        except BaseException:
            self.close()
            raise
        if not data.startswith(overlap):
            raise Changed
        return data[len(overlap) :]

    def _connect(self, wanted: range) -> Reply:
        # A thread that waited for a second slot while it holds one could wait for ever.
        if latest := getattr(_thread, "download", None):
            latest.close()
        _thread.download = self
        self._connection.enter_context(self._slot())
        reply = self._reply = heeding_403(self._request, self._url, wanted, not self._hurried)
        self._connection.callback(reply.close)
        self.version = self.version.confirmed_by(reply.version)
        self._position = reply.part.start if reply.part else 0
        if reply.part and wanted.start not in reply.part:
            raise Failure("the server sends another part than was asked for", "Use a local copy.")
        return reply

    def _receive(self, reply: Reply, wanted: range, known: int) -> bytes:
        if reply.part is not None and not reply.part:
            self._ends_at(wanted.start)
            return b""
        data = bytearray()
        stop = min(wanted.stop, reply.part.stop) if reply.part else wanted.stop
        try:
            while self._position < stop and self._position != self.version.size:
                piece = reply.read(min(stop - self._position, BLOCK_BYTES))
                if not piece:
                    if reply.part or self.version.size is not None:
                        raise Broken
                    self._ends_at(self._position)
                data += piece[max(0, wanted.start - self._position) :]
                self._position += len(piece)
        except Broken:
            self.close()
            if len(data) <= known:
                # aiohttp drops what it has buffered when a connection breaks, so a server that
                # always breaks early yields only to requests that end before that.
                self._most = max(_SMALLEST_REQUEST_BYTES, len(wanted) // 8)
                raise
            return bytes(data)
        self._most = min(2 * self._most, BLOCK_BYTES)
        if reply.part or self._position == self.version.size:
            self.close()
        if reply.part and len(data) <= known:
            self._ends_at(self._position)
        return bytes(data)

    def _ends_at(self, size: int) -> None:
        self.close()
        self.version = self.version.confirmed_by(Version(size))


def block_after(run: int) -> int:
    """How much to fetch for a reader that has gone forward for `run` bytes."""
    return min(max(FIRST_BLOCK_BYTES, 4 * run), BLOCK_BYTES)
