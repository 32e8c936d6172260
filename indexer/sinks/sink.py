"""What a run needs from a destination."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Protocol, runtime_checkable

from indexer.common.errors import SinkError
from indexer.document.document import Document
from indexer.document.tally import Tally
from indexer.document.vectors import VectorSpace

Write = Callable[[Document], None]


class Sink(Protocol):
    """Made on the driver, and pickled for the workers."""

    def prepare(self) -> str:
        """Make the destination ready. Returns its identity, which changes when it is made anew."""

    def attach(self) -> str:
        """As `prepare`, for a destination that must exist already."""

    def holds(self, name: str) -> bool:
        """False if the documents that were once written under this name are known to be gone."""

    def open(self, name: str, tally: Tally) -> AbstractContextManager[Write]:
        """On a worker. After a clean exit, each document is counted as indexed or as failed."""

    def finish(self, complete: bool) -> None:
        """Make what was written usable. `complete` says that no shard of any batch is left."""


@runtime_checkable
class FileSink(Protocol):
    """A destination with a file for each name that it is opened with, which replaces the last."""

    def outputs(self) -> list[str]:
        """The names that have a file."""

    def discard(self, names: Iterable[str]) -> None: ...
    def rename(self, old: str, new: str) -> None: ...


@runtime_checkable
class CountingSink(Protocol):
    """A destination that can lose what it has acknowledged, and can be asked what it has."""

    def count_by_source(self) -> dict[str, int]: ...
    def count_missing(self, ids: bytes) -> int: ...


@runtime_checkable
class VectorSink(Protocol):
    """A destination that maps a field for vectors."""

    def expect_vectors(self, space: VectorSpace | None) -> None:
        """Before `prepare`. Documents may bring vectors that were not announced so."""


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """A folder that cannot be written stops the run."""
    try:
        yield
    except OSError as error:
        raise SinkError(
            f"Cannot write to {folder}: {error.strerror}. "
            "Put that right, then run the same command again."
        ) from error
