"""The shards that a destination has got, through any of the run folders that are known here."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from indexer.document.counts import Counts
from indexer.passes.captures.capture_list import Figures
from indexer.passes.captures.frames import rows
from indexer.passes.captures.rows import Kind, Page, Revisit
from indexer.run.state.folder import RunFolder, run_folders_of
from indexer.run.state.ledger import Entry
from indexer.run.state.resume import Account
from indexer.sinks.destination import Destination
from indexer.sinks.upkeep import Upkeep


class Known(NamedTuple):
    account: Account
    entry: Entry

    @property
    def path(self) -> Path:
        """Of its capture list."""
        return self.account.lists.path(self.entry.shard)

    @property
    def has_list(self) -> bool:
        return bool(self.entry.listed) and self.path.exists()

    @property
    def figures(self) -> Figures:
        return self.entry.listed or Figures()

    @property
    def counts(self) -> Counts:
        """Also of a shard that was reopened."""
        return self.entry.counts or self.entry.earlier or Counts()

    @property
    def settings(self) -> dict[str, Any]:
        return self.account.folder.settings(self.entry.settings)

    def rows(self, kind: Kind) -> Iterator[Any]:
        return rows(self.path, kind) if self.has_list else iter(())

    def pages(self, upkeep: Upkeep) -> Iterator[Page]:
        return pages_in_list(self.path, upkeep) if self.has_list else iter(())

    def is_current(self) -> bool:
        """Whether no other call has changed its entry since it was read."""
        ledger = self.account.folder.ledger
        ledger.refresh()
        latest = ledger.latest(self.entry.destination, self.entry.shard)
        return latest is not None and latest.generation == self.entry.generation


def pages_in_list(stored: Path | bytes, upkeep: Upkeep) -> Iterator[Page]:
    """With all revisits, of which some may have given no document."""
    yield from (Page(*row) for row in rows(stored, Kind.PAGES))
    for revisit in map(Revisit.of, rows(stored, Kind.REVISITS)):
        uuid = upkeep.stored_uuid(revisit.uuid, revisit.url)
        yield Page(uuid, revisit.id, revisit.url, *revisit.origin)


def accounts_of(account: Account, destination: Destination) -> list[Account]:
    """This one, and then those of the destination's other run folders."""
    paths = (path for path in run_folders_of(destination.run_dir()) if path != account.folder.path)
    return [account, *(replace(account, folder=RunFolder(path)) for path in paths)]
