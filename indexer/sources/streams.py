"""Archives that are a stream of records: WARC and ARC, in any compression."""

from collections.abc import Iterator
from functools import partial
from typing import BinaryIO, NamedTuple

from indexer.document.tally import Tally
from indexer.sources.arc import ARC
from indexer.sources.codecs import ARCHIVE_CODECS, Codec, codec_at_start
from indexer.sources.framing import read_records
from indexer.sources.members import (
    Chunk,
    Gap,
    decoded_chunks,
    decoded_start,
    find_member,
    plain_chunks,
)
from indexer.sources.record import Record, Syntax
from indexer.sources.warc import WARC
from indexer.sources.window import Window

_SYNTAXES = (WARC, ARC)
_START_BYTES = 2**16
_SEARCHED_BYTES = 16 * 2**20


class Stream(NamedTuple):
    syntax: Syntax
    codec: Codec | None

    @property
    def description(self) -> str:
        return f"{self.syntax.name}, {self.codec.name if self.codec else 'not compressed'}"

    def records(self, file: BinaryIO, name: str, tally: Tally) -> Iterator[Record]:
        return read_records(Window(partial(self.chunks, file)), self.syntax, name, tally)

    def chunks(self, file: BinaryIO, offset: int) -> Iterator[Chunk | Gap]:
        if self.codec:
            return decoded_chunks(file, offset, self.codec, self.syntax.record_start)
        return plain_chunks(file, offset)


def stream_at_start(file: BinaryIO) -> Stream | None:
    codec = codec_at_start(file)
    file.seek(0)
    start = (decoded_start(file, 0, codec) if codec else file.read(_START_BYTES)).lstrip()
    return next((Stream(s, codec) for s in _SYNTAXES if s.record_start.match(start)), None)


def is_spoilt(file: BinaryIO) -> bool:
    """Whether a compressed file fails in its first member, which hides what the file is."""
    codec = codec_at_start(file)
    return bool(codec) and isinstance(next(Stream(WARC, codec).chunks(file, 0), None), Gap)


def stream_after_damage(file: BinaryIO) -> Stream | None:
    """The kind of stream whose first record comes earliest."""
    codecs = dict.fromkeys([codec_at_start(file), *ARCHIVE_CODECS])
    file.seek(0)
    stored = file.read(_SEARCHED_BYTES)
    earliest, found = len(stored), None
    for syntax in _SYNTAXES:
        if record := syntax.record_start.search(stored, 0, earliest):
            earliest, found = record.start(), Stream(syntax, None)
        for codec in filter(None, codecs):
            offset = find_member(file, 0, codec, syntax.record_start, earliest)
            if offset is not None and offset < earliest:
                earliest, found = offset, Stream(syntax, codec)
    return found
