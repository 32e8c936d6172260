"""Divides the partitions of a topic into shards, whose bounds never change.

A call notes in the run folder the bounds that it adds, so that what arrives later becomes further
shards and no earlier one grows. The notes are numbered, and of two calls only one can write the
next, so batches agree without locks.
"""

from collections.abc import Collection
from dataclasses import replace
from itertools import count, pairwise
from pathlib import Path
from typing import NamedTuple

from indexer.common.storage import fingerprint, open_manifest
from indexer.document.shard import Part, Shard
from indexer.sources.kafka.topics import Partition

FORMAT_VERSION = 1
SHARD_MESSAGES = 2000


class Hints(NamedTuple):
    """What is known of a partition apart from the run folder, which may have been lost."""

    cuts: Collection[int] = ()
    stored: Collection[range] = ()
    """The ranges that have files in the destination. Kept whole, they replace those exactly."""


def divide(partitions: list[Shard], hints: list[Hints], run_dir: Path) -> list[list[Shard]]:
    """The shards of each partition of one topic, from offset 0 on."""
    folder, bounds = _folder(partitions[0], run_dir), [[0] for _ in partitions]
    for number in count():
        path, new = folder / f"{number}.json", []
        if not path.exists() and not any(new := list(map(_new_bounds, partitions, bounds, hints))):
            break
        noted = open_manifest(path, FORMAT_VERSION, bounds=new)["bounds"]
        for known, added in zip(bounds, noted, strict=False):  # Partitions can be added.
            known += added
    return [
        [replace(whole, part=Part(a // SHARD_MESSAGES, a, b)) for a, b in pairwise(known)]
        for whole, known in zip(partitions, bounds, strict=True)
    ]


def knows_only_others(partition: Shard, run_dir: Path) -> bool:
    """Whether the run has read a topic of this name, but never this one."""
    folder = _folder(partition, run_dir)
    return folder.parent.exists() and not folder.exists()


def _folder(partition: Shard, run_dir: Path) -> Path:
    return run_dir / "topics" / Partition.of(partition).topic / fingerprint(partition.stamp)


def _new_bounds(partition: Shard, known: list[int], hints: Hints) -> list[int]:
    """What retention has removed is not cut further, however much it is."""
    first, end = partition.offsets.start, partition.offsets.stop
    after = max(first, known[-1])
    multiples = range(after - after % SHARD_MESSAGES + SHARD_MESSAGES, end, SHARD_MESSAGES)
    cuts = {*multiples, *(bound for each in hints.stored for bound in (each.start, each.stop))}
    for offset in (first, *hints.cuts, end):
        if not any(offset in each for each in hints.stored):
            cuts.add(offset)
    return sorted(offset for offset in cuts if known[-1] < offset <= end)
