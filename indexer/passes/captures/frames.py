"""A capture list as bytes: compressed frames, each with rows of one kind.

A reader passes over the kinds that it does not want, and lists are joined by putting one after the
other.
"""

import io
import struct
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import msgpack

from indexer.passes.captures.rows import Kind
from indexer.sources.compression.codecs import zstd

Stored = bytes | bytearray | Path

_HEAD = struct.Struct("<BI")
_ERRORS = "surrogatepass"


def frame(kind: Kind, content: Any) -> bytes:
    packed = zstd.compress(msgpack.packb(content, unicode_errors=_ERRORS), level=1)
    return _HEAD.pack(kind, len(packed)) + packed


def only(stored: Stored, kinds: Collection[Kind]) -> bytes:
    return b"".join(_frames(stored, kinds))


def contents(stored: Stored, kind: Kind) -> Iterator[Any]:
    """Of each frame of this kind."""
    for each in _frames(stored, (kind,)):
        yield msgpack.unpackb(zstd.decompress(each[_HEAD.size :]), unicode_errors=_ERRORS)


def rows(stored: Stored, kind: Kind) -> Iterator[Any]:
    return (row for content in contents(stored, kind) for row in content)


def _frames(stored: Stored, kinds: Collection[Kind]) -> Iterator[bytes]:
    with stored.open("rb") if isinstance(stored, Path) else io.BytesIO(stored) as file:
        while head := file.read(_HEAD.size):
            kind, length = _HEAD.unpack(head)
            if kind in kinds:
                yield head + file.read(length)
            else:
                file.seek(length, io.SEEK_CUR)
