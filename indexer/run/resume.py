"""Tells the shards that are done from those that are not."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from indexer.document.errors import SetupError
from indexer.document.shard import Shard, file_in_name
from indexer.extract.pages import EXTRACTION_VERSION
from indexer.run.counts import Counts
from indexer.run.folder import RunFolder
from indexer.run.job import Job
from indexer.run.ledger import Entry
from indexer.run.options import RunOptions
from indexer.run.selection import SELECTION_FLAGS
from indexer.run.tables import columns_of
from indexer.signals.kinds import Kind
from indexer.sinks.sink import CountingSink, Sink

logger = logging.getLogger(__name__)


def document_settings(job: Job, options: RunOptions) -> dict[str, Any]:
    """All that shapes documents, under the names that users know. What is unset is left out."""
    extraction, side_files = job.reading.extraction, job.join.side_files
    model = extraction.language_model
    settings = {
        "extraction version": EXTRACTION_VERSION,
        "--uuid-prefix": extraction.uuid_prefix,
        "--language-model": model and model.name,
        "the PDF extra": extraction.reads_pdf,
        "--enrich": [step.enricher.description[:2] for step in job.pipeline.steps],
        **job.reading.selection.settings(),
        **{f"--{role}-column": name for role, name in columns_of(options).items()},
        **{f"--{kind}": [s.file.key for s in side_files if s.kind is kind] for kind in Kind},
    }
    return {name: value for name, value in settings.items() if value}


@dataclass(frozen=True)
class Account:
    """The ledger as it concerns one destination and one set of settings."""

    folder: RunFolder
    destination: str
    settings: str

    def entry(self, shard: Shard) -> Entry | None:
        return self.folder.ledger.latest(self.destination, shard.name)

    def counts_if_done(self, shard: Shard) -> Counts | None:
        entry = self.entry(shard)
        current = entry and (entry.key, entry.settings) == (shard.key, self.settings)
        return entry.counts if entry and current else None

    def counts_of_done(self, shards: list[Shard]) -> list[Counts]:
        return [counts for shard in shards if (counts := self.counts_if_done(shard))]

    def announce_changes(self, shards: list[Shard], sink: Sink, redo: bool) -> None:
        """Names the settings that finished shards differ in, or refuses them."""
        keys = {entry.settings for shard in shards if (entry := self.entry(shard)) and entry.counts}
        earlier = map(self.folder.settings, keys)
        if changed := {name for settings in earlier for name in self.changes_to(settings)}:
            _announce(changed, keeps_documents=isinstance(sink, CountingSink), redo=redo)

    def reopen_outdated(self, shards: list[Shard], sink: Sink, redo: bool) -> None:
        """Afterwards, a shard that is not done has left nothing that the sink could take back."""
        outdated = [
            entry
            for shard in shards
            if (entry := self.entry(shard))
            and entry.counts
            and (redo or not self.counts_if_done(shard) or not all(map(sink.holds, entry.outputs)))
        ]
        # If this call is cut off, such a shard is partly overwritten and no longer what it was.
        self.folder.ledger.reopen(outdated)
        sink.discard([shard.name for shard in shards if not self.counts_if_done(shard)])

    def drop_former_parts(self, corpus: list[Shard], sink: Sink) -> None:
        """A file that has changed its size may now be divided into other shards."""
        names = {shard.name for shard in corpus}
        files = set(map(file_in_name, names))
        former = [
            entry
            for entry in self.folder.ledger.entries(self.destination)
            if entry.counts and entry.shard not in names and file_in_name(entry.shard) in files
        ]
        self.folder.ledger.reopen(former)
        sink.discard([name for name in sink.others(names) if file_in_name(name) in files])

    def mark_done(self, shard: Shard, counts: Counts, retried: Sequence[str] = ()) -> None:
        place = shard.name, shard.source_file, shard.key
        entry = Entry(*place, self.destination, self.settings, counts, retried=retried)
        self.folder.ledger.append([entry])

    def changes_to(self, other: dict[str, Any]) -> set[str]:
        """The names of the settings in which `other` differs."""
        own, other = self.folder.settings(self.settings), json.loads(json.dumps(other))
        return {name for name in own.keys() | other.keys() if own.get(name) != other.get(name)}


def _announce(changed: set[str], keeps_documents: bool, redo: bool) -> None:
    if keeps_documents and "--uuid-prefix" in changed and not redo:
        raise SetupError(
            "These inputs are in the index under another --uuid-prefix, and would be there twice. "
            "Give the earlier prefix or another --index, or add --redo if that is what you want."
        )
    logger.warning(
        "Changed since the last run: %s. Its shards are done again.", ", ".join(sorted(changed))
    )
    if keeps_documents and "--enrich" in changed:
        logger.warning("A page that is now dropped or fails stays in the index as it was.")
    if keeps_documents and changed & {"--uuid-prefix", "--id-column", *SELECTION_FLAGS}:
        logger.warning("The index keeps the documents that it got from the earlier run.")
