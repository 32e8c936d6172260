"""A pass maps each shard to a small table, and reduces the tables. Pages never move.

Every table and result is a file that appears by rename, under a name that changes with its inputs.
So a pass resumes from whatever is there.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from indexer.cluster.sandbox.beacon import Beacon
from indexer.cluster.stages import Pool, Stage
from indexer.common.errors import InputError
from indexer.document.counts import Counts, Summary
from indexer.document.document import Document
from indexer.document.shard import Shard
from indexer.document.tally import Tally
from indexer.sources.inputs import open_archive
from indexer.sources.record import Record
from indexer.sources.remote import Access
from indexer.sources.remote.download import Slot
from indexer.sources.source import Archive

Kind = TypeVar("Kind", bound="Pass")


class Pass:
    """Made on the driver, and pickled for the workers. A sink may write its tables instead."""

    title: ClassVar[str] = ""
    """What the progress bar says while shards are mapped."""
    counts_pages: ClassVar[bool] = False

    def has_table(self, shard: Shard) -> bool:
        return True

    def map(self, archive: Archive, shard: Shard, tally: Tally, beacon: Beacon) -> None:
        """On a worker. Writes the shard's table."""

    def map_shards(
        self, pool: Pool, shards: list[Shard]
    ) -> Iterator[tuple[Shard, Tally | InputError]]:
        stage = Stage[_Mapping, Tally](
            self.title,
            map_shard,
            size=lambda each: each.shard.length,
            subject=lambda each: each.shard.source_file,
            reads_pages=self.counts_pages,
        )
        outcomes = pool.map(stage, [_Mapping(type(self), shard) for shard in shards])
        return ((each.shard, outcome) for each, outcome in outcomes)


class ShardPass(Pass, ABC):
    """Gives each shard its results before the shard is loaded. `run/execution.py` lists these."""

    @abstractmethod
    def has_results(self, shard: Shard) -> bool:
        """Also True if the pass is switched off."""

    def begin(self, pool: Pool, shards: list[Shard]) -> None:
        """Before these shards are mapped."""

    @abstractmethod
    def reduce(self, pool: Pool, shards: list[Shard], scope: str | None) -> None:
        """On the driver. `scope` says what the shards are, unless they are only a few of that."""

    @abstractmethod
    def apply(
        self, documents: Iterable[Document], shard: Shard, tally: Tally
    ) -> Iterable[Document]:
        """In the shard's own task, between extraction and the enrichers."""

    def prepare(
        self, pool: Pool, shards: list[Shard], scope: str | None
    ) -> dict[Shard, InputError]:
        """Does what is not done yet. Returns the shards that could not be read."""
        pending = [shard for shard in shards if not self.has_results(shard)]
        if not pending:
            return {}
        self.begin(pool, pending)
        outcomes = self.map_shards(pool, [s for s in pending if not self.has_table(s)])
        unreadable = {shard: error for shard, error in outcomes if isinstance(error, InputError)}
        if mapped := [shard for shard in pending if shard not in unreadable]:
            self.reduce(pool, mapped, scope if pending == shards else None)
        return unreadable


class Reduction(NamedTuple):
    shards: list[Shard]
    pool: Callable[[int], Pool]
    """Starts the cluster when it is first called, for at least so many tasks."""
    is_trial: bool = False
    """Some of the shards are not done."""


class FinalPass(Pass, ABC):
    """Reduces the tables of all batches to the destination itself."""

    step: ClassVar[str]
    """Its reduction, as in "The merge is not done"."""
    summary: ClassVar[type[Summary]]
    """With a field for each figure."""

    def counts_in_table(self, shard: Shard) -> Counts | None:
        """What `map` counted. A table may be older than the run folder's ledger."""
        return None

    def outdate(self) -> None:
        """Before a table is made anew under its old name. `figures` must then give None."""

    @abstractmethod
    def figures(self, shards: list[Shard]) -> dict[str, Any] | None:
        """Of the destination, if it is made of just these shards and intact."""

    @abstractmethod
    def reduce(self, reduction: Reduction) -> dict[str, Any]:
        """Returns the figures. The earlier result stays until the new one is whole."""


@dataclass(frozen=True)
class PassJob:
    """What all tasks of a pool share, and get as their first argument."""

    access: Access
    passes: tuple[Pass, ...]

    def with_slot(self, slot: Slot) -> Self:
        return replace(self, access=replace(self.access, slot=slot))

    def own(self, kind: type[Kind]) -> Kind:
        """How a task finds the pass that it belongs to."""
        return next(each for each in self.passes if isinstance(each, kind))


def watched(records: Iterable[Record], tally: Tally, beacon: Beacon) -> Iterator[Record]:
    """A record that crashes the process or takes too long is then failed, and costs no other."""
    return beacon.watch(records, lambda record, why: tally.fail(record.origin, record.page_id, why))


class _Mapping(NamedTuple):
    kind: type[Pass]
    shard: Shard


def map_shard(job: PassJob, mapping: _Mapping, beacon: Beacon) -> Tally:
    tally = Tally()
    with open_archive(mapping.shard, job.access) as archive:
        job.own(mapping.kind).map(archive, mapping.shard, tally, beacon)
    return tally
