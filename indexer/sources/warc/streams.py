"""Archives that are a stream of records: WARC and ARC, in any compression."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import BinaryIO, NamedTuple

from indexer.common.streams import file_slice
from indexer.document.capture import Origin
from indexer.document.shard import Cut
from indexer.document.tally import Tally
from indexer.sources.compression.codecs import (
    ARCHIVE_CODECS,
    GZIP,
    LZ4,
    ZSTD,
    Codec,
    codec_at_start,
)
from indexer.sources.compression.members import Gap, chunks_at, find_member, sound_members, start_of
from indexer.sources.compression.window import Window
from indexer.sources.record import Record, Syntax
from indexer.sources.surveys.archives import records_between, survey_records
from indexer.sources.surveys.places import UNLIMITED
from indexer.sources.warc.arc import ARC
from indexer.sources.warc.framing import read_records
from indexer.sources.warc.headers import WARC

_SYNTAXES = (WARC, ARC)
_SEARCHED_BYTES = 16 * 2**20
_CHUNKS_TO_A_SECOND_MEMBER = 8
# A stored block has at most 64 KiB in gzip, and 128 KiB in zstd.
_LONGEST_VERBATIM_BYTES = 2**17 + 64
# Not all of Browsertrix's files begin with its name.
_FROM_A_BROWSER = re.compile(rb"browsertrix|\nWARC-Page-ID:|urn:(?:text|pageinfo)", re.IGNORECASE)


class Stream(NamedTuple):
    syntax: Syntax
    codec: Codec | None

    @property
    def description(self) -> str:
        return f"{self.syntax.name}, {self.codec.name if self.codec else 'not compressed'}"

    def records(self, file: BinaryIO, name: str, tally: Tally) -> Iterator[Record]:
        return self.records_in(range(sys.maxsize), file, name, tally)

    def records_in(self, span: range, file: BinaryIO, name: str, tally: Tally) -> Iterator[Record]:
        if span.stop < sys.maxsize:
            file = file_slice(file, 0, span.stop)
        start = self.syntax.record_start
        chunks = partial(chunks_at, file, codec=self.codec, record_start=start)
        return read_records(Window(chunks, span.start, start.match), self.syntax, name, tally)

    def reader(self, file: BinaryIO, name: str) -> Callable[[Origin], Iterator[Record]]:
        start = self.syntax.record_start
        chunks = partial(chunks_at, file, codec=self.codec, record_start=start, sparing=True)

        def records_from(origin: Origin) -> Iterator[Record]:
            window = Window(chunks, origin.offset, start.match)
            window.drop(origin.skip)
            return read_records(window, self.syntax, name, Tally())

        return records_from

    def is_divisible(self, file: BinaryIO) -> bool:
        if not self.codec or self.codec.magic not in (GZIP.magic, ZSTD.magic):
            return False
        # It takes a survey to find its pages' rendered texts in other shards.
        if _FROM_A_BROWSER.search(start_of(file, self.codec)):
            return False
        return _has_second_member(file, self.codec)

    def most_parts(self, file: BinaryIO) -> int:
        if not self.codec:
            return UNLIMITED
        # Decoding bzip2 or xz is most of the work, and the survey would do it on one core.
        is_quick = self.codec.magic in (GZIP.magic, ZSTD.magic, LZ4.magic)
        return UNLIMITED if is_quick and _has_second_member(file, self.codec) else 1

    def survey(self, parts: int, file: BinaryIO, name: str, beside: Iterable[Record]) -> list[Cut]:
        read = partial(self.records_from, file, name)
        return survey_records(read, lambda origin: not origin.skip, beside, parts)

    def records_in_cut(self, cut: Cut, file: BinaryIO, name: str, tally: Tally) -> Iterator[Record]:
        return records_between(cut, partial(self.records_from, file, name), name, tally)

    def records_from(
        self, file: BinaryIO, name: str, start: Origin | None, tally: Tally
    ) -> Iterator[Record]:
        return self.records_in(range(start.offset if start else 0, sys.maxsize), file, name, tally)

    def boundary(self, file: BinaryIO, start: int, limit: int) -> int | None:
        assert self.codec
        record_start = self.syntax.record_start
        while (found := find_member(file, start, self.codec, record_start, limit)) is not None:
            if self._begins_long_run(file, found, self.codec):
                return found
            start = found + 1
        return None

    def _begins_long_run(self, file: BinaryIO, offset: int, codec: Codec) -> bool:
        """An archive inside a record can lie there verbatim, but only for one block at a time."""
        for chunk in sound_members(file, offset, codec):
            if chunk.member == offset and not self.syntax.record_start.match(chunk.data):
                return False
            if chunk.member is not None and chunk.member - offset > _LONGEST_VERBATIM_BYTES:
                return True
        return False


def _has_second_member(file: BinaryIO, codec: Codec) -> bool:
    chunks = islice(sound_members(file, 0, codec), _CHUNKS_TO_A_SECOND_MEMBER)
    return len(list(islice((c for c in chunks if c.data and c.member is not None), 2))) == 2


def stream_at_start(file: BinaryIO) -> Stream | None:
    codec = codec_at_start(file)
    start = start_of(file, codec).lstrip(b"\xef\xbb\xbf\r\n")
    return next((Stream(s, codec) for s in _SYNTAXES if s.record_start.match(start)), None)


def is_spoilt(file: BinaryIO) -> bool:
    """Whether a compressed file fails in its first member, which hides what the file is."""
    codec = codec_at_start(file)
    return bool(codec) and isinstance(next(chunks_at(file, 0, codec, WARC.record_start), None), Gap)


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
