"""Reads a shard."""

from collections.abc import Callable, Iterator
from pathlib import Path

from indexer.document.capture import Capture
from indexer.document.errors import InputError
from indexer.document.shard import Shard
from indexer.document.tally import Skip, Tally
from indexer.sources.captures import page_id, skip_by_header, to_capture
from indexer.sources.formats import find_format
from indexer.sources.record import Record

OnRecord = Callable[[int], None]
"""Called for each record, with the stored bytes read so far."""


def read_captures(
    shard: Shard, tally: Tally, on_record: OnRecord | None = None
) -> Iterator[Capture]:
    for record in _read_records(shard, tally, on_record):
        capture = to_capture(record)
        if isinstance(capture, Skip):
            tally.skip(capture)
        else:
            yield capture


def read_addresses(shard: Shard, on_record: OnRecord | None = None) -> Iterator[tuple[str, str]]:
    """The id and URL of each record that may be a page, without looking at its block."""
    for record in _read_records(shard, Tally(), on_record):
        if not skip_by_header(record):
            yield page_id(record), record.url


def _read_records(shard: Shard, tally: Tally, on_record: OnRecord | None) -> Iterator[Record]:
    try:
        with Path(shard.path).open("rb") as file:
            archive = find_format(file)
            if archive is None:
                file.seek(0)
                raise InputError(_no_archive(shard, file.read(60)))
            for record in archive.records(file, shard.source_file, tally):
                if on_record:
                    on_record(file.tell())
                yield record
    except OSError as error:
        raise InputError(
            f"Cannot read {shard.source_file}: {error.strerror or error}. "
            "Make it readable for every worker, then run the same command again."
        ) from error


def _no_archive(shard: Shard, start: bytes) -> str:
    content = f"it begins with {repr(start)[1:]}" if start else "it is empty"
    return f"{shard.source_file} is not a web archive: {content}. Replace it, or leave it out."
