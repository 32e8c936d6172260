"""Keeps apart the rows of tables that give one id to different texts, as row numbers do.

Each table's ids are listed, sorted, in the scratch folder, and compared a slice at a time. Where
tables share ids, their rows are compared likewise. A table that clashes with an earlier one gets a
scope for its UUIDs, which the run folder remembers.
"""

import logging
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise, repeat
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_digest, xxh3_128_digest

from indexer.document.errors import InputError
from indexer.document.shard import Shard
from indexer.document.storage import publish_once, publishing
from indexer.document.tally import Tally
from indexer.run.beacon import Beacon
from indexer.run.job import Job
from indexer.run.pool import Pool, Stage
from indexer.run.resume import Account
from indexer.sources.formats import is_named_like_archive
from indexer.sources.reading import open_archive
from indexer.sources.record import Record

logger = logging.getLogger(__name__)

SLICE_IDS = 2_000_000
"""About as many as the driver holds at once."""
_ROW_BYTES = 24
_FILES_NAMED = 5


def scope_of(table: Shard, run_dir: Path) -> str:
    """Empty for most tables, and for all other inputs."""
    path = _scope_path(table, run_dir)
    return path.read_text("utf-8") if _may_be_table(table) and path.exists() else ""


def keep_tables_apart(
    pool: Pool, job: Job, account: Account, corpus: list[Shard], pending: list[Shard]
) -> dict[Shard, InputError]:
    """Returns the pending tables that could not be read."""
    run_dir, wanted = account.folder.path, set(pending)
    tables = [s for s in corpus if _may_be_table(s) and not scope_of(s, run_dir)]
    # Documents that are in the destination keep their UUIDs, and otherwise the first table does.
    tables.sort(key=lambda table: not account.entry(table))
    while tables and tables[-1] not in wanted and not account.entry(tables[-1]):
        tables.pop()
    if len(tables) < 2 or wanted.isdisjoint(tables):
        return {}
    tables.sort(key=lambda table: table in wanted or not account.entry(table))
    unreadable: dict[Shard, InputError] = {}
    for with_rows in (False, True):
        lists = [_List(table, with_rows, _list_path(job, table, with_rows)) for table in tables]
        outcomes = pool.map(_LISTING, [each for each in lists if not each.path.exists()])
        unreadable |= {each.table: error for each, error in outcomes if error}
        lists = [each for each in lists if each.table not in unreadable]
        tables = [each.table for each in lists]
        clashing = [tables[number] for number in _clashing([each.path for each in lists])]
        if wanted.isdisjoint(clashing):
            break
    names = Counter(map(_file_name, corpus))
    for number, table in enumerate(table for table in clashing if table in wanted):
        scope = _file_name(table) if names[_file_name(table)] == 1 else table.source_file
        publish_once(_scope_path(table, run_dir), scope.encode())
        if number < _FILES_NAMED:
            logger.info(
                "%s shares ids with another table, for other texts. To keep both, its UUIDs are "
                "made from its name too.",
                table.source_file,
            )
    return {table: error for table, error in unreadable.items() if table in wanted}


class _List(NamedTuple):
    table: Shard
    with_rows: bool
    path: Path


def list_ids(job: Job, wanted: _List, beacon: Beacon) -> None:
    """Each id's hash, with a hash of its rows or else of the table."""
    rows = bytearray()
    with open_archive(wanted.table, job.reading.access) as archive:
        pairs = (
            _contents(archive.records(Tally(), beacon.reached))
            if wanted.with_rows
            else zip(archive.table_ids(), repeat(wanted.table.key.encode()))
        )
        for row_id, content in pairs:
            rows += xxh3_128_digest(row_id.encode(errors="replace")) + xxh3_64_digest(content)
    listed = np.frombuffer(rows, "<u8").reshape(-1, 3)
    with publishing(wanted.path) as file:
        file.write(listed[np.argsort(listed[:, 0])].tobytes())


_LISTING = Stage[_List, None](
    "Comparing tables' ids", list_ids, attrgetter("table.length"), attrgetter("table.source_file")
)


def _contents(records: Iterable[Record]) -> Iterator[tuple[str, bytes]]:
    for record in records:
        if not ((capture := record.capture) and capture.rows):
            return
        yield capture.id, repr((capture.url, capture.rows)).encode(errors="replace") + capture.body


def _clashing(paths: list[Path]) -> list[int]:
    """The numbers of the lists in which an id has another content than in the first that has it."""
    sizes = [path.stat().st_size // _ROW_BYTES for path in paths]
    slices, found = -(-sum(sizes) // SLICE_IDS), set[int]()
    for low, high in pairwise(2**64 * number // slices for number in range(slices + 1) if slices):
        parts = []
        for number, path in enumerate(paths):
            if sizes[number]:
                listed = np.memmap(path, "<u8", "r").reshape(-1, 3)
                start, stop = (
                    bisect_left(listed, bound, key=lambda row: int(row[0])) for bound in (low, high)
                )
                owner = np.full((stop - start, 1), number, "<u8")
                parts.append(np.hstack([listed[start:stop], owner]))
        rows = np.concatenate(parts)
        rows = rows[np.lexsort((rows[:, 3], rows[:, 1], rows[:, 0]))]
        is_first = np.ones(len(rows), bool)
        is_first[1:] = (rows[1:, :2] != rows[:-1, :2]).any(axis=1)
        firsts = rows[is_first][np.cumsum(is_first) - 1]
        found.update(np.unique(rows[(rows[:, 2:] != firsts[:, 2:]).all(axis=1), 3]).tolist())
    return sorted(found)


def _may_be_table(shard: Shard) -> bool:
    return not (shard.part or is_named_like_archive(shard.source_file.partition("#")[0]))


def _file_name(shard: Shard) -> str:
    return shard.source_file.rpartition("/")[2]


def _list_path(job: Job, table: Shard, with_rows: bool) -> Path:
    return job.join.scratch / "table-ids-1" / f"{table.key}.{'rows' if with_rows else 'ids'}"


def _scope_path(table: Shard, run_dir: Path) -> Path:
    return run_dir / "scopes" / table.name
