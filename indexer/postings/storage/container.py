"""One file of named sections, with a JSON footer that says where they are."""

import json
import mmap
import os
import struct
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, BinaryIO, NamedTuple

import msgpack
import numpy as np
from isal import isal_zlib
from numpy.typing import DTypeLike, NDArray

from indexer.common.errors import SetupError

_MAGIC = b"warcdex\0"
_END = struct.Struct("<Q8s")
_ALIGNMENT = 8
_PIECE_BYTES = 2**20
# Making one takes longer than packing a block.
_PACKER = msgpack.Packer(unicode_errors="replace")


class Section(NamedTuple):
    """Read without mapping, so that what has been read does not stay in memory."""

    file: IO[bytes]
    start: int
    size: int

    def read(self, offset: int, size: int) -> bytes:
        return os.pread(self.file.fileno(), min(size, self.size - offset), self.start + offset)

    def pieces(self) -> Iterator[bytes]:
        return (self.read(offset, _PIECE_BYTES) for offset in range(0, self.size, _PIECE_BYTES))

    def whole(self) -> bytes:
        return b"".join(self.pieces())

    def rows(self, kind: np.dtype[Any], wanted: range) -> NDArray[Any]:
        """Zeros if the section is absent."""
        if not self.size:
            return np.zeros(len(wanted), kind)
        size = kind.itemsize
        return np.frombuffer(self.read(wanted.start * size, len(wanted) * size), kind)


class Draft(ExitStack):
    """Sections that grow side by side, in nameless files."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._files: dict[str, IO[bytes]] = {}

    def __getitem__(self, name: str) -> IO[bytes]:
        if name not in self._files:
            self._files[name] = self.enter_context(TemporaryFile(dir=self._folder))  # noqa: SIM115
        return self._files[name]

    def section(self, name: str) -> Section:
        self[name].flush()
        return Section(self[name], 0, self[name].tell())

    def save(self, to: BinaryIO, facts: dict[str, Any]) -> None:
        write_container(to, {name: self._used_up(name) for name in self._files}, facts)

    def _used_up(self, name: str) -> Iterator[bytes]:
        yield from self.section(name).pieces()
        self[name].close()  # Gives its space back before the next is copied.


def write_container(
    to: BinaryIO, sections: Mapping[str, Iterable[bytes]], facts: dict[str, Any]
) -> None:
    places = {}
    for name, pieces in sections.items():
        to.write(bytes(-to.tell() % _ALIGNMENT))
        start = to.tell()
        to.writelines(pieces)
        places[name] = start, to.tell() - start
    footer = json.dumps(facts | {"sections": places}).encode()
    to.write(footer + _END.pack(len(footer), _MAGIC))


class Container(AbstractContextManager["Container"]):
    def __init__(self, path: Path) -> None:
        self._file = path.open("rb")
        self._map: mmap.mmap | None = None
        try:
            self._file.seek(-_END.size, os.SEEK_END)
            size, magic = _END.unpack(self._file.read())
            if magic != _MAGIC:
                raise ValueError(magic)
            self._file.seek(-_END.size - size, os.SEEK_END)
            self.facts: dict[str, Any] = json.loads(self._file.read(size))
        except (OSError, ValueError):
            self._file.close()
            raise damaged(path) from None

    def __exit__(self, *_: object) -> None:
        self._file.close()  # A map lasts as long as its arrays.

    def section(self, name: str) -> Section:
        return Section(self._file, *self.facts["sections"].get(name, (0, 0)))

    def mapped(self, name: str, dtype: DTypeLike = np.uint8) -> NDArray[Any]:
        self._map = self._map or mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        _, start, size = self.section(name)
        return np.frombuffer(self._map, dtype, size // np.dtype(dtype).itemsize, start)


Sections = Draft | Container


def damaged(path: Path) -> SetupError:
    return SetupError(
        f"{path} is cut off or damaged. Copy it again, or run `warcdex postings build` with `redo`."
    )


def packed(values: object) -> bytes:
    return isal_zlib.compress(_PACKER.pack(values))


def unpacked(block: Any) -> Any:
    try:
        return msgpack.unpackb(isal_zlib.decompress(block))
    except isal_zlib.error:  # type: ignore[misc]
        raise damaged(Path("The index")) from None
