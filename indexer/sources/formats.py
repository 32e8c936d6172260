"""Tells an archive's format from its bytes."""

import re
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO, NamedTuple

from indexer.document.tally import Tally
from indexer.sources.codecs import GZIP, Codec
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

_SYNTAXES = (WARC,)
_CODECS = (GZIP,)
_ANY_RECORD_START = re.compile(b"|".join(syntax.record_start.pattern for syntax in _SYNTAXES))
_START_BYTES = 2**16
_SEARCHED_BYTES = 16 * 2**20


class Format(NamedTuple):
    syntax: Syntax
    codec: Codec | None

    def records(self, file: BinaryIO, name: str, tally: Tally) -> Iterator[Record]:
        return read_records(Window(partial(self._chunks, file)), self.syntax, name, tally)

    def _chunks(self, file: BinaryIO, offset: int) -> Iterator[Chunk | Gap]:
        if self.codec:
            return decoded_chunks(file, offset, self.codec, self.syntax.record_start)
        return plain_chunks(file, offset)


def format_at_start(file: BinaryIO) -> Format | None:
    """The format of a file that begins as an archive should."""
    file.seek(0)
    stored = file.read(_START_BYTES)
    codec = next((codec for codec in _CODECS if stored.startswith(codec.magic)), None)
    start = (decoded_start(stored, codec) if codec else stored).lstrip()
    return next((Format(s, codec) for s in _SYNTAXES if s.record_start.match(start)), None)


def find_format(file: BinaryIO) -> Format | None:
    """The format of a file that is meant to be an archive, though its start may be damaged."""
    if found := format_at_start(file):
        return found
    file.seek(0)
    stored = file.read(_SEARCHED_BYTES)
    candidates = []
    if record := _ANY_RECORD_START.search(stored):
        candidates.append((record.start(), stored[record.start() :], None))
    members = [
        (offset, decoded_start(stored[offset : offset + _START_BYTES], codec), codec)
        for codec in _CODECS
        if (offset := find_member(file, 0, codec, _ANY_RECORD_START, len(stored))) is not None
    ]
    for _, start, codec in sorted([*candidates, *members], key=lambda found: found[0]):
        for syntax in _SYNTAXES:
            if syntax.record_start.search(start, 0, _START_BYTES):
                return Format(syntax, codec)
    return None
