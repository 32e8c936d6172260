"""Reads the side files into buckets of rows.

Inflating a file and finding its lines is quick, and parsing and hashing them is not. So one task
cuts each file into portions, which it leaves in the scratch folder, and a task for each parses it.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import lz4.block

from indexer.cluster.sandbox.beacon import Beacon
from indexer.cluster.stages import Pool, Stage
from indexer.common.errors import ClusterError, InputError, SetupError
from indexer.common.storage import publishing
from indexer.passes.exchange import Inbox, send_messages
from indexer.passes.join.steps import BUCKETS, Join, bucket_of, row_source
from indexer.passes.tasks import as_finished
from indexer.signals.kinds import SideFile, is_address, key_of
from indexer.signals.portions import Portion, portions_of
from indexer.signals.side_files import Table, check_whole, naming, opened, rows_in, table_of


class _File(NamedTuple):
    side_file: SideFile
    folder: Path
    uuid_prefix: str


class _Work(NamedTuple):
    file: _File
    table: Table
    number: int
    lines_before: int

    @property
    def rows(self) -> Path:
        return self.file.folder / str(self.number)

    @property
    def text(self) -> Path:
        return self.file.folder / f"{self.number}.text"


class _Found(NamedTuple):
    has_addresses: bool
    spam_ranks: list[int]


class _Refusal(NamedTuple):
    """Raised in its turn, so that of several bad lines the first is named."""

    error: SetupError


def read_side_files(pool: Pool, join: Join) -> None:
    unread = dict.fromkeys(each for each in join.side_files if not join.has_rows(each))
    files = [_File(each, join.rows_folder(each), join.uuid_prefix) for each in unread]
    stage = Stage("Reading side files", cut_file, lambda file: file.side_file.file.size)
    portions: dict[_File, list[_Work]] = {}
    for file, result in pool.map(stage, files):
        if isinstance(result, InputError):
            raise ClusterError(str(result))
        if result:
            portions[file] = result
    work = [each for file in files for each in portions.get(file, ())]
    found = _in_order(pool, work)
    for own in (portions[file] for file in files if file in portions):
        _complete(own[0], islice(found, len(own)))


def _in_order(pool: Pool, work: list[_Work]) -> Iterator[_Found]:
    finished, early = as_finished(pool, "Sorting side files", parse_portion, work), {}
    for due in work:
        while due.rows not in early:
            done, result = next(finished)
            early[done.rows] = result
        if isinstance(result := early.pop(due.rows), _Refusal):
            raise result.error
        yield result


def cut_file(_job: object, file: _File, beacon: Beacon) -> list[_Work]:
    """Returns what is left to do. A file of one portion is done at once."""
    table, left = table_of(file.side_file), list[_Work]()
    with opened(file.side_file, beacon.reached) as text:
        portions = portions_of(text, table)
        first = list(islice(portions, 2)) or [Portion(0, "")]
        if len(first) == 1:
            only = _Work(file, table, 0, 0)
            _complete(only, [_sort_rows(only, first[0])])
            return []
        for number, portion in enumerate(chain(first, portions)):
            left.append(work := _Work(file, table, number, portion.lines_before))
            if not work.rows.exists():
                with publishing(work.text) as stored:
                    stored.write(lz4.block.compress(portion.text.encode(errors="surrogatepass")))
    return left


def parse_portion(_job: object, work: _Work, _: Beacon) -> _Found | _Refusal:
    # Without its text, an earlier attempt or another batch has done it.
    with suppress(FileNotFoundError):
        text = lz4.block.decompress(work.text.read_bytes()).decode(errors="surrogatepass")
        try:
            with naming(work.file.side_file):
                _sort_rows(work, Portion(work.lines_before, text))
        except SetupError as error:
            return _Refusal(error)
        work.text.unlink()
    (found,) = Inbox([work.rows], range(BUCKETS, BUCKETS + 1)).messages()
    return _Found(*found)


def _sort_rows(work: _Work, portion: Portion) -> _Found:
    side_file, _, prefix = work.file
    buckets: list[list[Any]] = [[] for _ in range(BUCKETS)]
    has_addresses, spam_ranks = False, set[int]()
    for name, value, times in rows_in(portion.lines(), work.table, spam_ranks):
        key, has_addresses = key_of(name, prefix), has_addresses or is_address(name)
        buckets[bucket_of(key)] += key, value if times == 1 else (value, times)
    found, source = _Found(has_addresses, sorted(spam_ranks)), row_source(side_file)
    filled = [(bucket, (source, rows)) for bucket, rows in enumerate(buckets) if rows]
    send_messages(work.rows, [*filled, (BUCKETS, found)])
    return found


def _complete(first: _Work, found: Iterable[_Found]) -> None:
    addresses, spam_ranks = zip(*found, strict=True)
    check_whole(first.file.side_file, first.table, set(chain(*spam_ranks)))
    with publishing(first.file.folder / "complete") as file:
        file.write(json.dumps({"portions": len(addresses), "addresses": any(addresses)}).encode())
