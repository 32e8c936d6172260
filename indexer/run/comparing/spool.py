"""A shard's documents between their extraction and their loading, so that it is extracted once.

The file has compressed frames, each behind its length. The last holds the tally.
"""

import os
import struct
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, fields
from operator import attrgetter
from pathlib import Path
from typing import Any, BinaryIO

import msgpack

from indexer.common.errors import InputError
from indexer.common.storage import publishing
from indexer.document.capture import Origin
from indexer.document.document import Document
from indexer.document.tally import Damage, Failure
from indexer.passes.captures.capture_list import CaptureList, Figures
from indexer.run.state.digests import ShardTally
from indexer.sources.compression.codecs import zstd

ATTRIBUTES = tuple(each.name for each in fields(Document))
_VALUES = attrgetter(*ATTRIBUTES)
_LENGTH = struct.Struct("<Q")
_FRAME_BYTES = 2**18
_COMPRESSION: dict[int, int] = {
    zstd.CompressionParameter.compression_level: -5,  # Each file is read only once.
    zstd.CompressionParameter.checksum_flag: 1,
}
_ERRORS = "surrogatepass"
_LARGE_NUMBER = 0
_COUNTED = ("records", "skipped", "failures", "damage", "digest", "first_page")


def spooling(documents: Iterable[Document], tally: ShardTally, path: Path) -> Iterator[Document]:
    """Passes them on. The file appears once the last has been taken."""
    packer, frame = msgpack.Packer(default=_large_number, unicode_errors=_ERRORS), bytearray()
    compressor = zstd.ZstdCompressor(options=_COMPRESSION)

    def write(content: bytes | bytearray) -> None:
        packed = compressor.compress(content, compressor.FLUSH_FRAME)
        file.writelines((_LENGTH.pack(len(packed)), packed))

    with publishing(path) as file:
        for document in documents:
            frame += packer.pack(_VALUES(document))
            yield document
            if len(frame) >= _FRAME_BYTES:
                write(frame)
                frame.clear()
        write(frame)
        end = file.tell()
        tally.captures.flush()
        listed = {"list": tally.captures.data, "figures": asdict(tally.captures.figures)}
        write(packer.pack({name: getattr(tally, name) for name in _COUNTED} | listed))
        file.write(_LENGTH.pack(end))


def spooled(
    file: BinaryIO, tally: ShardTally, on_read: Callable[[float], None]
) -> Iterator[Document]:
    """`tally` first gets what reading the shard has counted. `on_read` is told the share read."""
    try:
        file.seek(-_LENGTH.size, os.SEEK_END)
        (end,) = _LENGTH.unpack(file.read())
        file.seek(end)
        _restore(tally, *_frame(file))
        file.seek(0)
        while file.tell() < end:
            yield from map(_document, _frame(file))
            on_read(file.tell() / end)
    except (zstd.ZstdError, struct.error, OSError, OverflowError) as error:
        Path(file.name).unlink(missing_ok=True)
        raise InputError(
            f"The scratch file {file.name} was damaged. Run the same command again."
        ) from error


def _restore(tally: ShardTally, stored: dict[str, Any]) -> None:
    tally.records, tally.skipped = stored["records"], Counter(stored["skipped"])
    tally.failures = [Failure(Origin(*origin), *rest) for origin, *rest in stored["failures"]]
    tally.damage = [Damage(Origin(*origin), *rest) for origin, *rest in stored["damage"]]
    tally.digest, tally.first_page = stored["digest"], stored["first_page"]
    tally.captures = CaptureList(bytearray(stored["list"]), Figures(**stored["figures"]))


def _frame(file: BinaryIO) -> Iterator[Any]:
    (length,) = _LENGTH.unpack(file.read(_LENGTH.size))
    content = zstd.decompress(file.read(min(length, os.fstat(file.fileno()).st_size)))
    unpacker = msgpack.Unpacker(
        ext_hook=lambda _, digits: int(digits),
        unicode_errors=_ERRORS,
        strict_map_key=False,
        max_buffer_size=len(content),
    )
    unpacker.feed(content)
    yield from unpacker


def _document(values: list[Any]) -> Document:
    document = Document(**dict(zip(ATTRIBUTES, values, strict=True)))
    document.origin = Origin(*document.origin)
    document.first_origin = document.first_origin and Origin(*document.first_origin)
    return document


def _large_number(value: int) -> Any:
    return msgpack.ExtType(_LARGE_NUMBER, b"%d" % value)
