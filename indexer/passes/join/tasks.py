"""The steps of the signals join, as tasks."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

from indexer.cluster.sandbox.beacon import Beacon
from indexer.document.document import webis_uuid
from indexer.document.shard import Shard
from indexer.document.tally import Tally
from indexer.passes.join import steps
from indexer.passes.join.steps import Join
from indexer.run.shard_task import Job
from indexer.signals.kinds import SideFile
from indexer.sources.reading import Archive, open_archive, to_addresses


class Group(NamedTuple):
    number: int
    shards: list[Shard]
    size: int
    keys: Path
    joined: list[Path]


class Buckets(NamedTuple):
    numbers: range
    size: int
    groups: list[Path]
    output: Path


def bucket_rows(job: Job, side_file: SideFile, beacon: Beacon) -> None:
    steps.bucket_rows(job.join, side_file, beacon.reached)


def list_keys(job: Job, shard: Shard, beacon: Beacon) -> None:
    with open_archive(shard, job.reading.access) as archive:
        steps.list_keys(job.join, shard, _keys(archive, job.join, beacon))


def _keys(archive: Archive, join: Join, beacon: Beacon) -> Iterator[bytes]:
    records = archive.records(Tally(), beacon.reached)
    first = list(islice(records, 1))
    # A MapFile's keys will do if they were made with this prefix, and are far quicker to read.
    same_prefix = any(
        record.uuid == webis_uuid(join.uuid_prefix, record.page_id) for record in first
    )
    if same_prefix and not join.uses_addresses:
        return (UUID(uuid).bytes for uuid in archive.stored_uuids())
    return (key for page in to_addresses(chain(first, records)) for key in join.keys(*page))


def gather_keys(job: Job, group: Group, _: Beacon) -> None:
    steps.gather_keys(job.join, group.shards, group.keys)


def join_buckets(job: Job, buckets: Buckets, _: Beacon) -> None:
    steps.join_buckets(job.join, buckets.numbers, buckets.groups, buckets.output)


def deal_signals(job: Job, group: Group, _: Beacon) -> None:
    steps.deal_signals(job.join, group.number, group.shards, group.joined)
