"""What writes to a destination."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from indexer.common.errors import SinkError
from indexer.common.takedowns import Takedowns
from indexer.document.shard import shard_in_name

if TYPE_CHECKING:
    from indexer.document.document import Document
    from indexer.document.tally import Tally
    from indexer.document.vectors import VectorSpace
    from indexer.sinks.upkeep import Upkeep

Write = Callable[["Document"], None]


class Sink(ABC):
    """Made on the driver, and pickled for the workers after `prepare`."""

    keeps_enrichments = True
    """Whether it stores what enrichers add."""
    keeps_earlier_inputs = True
    """Whether the documents of inputs stay when a later call does not name them."""
    keeps_copies_once = False
    """Whether the run leaves out copies of an archive, since no id replaces another here."""
    takes_vectors = False
    """Whether it wants `expect_vectors`."""
    expected_vectors: "VectorSpace | None" = None
    finalize: Callable[..., None] | None = None
    """Makes the destination ready to serve, if that takes a step of its own."""

    @abstractmethod
    def prepare(self) -> str:
        """Make the destination ready. Returns its identity, which changes when it is made anew."""

    @abstractmethod
    def attach(self) -> str:
        """As `prepare`, for a destination that must exist already."""

    @abstractmethod
    def open(self, name: str, tally: "Tally") -> AbstractContextManager[Write]:
        """On a worker. After a clean exit, each document is counted as indexed or as failed."""

    def finish(self, complete: bool) -> None:  # noqa: B027
        """Make what was written usable. `complete` says that no shard of any batch is left."""

    def takedowns(self) -> Takedowns:
        """The rules that it has now. After `prepare` or `attach`, on the driver or a worker."""
        return Takedowns()

    def expect_vectors(self, space: "VectorSpace | None") -> None:
        """Before `prepare`. Documents may bring vectors that were not announced so."""
        self.expected_vectors = space

    @property
    def files(self) -> "FileSink | None":
        return None

    @property
    def counter(self) -> "CountingSink | None":
        return None

    @property
    def upkeep(self) -> "Upkeep | None":
        """After `prepare` or `attach`."""
        return None


class FileSink(Sink):
    """It has a file for each name that it is opened with, which replaces the last."""

    folder: Path

    @abstractmethod
    def outputs(self) -> list[str]:
        """The names that have a file."""

    @abstractmethod
    def path_of(self, name: str) -> Path: ...

    @property
    def files(self) -> Self:
        return self

    def outputs_by_shard(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name in self.outputs():
            found[shard_in_name(name)].append(name)
        return dict(found)

    def holds(self, name: str) -> bool:
        return self.path_of(name).exists()

    def discard(self, names: Iterable[str]) -> None:
        with writing_to(self.folder):
            for name in names:
                self.path_of(name).unlink(missing_ok=True)

    def rename(self, old: str, new: str) -> None:
        with writing_to(self.folder):
            self.path_of(old).replace(self.path_of(new))


class CountingSink(Sink):
    """It keeps each document by its id, can lose what it has acknowledged, and can be asked."""

    @abstractmethod
    def count_by_source(self) -> dict[str, int]: ...

    @property
    def counter(self) -> Self:
        return self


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
