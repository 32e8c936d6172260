"""What a run needs from a kind of input. `inputs.py` has the table of them.

A new format of files is no new source: see `formats.py`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, Protocol

from indexer.document.capture import Origin
from indexer.document.counts import Counts
from indexer.document.shard import Shard
from indexer.document.tally import Tally
from indexer.sources.record import Record
from indexer.sources.remote import Access


class Inputs(NamedTuple):
    shards: list[Shard]
    passed_over: Sequence[str] = ()
    """What was found beside them, and holds no pages."""


class Archive(ABC):
    """An open shard."""

    description: str

    @abstractmethod
    def records(self, tally: Tally, on_read: Callable[[int], None] | None) -> Iterator[Record]:
        """Counts each in the tally. `on_read` is told how much of the shard's `length` is read."""

    def records_at(self, origins: Collection[Origin]) -> Iterator[Record]:
        """In the archive's order. It leaves out those where no record begins.

        They may lie anywhere in the shard's file, also outside its part.
        """
        left = set(origins)
        for record in self.records(Tally(), None) if left else ():
            if record.origin in left:
                left.remove(record.origin)
                yield record
                if not left:
                    return

    def table_columns(self) -> dict[str, str] | None:
        """The column for each role. None if it is no table."""
        return None

    def table_ids(self) -> Iterable[str]:
        """Far quicker than its records. None unless it is a table with ids of its own."""
        return ()

    def stored_uuids(self) -> Iterable[str]:
        """Of a format whose records come with one."""
        return ()


class Run(NamedTuple):
    """The run that reads a source, before it has opened its destination."""

    destination: str
    """As messages name it."""
    folder: Path
    access: Access
    outputs: Callable[[], list[str]]
    """The names of the shards that have files in the destination."""


class Account(Protocol):
    """What the run's ledger says, for one destination and one set of settings."""

    @property
    def destination(self) -> str: ...
    @property
    def settings(self) -> str: ...
    def knows(self, shard: Shard) -> bool: ...
    def counts_if_done(self, shard: Shard) -> Counts | None: ...
    def has_file(self, shard: Shard) -> bool | None: ...
    def record_done_elsewhere(self, with_output: Mapping[Shard, bool]) -> None: ...


class Follower:
    """Follows one call through a source's shards. This one has nothing to do."""

    def __init__(self, shards: list[Shard]) -> None:
        self.shards = shards
        """Of all batches, as they are to be read."""

    def begin(self, account: Account, batch: list[Shard], redo: bool) -> None:
        """Before anything is written. It may refuse the call."""

    def on_shard_done(self, account: Account) -> None:
        """After the ledger has it."""

    def end(self, account: Account) -> None:
        """After the last shard, also of a call that was stopped."""


class Source(ABC):
    scheme: str
    """What its inputs, and the paths of its shards, begin with."""
    shard_type: type[Shard] = Shard
    gives_documents = False
    """Its records are finished documents, so another extraction is no reason to read them again."""
    grows = False
    """It is read again and again. What is new becomes further shards, and no shard changes."""

    @abstractmethod
    def list_shards(self, names: list[str], base_url: str | None, access: Access) -> Inputs:
        """On the driver. A wrong name is a SetupError."""

    @abstractmethod
    def open(self, shard: Shard, access: Access) -> AbstractContextManager[Archive]:
        """On a worker. A shard that cannot be read is an InputError."""

    def follow(self, listed: list[Shard], run: Run) -> Follower:
        return Follower(listed)

    def lane(self, shard: Shard) -> str | None:
        """Shards of one lane are loaded one after another, in their order."""
        return None

    def place(self, shard: Shard) -> int | None:
        """A number that decides the shard's batch for good. Without it, its place in the list."""
        return None

    def is_unchanged(self, shard: Shard) -> bool:
        """Whether a retry can find its records again. If in doubt, `open` must check."""
        return True

    def origin_now(self, shard: Shard, logged: Origin) -> Origin:
        """What a record of the failure log is called when the shard is read again."""
        return logged

    def count_gone(self, first: Origin, count: int, tally: Tally) -> None:  # noqa: B027
        """Accounts for failed records that a retry no longer finds."""
