"""Divides the inputs among calls that run apart from each other."""

import logging

from indexer.common.errors import SetupError
from indexer.document.shard import Shard
from indexer.sources.inputs import source_of

logger = logging.getLogger(__name__)


def batch_of(
    shards: list[Shard], partitions: int | None, batches: int, number: int | None
) -> list[Shard]:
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
    `partitions` is. Without it, each shard is a partition. A source may fix a shard's place.
    """
    places = [source_of(shard.path).place(shard) for shard in shards]
    files = [shard for shard, place in zip(shards, places, strict=True) if place is None]
    numbers = iter(_of_files(files, partitions, batches))
    return [next(numbers) if place is None else place % batches + 1 for place in places]


def _of_files(shards: list[Shard], partitions: int | None, batches: int) -> list[int]:
    if partitions is None:
        return [place * batches // len(shards) + 1 for place in range(len(shards))]
    files = {path: place for place, path in enumerate(dict.fromkeys(s.path for s in shards))}
    return [(files[s.path] * partitions // len(files)) * batches // partitions + 1 for s in shards]
