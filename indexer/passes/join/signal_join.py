"""The join as a pass: it schedules the steps, and gives documents what they found."""

import logging
import math
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

import msgpack

from indexer.cluster.sandbox.beacon import Beacon
from indexer.cluster.stages import Pool
from indexer.document.document import Document, webis_uuid
from indexer.document.shard import Shard
from indexer.document.tally import Tally
from indexer.passes.contract import PassJob, ShardPass
from indexer.passes.exchange import Inbox, deliver, one_each
from indexer.passes.grouping import grouped
from indexer.passes.join import steps
from indexer.passes.join.side_rows import read_side_files
from indexer.passes.join.steps import BUCKETS, Join
from indexer.passes.relays import divided
from indexer.passes.tasks import run_tasks
from indexer.signals.kinds import Kind, SideFile
from indexer.sources.reading import to_addresses
from indexer.sources.source import Archive

logger = logging.getLogger(__name__)

_FILES_NAMED = 10
TASK_BYTES = 16 * 2**20
"""About what one task of the join reads. As Python objects it takes ten times that."""


@dataclass(frozen=True)
class SignalJoin(Join, ShardPass):
    title = "Listing pages"

    def has_results(self, shard: Shard) -> bool:
        return not self.side_files or self.signals_path(shard).exists()

    def has_table(self, shard: Shard) -> bool:
        return self.keys_path(shard).exists()

    def begin(self, pool: Pool, shards: list[Shard]) -> None:
        read_side_files(pool, self)
        if not all(map(self.has_table, shards)):
            logger.info("Matching the side files to the pages, in a first pass over the archives.")

    def map(self, archive: Archive, shard: Shard, tally: Tally, beacon: Beacon) -> None:
        steps.list_keys(self, shard, self._keys_in(archive, beacon))

    def _keys_in(self, archive: Archive, beacon: Beacon) -> Iterator[bytes]:
        records = archive.records(Tally(), beacon.reached)
        first = list(islice(records, 1))
        # A MapFile's keys will do if they were made with this prefix, and are far quicker to read.
        same_prefix = any(each.uuid == webis_uuid(self.uuid_prefix, each.page_id) for each in first)
        if same_prefix and not self.uses_addresses:
            return (UUID(uuid).bytes for uuid in archive.stored_uuids())
        return (key for page in to_addresses(chain(first, records)) for key in self.keys(*page))

    def reduce(self, pool: Pool, shards: list[Shard], scope: str | None) -> None:
        matched = _join(pool, self, shards)
        unmatched = [side_file for side_file in self.side_files if side_file not in matched]
        for side_file in unmatched[:_FILES_NAMED] if scope else ():
            logger.warning(
                "%s (`%s`) matches no page of %s. Its ids must be the pages' WARC-TREC-ID, "
                "their WARC-Record-ID where they have none, or their URL.",
                *(side_file.file.source_file, side_file.kind, scope),
            )

    def apply(
        self, documents: Iterable[Document], shard: Shard, tally: Tally
    ) -> Iterable[Document]:
        return self._attached(documents, shard, tally) if self.side_files else documents

    def _attached(
        self, documents: Iterable[Document], shard: Shard, tally: Tally
    ) -> Iterator[Document]:
        look_up = self.signals_of(shard)
        for document in documents:
            signals = look_up(document.id, document.url)
            # A document from an export keeps the signals that no side file replaces.
            attach(signals, document)
            tally.matched.update(signals.keys())
            yield document

    def signals_of(self, shard: Shard) -> Callable[[str, str], dict[str, Any]]:
        """Gives those of a page, by its id and its URL."""
        packed = self._packed(shard)

        def look_up(page_id: str, url: str) -> dict[str, Any]:
            signals: dict[str, Any] = {}
            for key in reversed(self.keys(page_id, url)) if packed else ():
                if key in packed:
                    signals |= msgpack.unpackb(packed[key])
            return signals

        return look_up

    def kinds_with_signals(self, shard: Shard) -> set[str]:
        """Those that the side files have for any of the shard's pages."""
        return {kind for each in self._packed(shard).values() for kind in msgpack.unpackb(each)}

    def _packed(self, shard: Shard) -> dict[bytes, bytes]:
        return msgpack.unpackb(self.signals_path(shard).read_bytes()) if self.side_files else {}


def attach(signals: dict[str, Any], document: Document) -> None:
    document.spam_rank = signals.get(Kind.SPAM, document.spam_rank)
    document.page_rank = signals.get(Kind.PAGE_RANK, document.page_rank)
    document.anchor_texts = signals.get(Kind.ANCHORS, document.anchor_texts)


class _Group(NamedTuple):
    number: int
    shards: list[Shard]
    keys: Path


class _Buckets(NamedTuple):
    keys: Inbox
    rows: Inbox
    groups: int
    output: Path


def _join(pool: Pool, join: Join, shards: list[Shard]) -> set[SideFile]:
    work = join.work_folder(shards)
    key_bytes = {shard: join.keys_path(shard).stat().st_size for shard in shards}
    row_files = [path for side_file in join.side_files for path in join.row_files(side_file)]
    total = sum(key_bytes.values()) + sum(path.stat().st_size for path in row_files)
    # A group is later dealt its share of the rows, which must fit too.
    group_bytes = TASK_BYTES * max(0.05, sum(key_bytes.values()) / total)
    groups = [
        _Group(number, members, work / f"keys-{number}")
        for number, (members, _) in enumerate(grouped(key_bytes, group_bytes))
    ]
    run_tasks(pool, "Sorting ids", gather_keys, [g for g in groups if not g.keys.exists()])

    parts = divided(range(BUCKETS), math.ceil(total / TASK_BYTES))
    keys = deliver(pool, [group.keys for group in groups], parts, work)
    rows = deliver(pool, row_files, parts, work)
    joined = [work / f"joined-{part}" for part in range(len(parts))]
    unjoined = [
        _Buckets(keys[part], rows[part], len(groups), output)
        for part, output in enumerate(joined)
        if not output.exists()
    ]
    run_tasks(pool, "Joining", join_buckets, unjoined)

    inboxes = deliver(pool, joined, one_each(range(len(groups))), work)
    run_tasks(pool, "Dealing out signals", deal_signals, list(zip(groups, inboxes, strict=True)))
    matched = steps.matched_side_files(join, joined, len(groups))
    shutil.rmtree(work, ignore_errors=True)
    return matched


def gather_keys(job: PassJob, group: _Group, _: Beacon) -> None:
    steps.gather_keys(job.own(SignalJoin), *group)


def join_buckets(_job: object, buckets: _Buckets, _: Beacon) -> None:
    steps.join_buckets(*buckets)


def deal_signals(job: PassJob, work: tuple[_Group, Inbox], _: Beacon) -> None:
    group, inbox = work
    steps.deal_signals(job.own(SignalJoin), group.shards, inbox)
