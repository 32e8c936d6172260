"""The messages of a protobuf export, through the extra of that name."""

import io
from collections.abc import Iterator
from itertools import count
from typing import BinaryIO

from indexer.document.capture import Origin
from indexer.document.shard import Cut
from indexer.document.tally import Tally
from indexer.sources.compression.codecs import codec_at_start
from indexer.sources.limits import MAX_RECORD_BYTES
from indexer.sources.tables.lines import up_to_damage
from indexer.sources.tables.rows import Row

# A document holds its text twice, with up to four bytes a character.
_MAX_MESSAGE_BYTES = 8 * MAX_RECORD_BYTES
_MAX_LENGTH_BYTES = 5
_UUID_TAG = b"\n"


def protobuf_rows(file: BinaryIO, name: str, tally: Tally, cut: Cut) -> Iterator[Row]:
    """The library's own reader of lengths would take any length, and tell no offset."""
    from google.protobuf.message import DecodeError

    from indexer.document.protobuf import DocumentMessage, from_message

    is_compressed = bool(codec_at_start(file))
    position = cut.start.offset + cut.start.skip if cut.start else 0
    stream = io.BufferedReader(up_to_damage(file, name, tally, cut.start))
    for number in count(cut.number):
        origin = Origin(name, 0, position) if is_compressed else Origin(name, position)
        if not (prefix := _length_prefix(stream)):
            return
        length = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(prefix))
        following = stream.peek(1)[:1]
        if following and (following != _UUID_TAG or not 0 < length <= _MAX_MESSAGE_BYTES):
            tally.lose(origin, f"message {number} is damaged, and those after it cannot be found")
            return
        if not following or len(stored := stream.read(length)) < length:
            tally.lose(origin, f"message {number} is cut off")
            return
        position += len(prefix) + length
        try:
            cells = from_message(DocumentMessage.FromString(stored))
        except (DecodeError, ValueError):
            tally.lose(origin, f"message {number} is damaged")
        else:
            yield Row(origin, f"message {number}", cells)


def _length_prefix(stream: BinaryIO) -> bytes:
    prefix = b""
    while len(prefix) < _MAX_LENGTH_BYTES and (byte := stream.read(1)):
        prefix += byte
        if byte < b"\x80":
            break
    return prefix
