"""Stored bytes to decoded bytes, member by member, going on after damage."""

import re
from collections.abc import Generator, Iterator
from typing import BinaryIO, NamedTuple

from indexer.sources.codecs import DECODING_ERRORS, Codec

_READ_BYTES = 2**16
_CHUNK_BYTES = 2**20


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
    while data := file.read(4 * _READ_BYTES):
        yield Chunk(data, None)


def decoded_chunks(
    file: BinaryIO, offset: int, codec: Codec, record_start: re.Pattern[bytes]
) -> Iterator[Chunk | Gap]:
    while damage := (yield from _sound_members(file, offset, codec)):
        following = find_member(file, damage.member + 1, codec, record_start)
        if damage.cut_off and following is None:
            if damage.unsent:
                yield Chunk(damage.unsent, None if damage.began else damage.member)
            began = damage.began or bool(damage.unsent)
            yield Gap(damage.member, "the file is cut off", began, corrupt=False)
        elif following is None:
            reason = f"the {codec.name} data is damaged, and nothing after it can be read"
            yield Gap(damage.member, reason, damage.began, corrupt=True)
        else:
            reason = f"the {codec.name} data is damaged up to offset {following}"
            yield Gap(damage.member, reason, damage.began, corrupt=True)
        if following is None:
            return
        offset = following


class _Unfinished(NamedTuple):
    member: int
    began: bool
    cut_off: bool
    unsent: bytes = b""


def _sound_members(
    file: BinaryIO, offset: int, codec: Codec
) -> Generator[Chunk, None, _Unfinished | None]:
    """Decode up to the end or the first bad member.

    A member's last chunk is held back until its checksum has passed.
    """
    file.seek(offset)
    stored = b""
    while stored := stored or file.read(_READ_BYTES):
        if stored[0] == 0:  # Tapes and preallocated files are padded.
            stored = stored.lstrip(b"\0")
            continue
        member, began = file.tell() - len(stored), False
        decoder, room = codec.decoder(), _CHUNK_BYTES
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
    record_start: re.Pattern[bytes],
    limit: float = float("inf"),
) -> int | None:
    """The offset of the next member with a record in it.

    The magic number alone is no proof: it occurs by chance, and in compressed HTTP bodies.
    """
    while offset < limit:
        file.seek(offset)
        window = file.read(_CHUNK_BYTES + _READ_BYTES)
        if not window:
            break
        for match in re.finditer(re.escape(codec.magic), window):
            if match.start() < _CHUNK_BYTES and record_start.search(
                decoded_start(window[match.start() : match.start() + _READ_BYTES], codec)
            ):
                return offset + match.start()
        offset += _CHUNK_BYTES
    return None


def decoded_start(stored: bytes, codec: Codec) -> bytes:
    """What the first bytes of a member decode to, before any error."""
    decoder, decoded = codec.decoder(), b""
    try:
        for start in range(0, len(stored), 512):
            decoded += decoder.decompress(stored[start : start + 512], _READ_BYTES - len(decoded))
            if decoder.eof or len(decoded) >= _READ_BYTES:
                break
    except DECODING_ERRORS:
        pass
    return decoded
