"""Keeps what a download has brought, so that going back costs no second transfer."""

import os
import tempfile
from bisect import bisect_right
from collections.abc import Sequence
from typing import BinaryIO

from indexer.sources.remote.download import (
    BLOCK_BYTES,
    FIRST_BLOCK_BYTES,
    OVERLAP_BYTES,
    Download,
    block_after,
)

# The readers search the first 16 MB of a damaged file, then start over.
_KEPT_BYTES = 3 * BLOCK_BYTES
# A little more than the readers take at a time.
_RECORD_BYTES = 80 * 2**10
# To fetch so much costs about as long as a further request.
_NEAR_BYTES = 2**19
# Enough to tell a file's format, or to be sure of a boundary.
_EDGE_BYTES = 2**18


class Spool:
    """The start of the file on disk, made longer as it is read."""

    def __init__(self, download: Download, file: BinaryIO) -> None:
        self._download, self._file = download, file

    def read(self, position: int, count: int) -> bytes:
        """Up to `count` bytes, and none only at the end of the file."""
        while self._held() <= position and self._extend():
            pass
        return os.pread(self._file.fileno(), count, position)

    def size(self) -> int:
        while (size := self._download.version.size) is None:
            self._extend()
        return size

    def close(self) -> None:
        with self._file:
            self._download.close()

    def _held(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def _extend(self) -> bool:
        """False once the file is whole."""
        return self._append(self._next_block())

    def _next_block(self) -> bytes:
        held = self._held()
        before = os.pread(self._file.fileno(), OVERLAP_BYTES, max(0, held - OVERLAP_BYTES))
        return self._download.fetch(held, block_after(held), before)

    def _append(self, block: bytes) -> bool:
        self._file.write(block)
        self._file.flush()
        return bool(block)


class Blocks:
    """The latest blocks in memory. A file that cannot be had in parts goes to a temporary file."""

    def __init__(self, download: Download, sparing: bool = False, own: range | None = None) -> None:
        """Little is fetched ahead outside `own`, which other readers have."""
        self._own = own
        self.expected: Sequence[int] | None = () if sparing else None
        """Where single records will be read, if not the whole file."""
        self._download = download
        self._blocks: dict[int, bytes] = {}
        self._spool: Spool | None = None
        self._begun = False
        self._run = range(0)

    @property
    def has_ranges(self) -> bool:
        """Known after the first read."""
        return not self._spool

    def read(self, position: int, count: int) -> bytes:
        self._begin(position)
        if self._spool:
            return self._spool.read(position, count)
        for start, block in reversed(self._blocks.items()):
            if start <= position < start + len(block):
                return block[position - start : position - start + count]
        return self._fetch(position)[:count]

    def size(self) -> int:
        if self._download.version.size is None:
            self._begin(0)
        return self._spool.size() if self._spool else self._download.version.size or 0

    def close(self) -> None:
        self._blocks.clear()
        (self._spool or self._download).close()

    def _begin(self, position: int) -> None:
        """The first answer shows what the server can do."""
        if self._begun:
            return
        start = (
            0 if self._download.version.size is None or position < FIRST_BLOCK_BYTES else position
        )
        block = self._fetch(start)
        self._begun = True
        if self._download.streaming or self._download.version.size is None:
            file = tempfile.TemporaryFile(prefix="warcdex-")  # noqa: SIM115 - the spool closes it.
            self._spool = Spool(self._download, file)
            file.write(b"" if start else block)
            file.flush()

    def _fetch(self, position: int) -> bytes:
        run = self._run if position == self._run.stop else range(position, position)
        gaps = [start - position for start in self._blocks if start > position]
        before = next((b for s, b in self._blocks.items() if s + len(b) == position), b"")
        block = self._download.fetch(position, min([self._block_at(position, run), *gaps]), before)
        self._run = range(run.start, position + len(block))
        if block:
            self._blocks[position] = block
        while sum(map(len, self._blocks.values())) > _KEPT_BYTES:
            del self._blocks[next(iter(self._blocks))]
        return block

    def _share_at(self, position: int, run: range) -> int:
        if not self._own:
            return BLOCK_BYTES
        if position in self._own:
            return self._own.stop - position + _EDGE_BYTES
        beyond = position - self._own.stop
        return max(_EDGE_BYTES, len(run) if beyond < 0 else min(len(run), beyond))

    def _block_at(self, position: int, run: range) -> int:
        if self.expected is None:
            return min(block_after(len(run)), self._share_at(position, run))
        last, following = position, bisect_right(self.expected, position)
        for number in range(following, len(self.expected)):
            if self.expected[number] > min(last + _NEAR_BYTES, position + BLOCK_BYTES):
                break
            last = self.expected[number]
        # What has been read of a long record is the best guess at its rest.
        start = max(run.start, self.expected[following - 1] if following else 0)
        return max(last - position + _RECORD_BYTES, position - start)
