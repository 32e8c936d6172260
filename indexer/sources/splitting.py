"""Divides a large file into shards, so that it can keep all workers busy.

A shard's stated bounds are plain arithmetic. It reads from the first boundary at or after its start
to the first at or after its end, so each record is in exactly one shard.
"""

import io
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO, Protocol, runtime_checkable

from indexer.document.shard import Part, Shard
from indexer.document.tally import Tally
from indexer.sources.formats import format_at_start
from indexer.sources.record import Record
from indexer.sources.remote import is_url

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


def split(shard: Shard) -> list[Shard]:
    parts = min(shard.size // LEAST_SHARD_BYTES, max(_USUAL_PARTS, shard.size // _MOST_SHARD_BYTES))
    # A server without ranges would send the whole file for each part.
    if parts < 2 or is_url(shard.path) or not _is_divisible(shard):
        return [shard]
    bounds = pairwise(shard.size * number // parts for number in range(parts + 1))
    return [replace(shard, part=Part(number, *each)) for number, each in enumerate(bounds)]


def _is_divisible(shard: Shard) -> bool:
    with suppress(OSError), Path(shard.path).open("rb") as file:  # Reading it will say why not.
        found = format_at_start(file)
        return isinstance(found, Divisible) and found.is_divisible(file)
    return False


def span_of(part: Part | None, found: Divisible, file: BinaryIO) -> range:
    if part is None:
        return range(sys.maxsize)
    size = file.seek(0, io.SEEK_END)
    start = found.boundary(file, part.start, part.end) if part.start else 0
    if start is None:
        return range(0)
    return range(start, found.boundary(file, part.end, size) or size)
