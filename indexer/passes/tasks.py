"""The tasks of a reduction. They are of about one size, and none may fail."""

import mmap
from collections.abc import Callable, Iterator
from typing import Any

from indexer.cluster.sandbox.beacon import BEACON_BYTES, Beacon
from indexer.cluster.stages import Item, Pool, Result, Stage
from indexer.common.errors import ClusterError, InputError


class OwnProcess(Pool):
    """For tasks that need no job, where handing them out would take longer than doing them."""

    def map(self, stage: Stage[Item, Result], items: list[Item]) -> Iterator[tuple[Item, Result]]:
        beacon = Beacon(mmap.mmap(-1, BEACON_BYTES), {})
        return ((item, stage.task(None, item, beacon)) for item in items)


def as_finished(
    pool: Pool, title: str, task: Callable[[Any, Item, Beacon], Result], items: list[Item]
) -> Iterator[tuple[Item, Result]]:
    for item, result in pool.map(Stage(title, task, size=lambda _: 1), items):
        if isinstance(result, InputError):
            raise ClusterError(str(result))
        yield item, result


def run_tasks(
    pool: Pool, title: str, task: Callable[[Any, Item, Beacon], Result], items: list[Item]
) -> list[Result]:
    """The results, in the order of the items."""
    results = {id(item): result for item, result in as_finished(pool, title, task, items)}
    return [results[id(item)] for item in items]
