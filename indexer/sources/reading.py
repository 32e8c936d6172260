"""Reads a file, and turns records into captures."""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from indexer.common.errors import InputError
from indexer.document.capture import Capture, Origin
from indexer.document.shard import Shard
from indexer.document.tally import Skip, Tally
from indexer.sources.captures import is_taken, skip_by_header, stated_cut, to_capture
from indexer.sources.compression.zipped import ZIP_MAGIC
from indexer.sources.formats import Format, format_at_start, is_named_like_archive
from indexer.sources.lookup import look_up
from indexer.sources.mapfile.records import MapFile
from indexer.sources.record import Record
from indexer.sources.remote import Access, expect_reads, is_path_list, is_url, open_remote
from indexer.sources.rendered import RenderedTexts
from indexer.sources.source import Archive
from indexer.sources.splitting import Divisible, span_of
from indexer.sources.tables.table import Table, is_named_like_table, table_at_start
from indexer.sources.warc.segments import with_whole_segments
from indexer.sources.warc.streams import stream_after_damage


class NoArchiveError(InputError):
    """The file is in none of our formats."""


class _File(Archive):
    def __init__(self, shard: Shard, file: BinaryIO, format: Format) -> None:
        self._name, self._file, self.format = shard.source_file, file, format
        self._part, self.description = shard.part, format.description

    def records(self, tally: Tally, on_read: Callable[[int], None] | None) -> Iterator[Record]:
        with _reading(self._name):
            start = self._part.start if self._part else 0
            for record in self._records(tally):
                if on_read:
                    on_read(max(0, self._file.tell() - start))
                yield record

    def _records(self, tally: Tally) -> Iterator[Record]:
        if not self._part:
            return with_whole_segments(self.format.records(self._file, self._name, tally))
        if not isinstance(self.format, Divisible):
            raise InputError(f"{self._name} has changed during the run. Run the command again.")
        span, read = span_of(self._part, self.format, self._file), self.format.records_in
        return with_whole_segments(
            read(span, self._file, self._name, tally),
            lambda: read(range(span.stop, sys.maxsize), self._file, self._name, Tally()),
        )

    def records_at(self, origins: Collection[Origin]) -> Iterator[Record]:
        if isinstance(self.format, Table):
            yield from super().records_at(origins)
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
                span = span_of(self._part, self.format, self._file)
                yield from self.format.uuids(span, self._file, self._name)


@contextmanager
def open_file(shard: Shard, access: Access) -> Iterator[Archive]:
    with ExitStack() as stack:
        with _reading(shard.source_file):
            file = stack.enter_context(open_stored(shard, access))
            found = _format_of(shard, file)
            if found is None:
                raise NoArchiveError(_no_archive(shard, file))
        yield _File(shard, file, found)


def _format_of(shard: Shard, file: BinaryIO) -> Format | None:
    name = shard.source_file
    if found := format_at_start(file):
        return found
    if is_named_like_archive(name):
        return stream_after_damage(file)
    # A cell may quote a record, and an archive with a damaged start may look like a table.
    if is_named_like_table(name):
        return table_at_start(file, name, shard.columns) or stream_after_damage(file)
    return stream_after_damage(file) or table_at_start(file, name, shard.columns)


def open_stored(shard: Shard, access: Access) -> BinaryIO:
    return open_remote(shard, access) if is_url(shard.path) else Path(shard.path).open("rb")


@contextmanager
def open_rendered_texts(shard: Shard, access: Access) -> Iterator[RenderedTexts]:
    def elsewhere() -> Iterator[Record]:
        for companion in shard.companions:
            # It is a shard too, and what is wrong with it is reported there.
            with suppress(InputError), open_file(companion, access) as archive:
                yield from archive.records(Tally(), None)

    with closing(RenderedTexts(elsewhere())) as texts:
        yield texts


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


def _no_archive(shard: Shard, file: BinaryIO) -> str:
    file.seek(0)
    start = file.read(60)
    file.seek(0)
    if start and is_path_list(file):
        return f"{shard.source_file} is a list of archives. Give `base_url` to say where they lie."
    if shard.source_file.lower().endswith((".xlsx", ".xls", ".ods")):
        return f"{shard.source_file} is a spreadsheet. Save it as CSV UTF-8 first."
    if start.lstrip().startswith((b"[", b"{")) and ".json" in shard.source_file.lower():
        return f"{shard.source_file} is not JSON lines. Write each object on a line of its own."
    if start.startswith(ZIP_MAGIC):
        return (
            f"{shard.source_file} is a zip file that is cut off, or has no member named like a web "
            "archive. Fetch it again, or unpack it."
        )
    content = f"it begins with {repr(start)[1:]}" if start else "it is empty"
    return f"{shard.source_file} is not a web archive: {content}. Replace it, or leave it out."
