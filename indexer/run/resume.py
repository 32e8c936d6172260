"""Tells the shards that are done from those that are not."""

import logging
from dataclasses import dataclass
from typing import Any

from indexer.document.shard import Shard
from indexer.extract.pages import EXTRACTION_VERSION
from indexer.run.counts import Counts
from indexer.run.folder import RunFolder
from indexer.run.job import Job
from indexer.run.ledger import Entry
from indexer.run.selection import SELECTION_FLAGS
from indexer.signals.kinds import Kind
from indexer.sinks.sink import Sink

logger = logging.getLogger(__name__)


def document_settings(job: Job) -> dict[str, Any]:
    """All that shapes documents, under the names that users know. What is unset is left out."""
    extraction, side_files = job.reading.extraction, job.join.side_files
    model = extraction.language_model
    settings = {
        "extraction version": EXTRACTION_VERSION,
        "--uuid-prefix": extraction.uuid_prefix,
        "--language-model": model and model.name,
        "the PDF extra": extraction.reads_pdf,
        **job.reading.selection.settings(),
        **{f"--{kind}": [s.file.key for s in side_files if s.kind is kind] for kind in Kind},
    }
    return {name: value for name, value in settings.items() if value}


@dataclass(frozen=True)
class Account:
    """The ledger as it concerns one destination and one set of settings."""

    folder: RunFolder
    destination: str
    settings: str

    def find_done(self, shards: list[Shard], sink: Sink, redo: bool) -> dict[Shard, Counts]:
        """The shards that need no work, with their counts. Those that are outdated are reopened."""
        done, outdated, other_settings = {}, [], set()
        for shard in shards:
            entry = self.folder.ledger.latest(self.destination, shard.name)
            if entry is None or entry.counts is None:
                continue
            if entry.settings != self.settings:
                other_settings.add(entry.settings)
            unchanged = (entry.key, entry.settings) == (shard.key, self.settings)
            if unchanged and not redo and (not entry.counts.indexed or sink.holds(shard.name)):
                done[shard] = entry.counts
            else:
                outdated.append(shard)
        if other_settings:
            self._name_changes(other_settings)
        # If this call is cut off, such a shard is partly overwritten and no longer what it was.
        self.folder.ledger.append(self._entry(shard, None) for shard in outdated)
        return done

    def mark_done(self, shard: Shard, counts: Counts) -> None:
        self.folder.ledger.append([self._entry(shard, counts)])

    def _entry(self, shard: Shard, counts: Counts | None) -> Entry:
        return Entry(shard.name, shard.key, self.destination, self.settings, counts)

    def _name_changes(self, earlier_settings: set[str]) -> None:
        now = self.folder.settings(self.settings)
        changed = {
            name
            for earlier in map(self.folder.settings, earlier_settings)
            for name in earlier.keys() | now.keys()
            if earlier.get(name) != now.get(name)
        }
        logger.warning(
            "Changed since the last run: %s. Its shards are done again.", ", ".join(sorted(changed))
        )
        if changed & {"--uuid-prefix", *SELECTION_FLAGS}:
            logger.warning("An index keeps the documents that it got from the earlier run.")
