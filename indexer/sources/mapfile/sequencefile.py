"""Hadoop's SequenceFile, version 6: keys and values in any of its compressions."""

import io
import sys
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import BinaryIO, NamedTuple

import cramjam
import lz4.block

from indexer.common.errors import InputError
from indexer.common.streams import file_slice
from indexer.document.capture import Origin
from indexer.document.tally import Tally
from indexer.sources.compression.codecs import BZIP2, GZIP, ZLIB, ZSTD
from indexer.sources.compression.members import Chunk, plain_chunks, sound_members
from indexer.sources.compression.window import Window
from indexer.sources.limits import MAX_HEADER_BYTES, MAX_RECORD_BYTES

_MAGIC = b"SEQ\x06"
_SYNC_ESCAPE = b"\xff\xff\xff\xff"
_SYNC_BYTES = 16
_SCAN_BYTES = 2**20
# JSON and base64 make a record larger than it was in its archive.
_MAX_VALUE_BYTES = 2 * MAX_RECORD_BYTES
_MAX_BLOCK_RECORDS = 10_000_000


class Pair(NamedTuple):
    origin: Origin
    key: bytes
    value: bytes
    oversized: bool
    """Whether `value` is only the start of one that is too large to hold."""


class _Damaged(Exception):
    pass


def _framed(decode: Callable[[bytes, int], bytes], stored: BinaryIO) -> Iterator[Chunk]:
    """Hadoop wraps Snappy and LZ4 in lengths of its own."""
    while len(start := stored.read(4)) == 4:
        left = int.from_bytes(start)
        while left > 0:
            size = int.from_bytes(stored.read(4))
            if not 0 < size <= _MAX_VALUE_BYTES:
                return
            try:
                data = bytes(decode(stored.read(size), min(left, _MAX_VALUE_BYTES)))
            except (cramjam.DecompressionError, lz4.block.LZ4BlockError, ValueError):
                return
            left -= len(data)
            yield Chunk(data, None)


def _decode_snappy(data: bytes, limit: int) -> bytes:
    if cramjam.snappy.decompress_raw_len(data) > limit:
        raise ValueError
    return bytes(cramjam.snappy.decompress_raw(data))


_CODECS: dict[str, Callable[[BinaryIO], Iterator[Chunk]]] = {
    "": partial(plain_chunks, offset=0),
    "Default": partial(sound_members, offset=0, codec=ZLIB),
    "Deflate": partial(sound_members, offset=0, codec=ZLIB),
    "Gzip": partial(sound_members, offset=0, codec=GZIP),
    "BZip2": partial(sound_members, offset=0, codec=BZIP2),
    "ZStandard": partial(sound_members, offset=0, codec=ZSTD),
    "Snappy": partial(_framed, _decode_snappy),
    "Lz4": partial(_framed, lz4.block.decompress),
}


class SequenceFile(NamedTuple):
    key_class: str
    value_class: str
    codec: str
    in_blocks: bool
    sync: bytes
    start: int

    def pairs(
        self,
        file: BinaryIO,
        name: str,
        tally: Tally,
        keys_only: bool = False,
        span: range = range(sys.maxsize),
    ) -> Iterator[Pair]:
        """Only records that are lost are counted here. Reading goes on at the next sync mark."""
        if self.codec not in _CODECS:
            raise InputError(
                f"{name} is compressed with Hadoop's {self.codec} codec, which warcdex cannot "
                "read. Write it with bzip2, zlib, gzip, Snappy, LZ4 or zstd."
            )
        read = self._block if self.in_blocks else self._record
        size = min(span.stop, file.seek(0, io.SEEK_END))
        offset = passed = max(span.start, self.start)
        while offset < size:
            start = file.seek(offset)
            if file.read(len(self._mark)) == self._mark:
                passed = start
                if not self.in_blocks:
                    offset += len(self._mark)
                    continue
            try:
                offset = yield from read(file, Origin(name, start), size, keys_only)
                passed = start
            except _Damaged as damage:
                # A record that lost bytes has run past the mark that follows it.
                offset = self.next_mark(file, passed + 1, size) or size
                extent = f"up to offset {offset}" if offset < size else "or cut off, up to the end"
                lost = damage.args[0] if damage.args else 1
                origin = Origin(name, min(start, offset))
                tally.lose(origin, f"the data is damaged {extent}", count=lost)

    @property
    def _mark(self) -> bytes:
        return _SYNC_ESCAPE + self.sync

    def _record(
        self, file: BinaryIO, origin: Origin, size: int, keys_only: bool
    ) -> Generator[Pair, None, int]:
        file.seek(origin.offset)
        length, key_length = (int.from_bytes(_exactly(file, 4)) for _ in range(2))
        end = file.tell() + length
        if key_length > min(length, MAX_HEADER_BYTES) or end > size:
            raise _Damaged
        key, value, oversized = _exactly(file, key_length), b"", False
        if not keys_only:
            decoded = self._decoded(file, file.tell(), length - key_length)
            oversized = decoded.fill(_MAX_VALUE_BYTES + 1)
            value = decoded.copy(0, MAX_HEADER_BYTES if oversized else len(decoded.data))
        yield self._pair(origin, key, value, oversized, keys_only)
        return end

    def _block(
        self, file: BinaryIO, origin: Origin, size: int, keys_only: bool
    ) -> Generator[Pair, None, int]:
        file.seek(origin.offset)
        if file.read(len(self._mark)) != self._mark:
            raise _Damaged
        if not 0 <= (count := _number(file)) <= _MAX_BLOCK_RECORDS:
            raise _Damaged
        buffers = []
        for _ in range(4):
            if (length := _number(file)) < 0:
                raise _Damaged(count)
            buffers.append(self._decoded(file, file.tell(), length))
            file.seek(min(file.tell() + length, size))
        end, skip = file.tell(), 0
        key_lengths, keys, value_lengths, values = buffers
        for done in range(count):
            try:
                key, _ = _take(keys, _take_number(key_lengths), MAX_HEADER_BYTES)
                length = 0 if keys_only else _take_number(value_lengths)
                value, oversized = _take(values, length, _MAX_VALUE_BYTES)
                pair = self._pair(origin._replace(skip=skip), key, value, oversized, keys_only)
            except _Damaged:
                raise _Damaged(count - done) from None
            yield pair
            skip += length
        return end

    def _decoded(self, file: BinaryIO, start: int, size: int) -> Window:
        return Window(lambda _: _CODECS[self.codec](file_slice(file, start, size)))

    def _pair(
        self, origin: Origin, key: bytes, value: bytes, oversized: bool, keys_only: bool
    ) -> Pair:
        content = b"" if keys_only else _content(value, self.value_class, oversized)
        return Pair(origin, _content(key, self.key_class), content, oversized)

    def next_mark(self, file: BinaryIO, offset: int, limit: int) -> int | None:
        file.seek(offset)
        while offset < limit and len(stored := file.read(_SCAN_BYTES)) >= len(self._mark):
            if (found := stored.find(self._mark)) >= 0:
                return offset + found if offset + found < limit else None
            offset = file.seek(offset + len(stored) - len(self._mark) + 1)
        return None


def read_header(file: BinaryIO) -> SequenceFile | None:
    file.seek(0)
    if file.read(len(_MAGIC)) != _MAGIC:
        return None
    try:
        key_class, value_class = _class_name(file), _class_name(file)
        compressed, in_blocks = _exactly(file, 2)
        codec = _class_name(file).removesuffix("Codec") if compressed else ""
        for _ in range(2 * int.from_bytes(_exactly(file, 4))):
            _class_name(file)
        sync = _exactly(file, _SYNC_BYTES)
    except _Damaged:
        return None
    return SequenceFile(key_class, value_class, codec, bool(in_blocks), sync, file.tell())


def _class_name(file: BinaryIO) -> str:
    if not 0 <= (size := _number(file)) <= MAX_HEADER_BYTES:
        raise _Damaged
    return _exactly(file, size).decode(errors="replace").rpartition(".")[2]


def _content(serialised: bytes, class_name: str, cut: bool = False) -> bytes:
    """Without the length that Text and BytesWritable begin with."""
    if class_name not in ("Text", "BytesWritable"):
        return serialised
    stream = io.BytesIO(serialised)
    size = _number(stream) if class_name == "Text" else int.from_bytes(_exactly(stream, 4))
    if size != len(serialised) - stream.tell() and not cut:
        raise _Damaged
    return stream.read()


def _exactly(file: BinaryIO, size: int) -> bytes:
    if len(data := file.read(size)) != size:
        raise _Damaged
    return data


def _number(file: BinaryIO) -> int:
    """Hadoop's variable-length integer."""
    first = int.from_bytes(_exactly(file, 1), signed=True)
    if first >= -112:
        return first
    negative = first < -120
    value = int.from_bytes(_exactly(file, (-120 if negative else -112) - first))
    return ~value if negative else value


def _take_number(window: Window) -> int:
    window.fill(9)
    stream = io.BytesIO(window.copy(0, 9))
    number = _number(stream)
    window.drop(stream.tell())
    return number


def _take(window: Window, size: int, limit: int) -> tuple[bytes, bool]:
    """The next bytes, or past the limit only their start, and whether that is so."""
    held = size if size <= limit else MAX_HEADER_BYTES
    if size < 0 or not window.fill(held):
        raise _Damaged
    data = window.copy(0, held)
    if not window.drop(size):
        raise _Damaged
    return data, size > limit
