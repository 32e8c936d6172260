"""Divides the inputs among calls that run apart from each other."""

import logging
from typing import TypeVar

from indexer.document.errors import SetupError

logger = logging.getLogger(__name__)

Item = TypeVar("Item")


def batch_of(
    items: list[Item], partitions: int | None, batches: int, number: int | None
) -> list[Item]:
    """Items are spread evenly over partitions, and partitions over batches, both in order.

    Going by an item's place rather than by the number in its name leaves none out, whatever
    `partitions` is.
    """
    if batches < 1 or (partitions is not None and partitions < 1):
        raise SetupError("--partitions and --batches must be at least 1.")
    if number is None:
        if batches > 1:
            logger.info("Without --batch-num, this call does all %d batches.", batches)
        return items
    if not 1 <= number <= batches:
        raise SetupError(
            f"--batch-num must lie between 1 and --batches, which is {batches}, and is {number}."
        )
    numbers = batch_numbers(len(items), partitions, batches)
    return [item for item, its in zip(items, numbers, strict=True) if its == number]


def batch_numbers(items: int, partitions: int | None, batches: int) -> list[int]:
    partitions = partitions or items
    return [(place * partitions // items) * batches // partitions + 1 for place in range(items)]
