"""What code that has tasks to run needs. Tasks import it too, so it must not import Dask."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from indexer.cluster.sandbox.beacon import Beacon
from indexer.common.errors import ClusterError, InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Stage(Generic[Item, Result]):
    title: str
    task: Callable[[Any, Item, Beacon], Result]
    size: Callable[[Item], int]
    """The bytes that a task reads."""
    subject: Callable[[Item], str] = lambda _: ""
    """Names an item in an error. Without it, the title does."""
    reads_pages: bool = False
    lane: Callable[[Item], str | None] = lambda _: None
    """Items of one lane run one after another, in their order."""


class Pool(ABC):
    @abstractmethod
    def map(
        self, stage: Stage[Item, Result], items: list[Item]
    ) -> Iterator[tuple[Item, Result | InputError]]:
        """Each item with its result, as they finish. Errors that concern all items are raised."""

    def run_all(self, stage: Stage[Item, None], items: list[Item]) -> None:
        for _, result in self.map(stage, items):
            if result is not None:
                raise ClusterError(str(result))
