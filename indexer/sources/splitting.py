"""Divides a large file into shards, so that it can keep all workers busy.

A shard's stated bounds are plain arithmetic, so planning reads no more than a file's start. Its
true bounds are found in one of two ways, and each record is in exactly one shard:

- Where a boundary can be told from the bytes around it, a shard reads from the first boundary at or
  after its start to the first at or after its end.
- Elsewhere only a reading from the start tells a record from a quoted one. A survey does that once
  for all shards of the file, and gives each its `Cut`.
"""

import io
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol, runtime_checkable

from indexer.common.errors import InputError, SetupError
from indexer.document.shard import Cut, Part, Shard
from indexer.document.tally import Tally
from indexer.sources.formats import format_at_start
from indexer.sources.record import Record
from indexer.sources.remote import Access, is_s3, is_url, open_if_ranged
from indexer.sources.surveys.places import MOST_PARTS_OF_A_STREAM, UNLIMITED
from indexer.sources.tables.table import is_named_like_table, table_at_start

LEAST_SHARD_BYTES = 8 * 2**20
_USUAL_PARTS = 16
_MOST_SHARD_BYTES = 128 * 2**20


@runtime_checkable
class Divisible(Protocol):
    def is_divisible(self, file: BinaryIO) -> bool: ...

    def boundary(self, file: BinaryIO, start: int, limit: int) -> int | None:
        """The first offset from `start` up to `limit` at which reading can surely begin."""

    def records_in(
        self, span: range, file: BinaryIO, name: str, tally: Tally
    ) -> Iterator[Record]: ...


@runtime_checkable
class Surveyable(Protocol):
    def most_parts(self, file: BinaryIO) -> int:
        """1 where its start shows that a survey would be in vain."""

    def survey(self, parts: int, file: BinaryIO, name: str, beside: Iterable[Record]) -> list[Cut]:
        """The same bytes always give the same cuts. `beside` are its companions' records."""

    def records_in_cut(
        self, cut: Cut, file: BinaryIO, name: str, tally: Tally
    ) -> Iterator[Record]: ...


class _Division(NamedTuple):
    most_parts: int
    is_surveyed: bool = False


_WHOLE, _AT_BOUNDARIES = _Division(1), _Division(UNLIMITED)
_BY_NAME = {
    r".*\.(?:w?arc|wet|wat)\.(?:gz|zstd?)|.*/data-r-\d+/data": _AT_BOUNDARIES,
    r".*-pages-[\w-]+\.xml(?:-p\d+p\d+)?|.*-multistream[^/]*\.bz2": _AT_BOUNDARIES,
    r".*\.(?:(?:w?arc|wet)(?:\.lz4)?|wacz|parquet|[ct]sv|jsonl?|ndjson|pb)": _Division(
        UNLIMITED, is_surveyed=True
    ),
    r".*\.(?:[ct]sv|jsonl?|ndjson|pb)\.(?:gz|zstd?)": _Division(
        MOST_PARTS_OF_A_STREAM, is_surveyed=True
    ),
}
_UNCACHED = Access()


def is_large(file: Shard) -> bool:
    return file.size >= 2 * LEAST_SHARD_BYTES


def split(shard: Shard, access: Access = _UNCACHED, surveys: bool = True) -> list[Shard]:
    """Without `surveys`, a file that needs one stays whole."""
    if not is_large(shard):
        return [shard]
    most, is_surveyed = _division(shard)
    # Without a cache, a survey would be a second download.
    if most < 2 or (is_surveyed and not (surveys and (access.cache_dir or not is_url(shard.path)))):
        return [shard]
    usual = min(shard.size // LEAST_SHARD_BYTES, max(_USUAL_PARTS, shard.size // _MOST_SHARD_BYTES))
    parts = min(usual, most)
    bounds = pairwise(shard.size * number // parts for number in range(parts + 1))
    surveyed = parts if is_surveyed else 0
    return [replace(shard, part=Part(n, *each, surveyed)) for n, each in enumerate(bounds)]


def _division(shard: Shard) -> _Division:
    # A listing may have 100,000 objects, so none is opened. If a name misleads, the first part
    # takes the whole file.
    if is_s3(shard.path):
        named = (each for rule, each in _BY_NAME.items() if re.fullmatch(rule, shard.path, re.I))
        return next(named, _WHOLE)
    if not is_url(shard.path):
        with suppress(OSError, InputError), Path(shard.path).open("rb") as file:
            return _division_by_start(shard, file)
        return _WHOLE  # Reading it will say why it cannot be read.
    try:
        # A server without ranges would send the whole file for each part.
        with open_if_ranged(shard) as remote:
            return _division_by_start(shard, remote) if remote else _WHOLE
    except InputError as error:  # To go on, this batch would count other shards than the rest.
        raise SetupError(str(error)) from None


def _division_by_start(shard: Shard, file: BinaryIO) -> _Division:
    found: object = format_at_start(file)
    if not found and is_named_like_table(name := shard.source_file.partition("#")[0]):
        with suppress(SetupError):
            found = table_at_start(file, name, shard.columns)
    if isinstance(found, Divisible) and found.is_divisible(file):
        return _AT_BOUNDARIES
    return _Division(found.most_parts(file), True) if isinstance(found, Surveyable) else _WHOLE


def span_of(part: Part | None, found: Divisible, file: BinaryIO) -> range:
    if part is None:
        return range(sys.maxsize)
    size = file.seek(0, io.SEEK_END)
    start = found.boundary(file, part.start, part.end) if part.start else 0
    if start is None:
        return range(0)
    return range(start, found.boundary(file, part.end, size) or size)
