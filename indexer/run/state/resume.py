"""Tells the shards that are done from those that are not."""

import json
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from indexer.common.settings import shaping_values
from indexer.common.storage import fingerprint
from indexer.document.counts import Counts
from indexer.document.shard import Shard, has_revisits
from indexer.extract.pages import EXTRACTION_VERSION
from indexer.passes.captures.capture_list import Figures
from indexer.run.options import RunOptions
from indexer.run.planning.plan import Plan
from indexer.run.planning.tables import columns_of
from indexer.run.shard_task import Job
from indexer.run.state.digests import Content
from indexer.run.state.folder import RunFolder
from indexer.run.state.ledger import Entry
from indexer.run.state.lists import Lists
from indexer.signals.kinds import Kind
from indexer.sinks.destination import Destination
from indexer.sinks.sink import FileSink
from indexer.sources.inputs import source_of

EXTRACTION = "extraction version"
OFFICE_EXTRA = "the office extra"
RENEWING = "its signals"
"""Set for a shard while it gets other signals, so that no call takes it for done."""
SIGNAL_SETTINGS = frozenset({RENEWING, *map(str, Kind)})


def listed(settings: Iterable[str]) -> str:
    """For a message."""
    return ", ".join(f"`{name}`" if name.isidentifier() else name for name in sorted(settings))


def document_settings(
    job: Job, options: RunOptions, plan: Plan, destination: Destination
) -> dict[str, Any]:
    """All that shapes documents. What is unset is left out."""
    extraction, side_files = job.extraction, plan.side_files
    model = extraction.language_model
    extracts = not all(source_of(shard.path).gives_documents for shard in plan.corpus)
    settings = {
        **shaping_values(options),
        **shaping_values(destination),
        # These count by what they mean, and not as they were typed.
        EXTRACTION: EXTRACTION_VERSION if extracts else 1,
        "near_duplicates": options.groups_duplicates,
        "uuid_prefix": extraction.uuid_prefix,
        "language_model": model and model.name,
        "the PDF extra": extraction.reads_pdf,
        OFFICE_EXTRA: extracts and extraction.reads_office,
        "enrich": [step.enricher.description[:2] for step in job.pipeline.steps],
        **plan.selection.settings(),
        **{f"{role}_column": name for role, name in columns_of(options)._asdict().items()},
        **{kind.value: [s.file.key for s in side_files if s.kind is kind] for kind in Kind},
    }
    return {name: value for name, value in settings.items() if value}


@dataclass(frozen=True)
class Account:
    """The ledger as it concerns one destination and one set of settings."""

    folder: RunFolder
    destination: str
    settings: str
    files: FileSink | None = None
    """The destination, where it has files for each shard."""
    started: float = field(default_factory=time.time)

    @cached_property
    def lists(self) -> Lists:
        return Lists(self.folder.path / "captures" / fingerprint(self.destination))

    def entry(self, shard: Shard) -> Entry | None:
        return self.folder.ledger.latest(self.destination, shard.name)

    def knows(self, shard: Shard) -> bool:
        return self.entry(shard) is not None

    def has_file(self, shard: Shard) -> bool | None:
        """None for a destination without files."""
        return self.files.holds(shard.name) if self.files else None

    def counts_if_done(self, shard: Shard) -> Counts | None:
        entry = self.entry(shard)
        current = entry and (entry.key, entry.settings) == (shard.key, self.settings)
        return entry.counts if entry and current else None

    def counts_of_done(self, shards: list[Shard]) -> list[Counts]:
        return [counts for shard in shards if (counts := self.counts_if_done(shard))]

    def pending(self, shards: list[Shard], redo: bool) -> list[Shard]:
        """A shard is also done again when one of its files was deleted."""

        def is_done(shard: Shard) -> bool:
            entry = self.entry(shard)
            return bool(entry and self.counts_if_done(shard) and self.is_whole(entry))

        return [shard for shard in shards if redo or not is_done(shard)]

    def is_whole(self, entry: Entry) -> bool:
        held = not self.files or set(entry.outputs) <= set(self.outputs.get(entry.shard, ()))
        return bool(entry.counts) and held

    def has_documents_of(self, entry: Entry) -> bool:
        return bool(entry.documents) and (not self.files or entry.shard in self.outputs)

    @cached_property
    def outputs(self) -> dict[str, list[str]]:
        """The destination's files by shard, without those written since it was first asked."""
        return self.files.outputs_by_shard() if self.files else {}

    def refresh(self) -> None:
        """For what this call has written, and what other batches have done meanwhile."""
        self.folder.ledger.refresh()
        vars(self).pop("outputs", None)

    def confirm_trials(self, shards: list[Shard]) -> None:
        """What a trial has done is finished work once a run builds on it."""
        entries = (self.entry(shard) for shard in shards if self.counts_if_done(shard))
        self.folder.ledger.append(replace(e, trial=False) for e in entries if e and e.trial)

    def new_entry(self, shard: Shard, counts: Counts | None) -> Entry:
        place = shard.name, shard.source_file, shard.key, self.destination, self.settings
        return Entry(*place, counts)

    def record_done_elsewhere(self, with_output: Mapping[Shard, bool]) -> None:
        """Shards that their source knows to be done, and whether this destination got them."""
        self.folder.ledger.append(
            replace(self.new_entry(shard, Counts()), retried=[shard.name] * has_output)
            for shard, has_output in with_output.items()
        )

    def record(
        self,
        shard: Shard,
        counts: Counts | None,
        content: Content | None = None,
        trial: bool = False,
        results: str = "",
        listed: Figures | None = None,
        has_new_flags: bool = False,
    ) -> None:
        """After its output has taken the place of the earlier one. A trial may stop half-way."""
        entry = self.new_entry(shard, counts)
        entry = replace(entry, started=self.started, trial=trial, content=content, results=results)
        if self.files:
            others = set(self.outputs.get(shard.name, ())) - {
                *(entry.outputs if counts else [shard.name])
            }
            # Its revisits' documents stay until the new ones are whole.
            has_new = listed and listed.revisits
            self.files.discard(name for name in others if not (has_new and has_revisits(name)))
            if has_new and (earlier := self.entry(shard)):
                former = earlier.revisit_documents
                entry = replace(entry, former_revisits=former, has_new_flags=has_new_flags)
        self.folder.ledger.append([replace(entry, listed=listed)])

    def move(self, entry: Entry, to: Entry) -> None:
        """Gives a shard's outputs another name, under which they outlast its next ones."""
        assert self.files
        names = {
            name: to.shard + name.removeprefix(entry.shard) for name in self.outputs[entry.shard]
        }
        # In this order, a kill leaves no output that the ledger cannot find.
        self.folder.ledger.append([replace(to, retried=sorted(names.values()))])
        for old, new in names.items():
            self.files.rename(old, new)
        self.outputs[to.shard] = list(names.values())
        del self.outputs[entry.shard]
        self.retire([entry])

    def retire(self, entries: list[Entry]) -> None:
        """Other shards hold their documents now. Without a key, an entry is of no input."""
        self.discard_outputs(entry.shard for entry in entries)
        nothing: dict[str, Any] = {"file": "", "key": "", "counts": Counts(), "retried": ()}
        self.folder.ledger.append(replace(entry, **nothing, listed=None) for entry in entries)
        for entry in entries:
            self.lists.discard(entry)

    def discard_outputs(self, shards: Iterable[str]) -> None:
        if self.files:
            self.files.discard(name for shard in shards for name in self.outputs.pop(shard, ()))

    def changes_since(self, entry: Entry) -> set[str]:
        """The names of the settings that differ from the entry's."""
        if entry.settings not in self._changes:
            self._changes[entry.settings] = self.changes_to(self.folder.settings(entry.settings))
        return self._changes[entry.settings]

    @cached_property
    def _changes(self) -> dict[str, set[str]]:
        return {}

    def changes_to(self, other: dict[str, Any]) -> set[str]:
        """The names of the settings in which `other` differs."""
        own, other = self.folder.settings(self.settings), json.loads(json.dumps(other))
        return {name for name in own.keys() | other.keys() if own.get(name) != other.get(name)}
