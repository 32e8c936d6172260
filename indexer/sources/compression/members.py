"""Stored bytes to decoded bytes, member by member, going on after damage."""

import re
from collections.abc import Generator, Iterator
from typing import BinaryIO, NamedTuple

from indexer.sources.compression.codecs import DECODING_ERRORS, Codec
from indexer.sources.record import RecordStart

_READ_BYTES = 2**16
_CHUNK_BYTES = 2**20
_START_BYTES = 2**16
_GLANCE_BYTES = 2**14
# LZ4 gives nothing before it has a whole block, of up to 4 MiB.
_MAX_STORED_START = 5 * 2**20


class Chunk(NamedTuple):
    data: bytes
    member: int | None
    """The stored offset, where this is the start of a member."""


class Gap(NamedTuple):
    """Stored bytes that cannot be decoded."""

    offset: int
    reason: str
    began: bool
    """Whether chunks of this member came before the gap."""
    corrupt: bool
    """Whether those chunks may be wrong, rather than only incomplete."""


def plain_chunks(file: BinaryIO, offset: int) -> Iterator[Chunk]:
    file.seek(offset)
    size = _GLANCE_BYTES  # One record may be all that is wanted.
    while data := file.read(size):
        yield Chunk(data, None)
        size = min(2 * size, 4 * _READ_BYTES)


def chunks_at(
    file: BinaryIO,
    offset: int,
    codec: Codec | None,
    record_start: RecordStart,
    sparing: bool = False,
) -> Iterator[Chunk | Gap]:
    if not codec:
        yield from plain_chunks(file, offset)
        return
    while damage := (yield from sound_members(file, offset, codec, sparing)):
        member, began, cut_off, unsent = damage
        following = find_member(file, member + 1, codec, record_start)
        if cut_off and following is None:
            if unsent:
                yield Chunk(unsent, None if began else member)
            yield Gap(member, "the file is cut off", began or bool(unsent), corrupt=False)
        else:
            end = f"offset {following}" if following else "the end of the file or of its shard"
            yield Gap(member, f"the {codec.name} data is damaged up to {end}", began, corrupt=True)
        if following is None:
            return
        offset = following


class _Unfinished(NamedTuple):
    member: int
    began: bool
    cut_off: bool
    unsent: bytes = b""


def sound_members(
    file: BinaryIO, offset: int, codec: Codec, sparing: bool = False
) -> Generator[Chunk, None, _Unfinished | None]:
    """Decode up to the end or the first bad member.

    A member's last chunk is held back until its checksum has passed. If `sparing`, later members
    begin with a small chunk, since the reader may only look whether a record begins there.
    """
    file.seek(offset)
    stored = b""
    while stored := stored or file.read(_READ_BYTES):
        if stored[0] == 0:  # Tapes and preallocated files are padded.
            stored = stored.lstrip(b"\0")
            continue
        member, began = file.tell() - len(stored), False
        decoder = codec.decoder()
        room = _GLANCE_BYTES if sparing and member != offset else _CHUNK_BYTES
        parts: list[bytes] = []
        while not decoder.eof:
            if decoder.needs_input and not (stored := stored or file.read(_READ_BYTES)):
                return _Unfinished(member, began, cut_off=True, unsent=b"".join(parts))
            try:
                parts.append(decoder.decompress(stored, room))
            except DECODING_ERRORS:
                return _Unfinished(member, began, cut_off=False)
            stored = b""
            room -= len(parts[-1])
            if decoder.eof or not room:
                yield Chunk(b"".join(parts), None if began else member)
                began, parts, room = True, [], _CHUNK_BYTES
        stored = decoder.unused_data or b""
    return None


def find_member(
    file: BinaryIO,
    offset: int,
    codec: Codec,
    record_start: RecordStart,
    limit: float = float("inf"),
) -> int | None:
    """The offset of the next member with a record in it.

    The magic number alone is no proof: it occurs by chance, and in compressed HTTP bodies.
    """
    while offset < limit:
        file.seek(offset)
        stored = file.read(_READ_BYTES + len(codec.magic) - 1)
        if not stored:
            break
        for match in re.finditer(re.escape(codec.magic), stored):
            found = offset + match.start()
            if found < limit and record_start.search(_decoded_start(file, found, codec)):
                return found
        offset += _READ_BYTES
    return None


def start_of(file: BinaryIO, codec: Codec | None) -> bytes:
    """The first decoded bytes of a file, by which its format is told."""
    file.seek(0)
    return _decoded_start(file, 0, codec, True) if codec else file.read(_START_BYTES)


def _decoded_start(file: BinaryIO, offset: int, codec: Codec, past_empty: bool = False) -> bytes:
    """The first bytes of a member, up to an error."""
    file.seek(offset)
    decoder, decoded, unused = codec.decoder(), b"", b""
    while len(decoded) < _START_BYTES and file.tell() < offset + _MAX_STORED_START:
        # Small steps, since an error takes the output of its call with it.
        if not (stored := unused or file.read(512)):
            break
        try:
            decoded += decoder.decompress(stored, _START_BYTES - len(decoded))
        except DECODING_ERRORS:
            break
        if decoder.eof and (decoded or not past_empty):
            break
        decoder, unused = (codec.decoder(), decoder.unused_data) if decoder.eof else (decoder, b"")
    return decoded
