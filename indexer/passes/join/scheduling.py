"""Schedules the steps of the signals join. Whatever an earlier call has finished is kept."""

import logging
import math
import shutil
from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter
from typing import TypeVar

from indexer.cluster.pool import Pool, Stage
from indexer.common.errors import InputError
from indexer.document.shard import Shard
from indexer.passes.join import steps
from indexer.passes.join.steps import BUCKETS, Join
from indexer.passes.join.tasks import (
    Buckets,
    Group,
    bucket_rows,
    deal_signals,
    gather_keys,
    join_buckets,
    list_keys,
)
from indexer.signals.kinds import SideFile

logger = logging.getLogger(__name__)

Item = TypeVar("Item")

_FILES_NAMED = 10
TASK_BYTES = 16 * 2**20
"""About what one task of the join reads. As Python objects it takes ten times that."""


def prepare_signals(
    pool: Pool, join: Join, shards: list[Shard], scope: str | None
) -> dict[Shard, InputError]:
    """Give each shard its signals file. Returns the shards that could not be read."""
    pending = [s for s in shards if join.side_files and not join.signals_path(s).exists()]
    if not pending:
        return {}
    unread = [side_file for side_file in join.side_files if not join.has_rows(side_file)]
    pool.run_all(Stage("Reading side files", bucket_rows, lambda side: side.file.size), unread)

    unlisted = [shard for shard in pending if not join.keys_path(shard).exists()]
    if unlisted:
        logger.info("Matching the side files to the pages, in a first pass over the archives.")
    listing = pool.map(
        Stage("Listing pages", list_keys, attrgetter("length"), attrgetter("source_file")), unlisted
    )
    unreadable = {shard: error for shard, error in listing if error}
    if listed := [shard for shard in pending if shard not in unreadable]:
        matched = _join(pool, join, listed)
        unmatched = [side_file for side_file in join.side_files if side_file not in matched]
        for side_file in unmatched[:_FILES_NAMED] if scope and pending == shards else ():
            logger.warning(
                "%s (`%s`) matches no page of %s. Its ids must be the pages' WARC-TREC-ID, "
                "their WARC-Record-ID where they have none, or their URL.",
                *(side_file.file.source_file, side_file.kind, scope),
            )
    return unreadable


def _join(pool: Pool, join: Join, shards: list[Shard]) -> set[SideFile]:
    work = join.work_folder(shards)
    key_bytes = {shard: join.keys_path(shard).stat().st_size for shard in shards}
    row_bytes = sum(p.stat().st_size for side in join.side_files for p in join.row_files(side))
    total = sum(key_bytes.values()) + row_bytes
    parts = min(BUCKETS, math.ceil(total / TASK_BYTES))
    joined = [work / f"joined-{part}" for part in range(parts)]
    # A group is later dealt its share of the rows, which must fit too.
    group_bytes = TASK_BYTES * max(0.05, sum(key_bytes.values()) / total)
    groups = [
        Group(number, members, size, work / f"keys-{number}", joined)
        for number, (members, size) in enumerate(grouped(key_bytes, group_bytes))
    ]
    key_files = [group.keys for group in groups]
    bounds = pairwise(BUCKETS * part // parts for part in range(parts + 1))
    buckets = [
        Buckets(range(*each), total // parts, key_files, output)
        for each, output in zip(bounds, joined, strict=True)
    ]
    ungathered = [group for group in groups if not group.keys.exists()]
    pool.run_all(Stage("Sorting ids", gather_keys, lambda group: group.size), ungathered)
    unjoined = [each for each in buckets if not each.output.exists()]
    pool.run_all(Stage("Joining", join_buckets, lambda each: each.size), unjoined)
    pool.run_all(Stage("Dealing out signals", deal_signals, lambda group: group.size), groups)
    matched = steps.matched_side_files(join, joined, len(groups))
    shutil.rmtree(work, ignore_errors=True)
    return matched


def grouped(sizes: dict[Item, int], limit: float) -> Iterator[tuple[list[Item], int]]:
    members: list[Item] = []
    total = 0
    for item, size in sizes.items():
        if members and total + size > limit:
            yield members, total
            members, total = [], 0
        members.append(item)
        total += size
    yield members, total
