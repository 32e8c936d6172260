"""Bytes from anywhere, as a file."""

import io
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, cast


class RandomAccess(io.RawIOBase):
    """`read_at` takes a position and a count, and gives up to that many bytes."""

    def __init__(self, read_at: Callable[[int, int], bytes], size: Callable[[], int]) -> None:
        self._read_at, self._size, self._position = read_at, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence != io.SEEK_SET:
            offset += self._position if whence == io.SEEK_CUR else self._size()
        if offset < 0:  # zipfile expects what a local file raises.
            raise OSError("Cannot seek before the start of a file")
        self._position = offset
        return offset

    def readinto(self, buffer: Any) -> int:
        data = self._read_at(self._position, len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def file_slice(file: BinaryIO, start: int, size: int) -> BinaryIO:
    def read_at(position: int, count: int) -> bytes:
        file.seek(start + position)
        return file.read(max(0, min(count, size - position)))

    return cast(BinaryIO, io.BufferedReader(RandomAccess(read_at, lambda: size)))


class Joined(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._piece = pieces, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self._piece.readinto(buffer):
            return count
        self._piece = io.BytesIO(next(self._pieces, b""))
        return self._piece.readinto(buffer)
