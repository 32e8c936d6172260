"""Divides the inputs among calls that run apart from each other."""

import logging

from indexer.common.errors import SetupError
from indexer.document.shard import Shard
from indexer.sources.kafka.topics import Partition

logger = logging.getLogger(__name__)


def batch_of(
    shards: list[Shard], partitions: int | None, batches: int, number: int | None
) -> list[Shard]:
    if batches < 1 or (partitions is not None and partitions < 1):
        raise SetupError("`partitions` and `batches` must be at least 1.")
    if number is None:
        if batches > 1:
            logger.info("Without `batch_num`, this call does all %d batches.", batches)
        return shards
    if not 1 <= number <= batches:
        raise SetupError(
            f"`batch_num` must lie between 1 and `batches`, which is {batches}, and is {number}."
        )
    numbers = batch_numbers(shards, partitions, batches)
    return [shard for shard, its in zip(shards, numbers, strict=True) if its == number]


def batch_numbers(shards: list[Shard], partitions: int | None, batches: int) -> list[int]:
    """Files are spread evenly over partitions, and partitions over batches, both in order.

    Going by a file's place rather than by the number in its name leaves none out, whatever
    `partitions` is. Without it, each shard is a partition. A topic's shard goes by its offsets
    alone, and so stays in its batch while the topic grows.
    """
    files = [shard for shard in shards if not shard.is_of_topic]
    numbers = iter(_of_files(files, partitions, batches))
    return [_of_range(shard, batches) if shard.is_of_topic else next(numbers) for shard in shards]


def _of_range(shard: Shard, batches: int) -> int:
    assert shard.part
    return (Partition.of(shard).number + shard.part.number) % batches + 1


def _of_files(shards: list[Shard], partitions: int | None, batches: int) -> list[int]:
    if partitions is None:
        return [place * batches // len(shards) + 1 for place in range(len(shards))]
    files = {path: place for place, path in enumerate(dict.fromkeys(s.path for s in shards))}
    return [(files[s.path] * partitions // len(files)) * batches // partitions + 1 for s in shards]
