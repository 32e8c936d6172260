"""What a run needs from a destination."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol

from indexer.document.document import Document
from indexer.document.tally import Tally

Write = Callable[[Document], None]


class Sink(Protocol):
    """Made on the driver, and pickled for the workers."""

    def prepare(self) -> str:
        """Make the destination ready. Returns its identity, which changes when it is made anew."""

    def holds(self, name: str) -> bool:
        """False if the documents that the named shard once gave are known to be gone."""

    def open(self, name: str, tally: Tally) -> AbstractContextManager[Write]:
        """On a worker. After a clean exit, each document is counted as indexed or as failed."""

    def finish(self) -> None:
        """Make what was written usable. Also called after a run that stopped early."""
