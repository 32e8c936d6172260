"""Reads a file, and turns records into captures."""

import io
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from indexer.common.errors import InputError
from indexer.common.streams import RandomAccess
from indexer.document.capture import Capture, Origin
from indexer.document.shard import EVERYTHING, NOTHING, Cut, Shard
from indexer.document.tally import Skip, Tally
from indexer.sources.captures import is_taken, skip_by_header, stated_cut, to_capture
from indexer.sources.formats import Format
from indexer.sources.lookup import look_up
from indexer.sources.mapfile.records import MapFile
from indexer.sources.recognition import format_of, why_no_archive
from indexer.sources.record import Record
from indexer.sources.remote import Access, expect_reads, is_s3, is_url, open_remote
from indexer.sources.rendered import RenderedTexts
from indexer.sources.source import Archive
from indexer.sources.splitting import Divisible, Surveyable, span_of
from indexer.sources.surveys.places import has_changed
from indexer.sources.tables.table import Table
from indexer.sources.warc.segments import with_whole_segments

_latest_survey: dict[tuple[str, int], list[Cut]] = {}
"""For the parts that come without their cuts."""


class NoArchiveError(InputError):
    """The file is in none of our formats."""


class _File(Archive):
    def __init__(self, shard: Shard, access: Access, file: BinaryIO, format: Format) -> None:
        self._shard, self._access, self._file, self.format = shard, access, file, format
        self._name, self._part = shard.source_file, shard.part
        self.description = format.description

    def records(self, tally: Tally, on_read: Callable[[int], None] | None) -> Iterator[Record]:
        with _reading(self._name):
            start, most = self._part.start if self._part else 0, self._shard.length or sys.maxsize
            for record in self._records(tally):
                if on_read:
                    on_read(min(max(0, self._file.tell() - start), most))
                yield record

    def _records(self, tally: Tally) -> Iterator[Record]:
        if (cut := self._cut()) is not None:
            if cut.is_empty:
                return iter(())
            if cut != EVERYTHING and isinstance(self.format, Surveyable):
                return self.format.records_in_cut(cut, self._file, self._name, tally)
            return with_whole_segments(self.format.records(self._file, self._name, tally))
        if not isinstance(self.format, Divisible):
            raise has_changed(self._name)
        span, read = span_of(self._part, self.format, self._file), self.format.records_in
        return with_whole_segments(
            read(span, self._file, self._name, tally),
            lambda: read(range(span.stop, sys.maxsize), self._file, self._name, Tally()),
        )

    def _cut(self) -> Cut | None:
        """None for a part that finds its own boundaries."""
        if not self._part:
            return EVERYTHING
        if self._part.surveyed:
            return _cut_of(self._shard, self._access)
        # An object in S3 is divided by its name alone.
        if not is_s3(self._shard.path) or (
            isinstance(self.format, Divisible) and self.format.is_divisible(self._file)
        ):
            return None
        return NOTHING if self._part.start else EVERYTHING

    def survey(self, parts: int, on_read: Callable[[int], None] | None) -> list[Cut]:
        with _reading(self._name):
            file = _observed(self._file, on_read) if on_read else self._file
            if isinstance(self.format, Surveyable) and self.format.most_parts(file) > 1:
                beside = _records_beside(self._shard, self._access)
                return self.format.survey(parts, file, self._name, beside)
        return [EVERYTHING, *[NOTHING] * (parts - 1)]

    def records_at(self, origins: Collection[Origin]) -> Iterator[Record]:
        if isinstance(self.format, Table):
            whole = _File(self._shard.whole, self._access, self._file, self.format)
            yield from Archive.records_at(whole, origins)
            return
        with _reading(self._name):
            expect = partial(expect_reads, self._file)
            yield from look_up(origins, self.format, self._file, self._name, expect)

    def table_columns(self) -> dict[str, str] | None:
        if not isinstance(self.format, Table):
            return None
        with _reading(self._name):
            return self.format.columns(self._file, self._name)

    def table_ids(self) -> Iterator[str]:
        if isinstance(self.format, Table):
            with _reading(self._name):
                yield from self.format.ids(self._file, self._name)

    def stored_uuids(self) -> Iterator[str]:
        if isinstance(self.format, MapFile):
            with _reading(self._name):
                if (cut := self._cut()) and cut.is_empty:
                    return
                span = span_of(None if cut else self._part, self.format, self._file)
                yield from self.format.uuids(span, self._file, self._name)


@contextmanager
def open_file(shard: Shard, access: Access) -> Iterator[_File]:
    with ExitStack() as stack:
        with _reading(shard.source_file):
            file = stack.enter_context(open_stored(shard, access))
            found = format_of(shard, file)
            if found is None:
                raise NoArchiveError(why_no_archive(shard, file))
        yield _File(shard, access, file, found)


def survey_file(
    part: Shard, access: Access, on_read: Callable[[int], None] | None = None
) -> list[Cut]:
    """For all parts of this one's file."""
    assert part.part
    with open_file(part.whole, access) as file:
        return file.survey(part.part.surveyed, on_read)


def _cut_of(shard: Shard, access: Access) -> Cut:
    assert shard.part
    if shard.cut:
        return shard.cut
    if (key := (shard.whole.key, shard.part.surveyed)) not in _latest_survey:
        _latest_survey.clear()
        _latest_survey[key] = survey_file(shard, access)
    return _latest_survey[key][shard.part.number]


def _observed(file: BinaryIO, on_read: Callable[[int], None]) -> BinaryIO:
    def read_at(position: int, count: int) -> bytes:
        on_read(position)
        file.seek(position)
        return file.read(count)

    return io.BufferedReader(RandomAccess(read_at, partial(file.seek, 0, io.SEEK_END)))


def open_stored(shard: Shard, access: Access) -> BinaryIO:
    return open_remote(shard, access) if is_url(shard.path) else Path(shard.path).open("rb")


@contextmanager
def open_rendered_texts(shard: Shard, access: Access) -> Iterator[RenderedTexts]:
    def elsewhere() -> Iterator[Record]:
        origins = _cut_of(shard, access).texts if shard.is_surveyed else None
        if origins:
            with open_file(shard, access) as archive:
                yield from archive.records_at(origins)
        if origins is None or origins:
            yield from _records_beside(shard, access, origins)

    with closing(RenderedTexts(elsewhere())) as texts:
        yield texts


def _records_beside(
    shard: Shard, access: Access, only: Collection[Origin] | None = None
) -> Iterator[Record]:
    for companion in shard.companions:
        # It is a shard too, and what is wrong with it is reported there.
        with suppress(InputError), open_file(companion, access) as archive:
            yield from archive.records_at(only) if only else archive.records(Tally(), None)


def to_captures(
    records: Iterable[Record],
    texts: RenderedTexts,
    tally: Tally,
    note: Callable[[Record, Capture | Skip], Capture | Skip] = lambda record, outcome: outcome,
) -> Iterator[Capture]:
    """`note` is told what each record is, and may give it another reason."""
    for record in records:
        capture = note(record, to_capture(record))
        if is_taken(capture, record, tally):
            yield capture
        elif capture is Skip.RENDERED_TEXT:
            tally.report(record.origin, record.flaw or stated_cut(record.fields))
            texts.add(record)


def to_addresses(records: Iterable[Record]) -> Iterator[tuple[str, str]]:
    """The id and URL of each record that may be a page, without parsing its block."""
    possible = (record for record in records if skip_by_header(record) in (None, Skip.REVISIT))
    return ((record.page_id, record.url) for record in possible)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot read {name}: {error.strerror or error}. "
            "Make it readable for every worker, then run the same command again."
        ) from error
