"""Keeps apart the rows of tables that give one id to different texts, as row numbers do.

Each table's ids are listed, sorted, in the scratch folder, and compared a slice at a time. Where
tables share ids, their rows are compared likewise. A table that clashes with an earlier one gets a
scope for its UUIDs, which the run folder remembers.
"""

import json
import logging
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise, repeat
from operator import attrgetter
from pathlib import Path
from posixpath import basename
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_digest

from indexer.cluster.sandbox.beacon import Beacon
from indexer.cluster.stages import Pool, Stage
from indexer.common.errors import InputError
from indexer.common.storage import publish_once, publishing
from indexer.document.shard import Shard, file_in_name
from indexer.document.tally import Tally
from indexer.passes.contract import PassJob
from indexer.run.planning.scopes import Scope, id_digest
from indexer.run.replacing.predecessors import predecessors
from indexer.run.state.ledger import Entry
from indexer.run.state.resume import Account
from indexer.sources.formats import is_named_like_archive
from indexer.sources.inputs import open_archive
from indexer.sources.record import Record

logger = logging.getLogger(__name__)

SLICE_IDS = 2_000_000
"""About as many as the driver holds at once."""
_ROW_BYTES = 24
_FILES_NAMED = 5


def scope_of(table: Shard, run_dir: Path) -> Scope | None:
    """None for most tables, and for all other inputs."""
    if not (_may_be_table(table) and (path := _scope_path(table.name, run_dir)).exists()):
        return None
    name, only = json.loads(path.read_bytes())
    return Scope(name, None if only is None else frozenset(only))


def tables_to_compare(corpus: list[Shard]) -> list[Shard]:
    tables = _tables_in(corpus)
    return tables if len(tables) > 1 else []


def keep_tables_apart(
    pool: Pool, scratch: Path, account: Account, corpus: list[Shard], pending: list[Shard]
) -> dict[Shard, InputError]:
    """Returns the pending shards whose tables could not be read."""
    run_dir, wanted = account.folder.path, set(_tables_in(pending))
    if not wanted:
        return {}
    tables = _tables_in(corpus)
    loaded = predecessors(account, tables)
    _inherit_scopes(wanted, loaded, run_dir)
    scopes = {table: scope for table in tables if (scope := scope_of(table, run_dir))}
    tables = [table for table in tables if table not in scopes or scopes[table].only]
    # Documents that are in the destination keep their UUIDs, and otherwise the first table does.
    tables.sort(
        key=lambda table: (table.name not in loaded, table.name in loaded and table in wanted)
    )
    while tables and tables[-1] not in wanted:
        tables.pop()
    unreadable: dict[Shard, InputError] = {}
    clashing: dict[Shard, list[int]] = {}
    for with_rows in (False, True):
        if len(tables) < 2:
            break
        paths, errors = list_tables(pool, scratch, tables, with_rows)
        unreadable |= errors
        exact = wanted & {table for table in paths if with_rows and table.name in loaded}
        clashing = _clashing(paths, scopes, exact)
        tables = list(paths) if wanted & clashing.keys() else []
    to_scope = [table for table in tables if table in wanted and table in clashing]
    names = Counter(map(basename, {shard.source_file for shard in corpus}))
    for table in to_scope:
        short = basename(table.source_file)
        name, only = scopes.get(table) or Scope(short if names[short] == 1 else table.source_file)
        stored = [name, sorted({*(only or ()), *clashing[table]}) if table in exact else None]
        with publishing(_scope_path(table.name, run_dir)) as file:
            file.write(json.dumps(stored).encode())
    for table in to_scope[:_FILES_NAMED]:
        logger.info(
            "%s shares ids with another table, for other rows. To keep both, its UUIDs are made "
            "from its name too.",
            table.source_file,
        )
    failed = (shard for shard in pending if _may_be_table(shard) and shard.whole in unreadable)
    return {shard: unreadable[shard.whole] for shard in failed}


def _inherit_scopes(tables: set[Shard], loaded: dict[str, list[Entry]], run_dir: Path) -> None:
    """A table that was moved keeps its scope."""
    for table in tables:
        for path in (_scope_path(entry.shard, run_dir) for entry in loaded.get(table.name, ())):
            if path.exists():
                publish_once(_scope_path(table.name, run_dir), path.read_bytes())


def list_tables(
    pool: Pool, scratch: Path, tables: list[Shard], with_rows: bool
) -> tuple[dict[Shard, Path], dict[Shard, InputError]]:
    lists = [_List(table, with_rows, _list_path(scratch, table, with_rows)) for table in tables]
    outcomes = pool.map(_LISTING, [each for each in lists if not each.path.exists()])
    errors = {each.table: error for each, error in outcomes if error}
    return {each.table: each.path for each in lists if each.table not in errors}, errors


class _List(NamedTuple):
    table: Shard
    with_rows: bool
    path: Path


def list_ids(job: PassJob, wanted: _List, beacon: Beacon) -> None:
    """Each id's hash, with a hash of its rows or else of the table."""
    rows = bytearray()
    with open_archive(wanted.table, job.access) as archive:
        pairs = (
            _contents(archive.records(Tally(), beacon.reached))
            if wanted.with_rows
            else zip(archive.table_ids(), repeat(wanted.table.key.encode()))
        )
        for row_id, content in pairs:
            rows += id_digest(row_id) + xxh3_64_digest(content)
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


def _clashing(
    paths: dict[Shard, Path], scopes: dict[Shard, Scope], exact: set[Shard]
) -> dict[Shard, list[int]]:
    """The tables in which an id has another content than in the first that has it.

    Those in `exact` come with the numbers of these ids.
    """
    tables, found = list(paths), dict[Shard, list[int]]()
    sizes = [path.stat().st_size // _ROW_BYTES for path in paths.values()]
    scoped = {table: np.fromiter(scope.only or (), "<u8") for table, scope in scopes.items()}
    slices = -(-sum(sizes) // SLICE_IDS)
    for low, high in pairwise(2**64 * number // slices for number in range(slices + 1) if slices):
        parts = []
        for number, table in enumerate(tables):
            if sizes[number]:
                rows = _slice(paths[table], low, high)
                rows = rows[~np.isin(rows[:, 0], scoped[table])] if table in scoped else rows
                parts.append(np.hstack([rows, np.full((len(rows), 1), number, "<u8")]))
        rows = np.concatenate(parts)
        rows = rows[np.lexsort((rows[:, 3], rows[:, 1], rows[:, 0]))]
        is_first = np.ones(len(rows), bool)
        is_first[1:] = (rows[1:, :2] != rows[:-1, :2]).any(axis=1)
        firsts = rows[is_first][np.cumsum(is_first) - 1]
        rows = rows[(rows[:, 2:] != firsts[:, 2:]).all(axis=1)]
        for table, number in ((tables[n], n) for n in np.unique(rows[:, 3]).tolist()):
            numbers = rows[rows[:, 3] == number, 0].tolist() if table in exact else ()
            found.setdefault(table, []).extend(numbers)
    return found


def _slice(path: Path, low: int, high: int) -> NDArray[np.uint64]:
    listed = np.asarray(np.memmap(path, "<u8", "r")).reshape(-1, 3)
    start, stop = (bisect_left(listed[:, 0], bound, key=int) for bound in (low, high))
    return listed[start:stop]


def _may_be_table(shard: Shard) -> bool:
    is_named = is_named_like_archive(shard.source_file.partition("#")[0])
    return (shard.is_surveyed or not shard.part) and not is_named


def _tables_in(shards: list[Shard]) -> list[Shard]:
    """As whole files."""
    return list(dict.fromkeys(shard.whole for shard in shards if _may_be_table(shard)))


def _list_path(scratch: Path, table: Shard, with_rows: bool) -> Path:
    return scratch / "table-ids-1" / f"{table.key}.{'rows' if with_rows else 'ids'}"


def _scope_path(shard: str, run_dir: Path) -> Path:
    return run_dir / "scopes" / f"{file_in_name(shard)}.json"
