"""Keeps what a download has brought, so that going back costs no second transfer."""

import os
import tempfile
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

    def __init__(self, download: Download) -> None:
        self._download = download
        self._blocks: dict[int, bytes] = {}
        self._spool: Spool | None = None
        self._begun = False
        self._run = range(0)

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
        block = self._download.fetch(position, min([block_after(len(run)), *gaps]), before)
        self._run = range(run.start, position + len(block))
        if block:
            self._blocks[position] = block
        while sum(map(len, self._blocks.values())) > _KEPT_BYTES:
            del self._blocks[next(iter(self._blocks))]
        return block
