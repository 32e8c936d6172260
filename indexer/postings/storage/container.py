"""One file of named sections, with a JSON footer that says where they are."""

import json
import mmap
import os
import shutil
import struct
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
# Making one takes longer than packing a block.
_PACKER = msgpack.Packer(unicode_errors="replace")


class Section(NamedTuple):
    """Read without mapping, so that what has been read does not stay in memory."""

    file: IO[bytes]
    start: int
    size: int

    def read(self, offset: int, size: int) -> bytes:
        return os.pread(self.file.fileno(), min(size, self.size - offset), self.start + offset)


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
        sections = {}
        for name, file in self._files.items():
            to.write(bytes(-to.tell() % _ALIGNMENT))
            sections[name] = to.tell(), file.tell()
            file.seek(0)
            shutil.copyfileobj(file, to)
            file.close()  # Gives its space back before the next is copied.
        footer = json.dumps(facts | {"sections": sections}).encode()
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
