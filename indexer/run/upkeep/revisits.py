"""Has the revisits of finished shards resolved, as far as their originals are known by now.

Each revisit has a mark, which says what it was resolved with. A further input mostly adds
documents to a shard. If it brings a better original for one, the shard's revisits start over.
"""

import logging
import os
import pickle
import shutil
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from indexer.cluster.parcel import Parcel
from indexer.cluster.stages import Stage
from indexer.common.storage import fingerprint
from indexer.document.counts import Counts, Summary, add_counts, counts_of, sum_of
from indexer.document.shard import Shard, has_revisits
from indexer.document.tally import Skip
from indexer.extract.options import PLAIN
from indexer.passes.captures.frames import only
from indexer.passes.captures.matching import Listed, Matching, Rows, Source
from indexer.passes.captures.rows import Kind
from indexer.run.execution import Execution, scratch_of
from indexer.run.outcome import counted
from indexer.run.planning.surveys import Surveys
from indexer.run.reading.originals import Place, has_texts
from indexer.run.replacing.shortfall import Replaced
from indexer.run.state.call_records import read_calls, read_corpus
from indexer.run.state.folder import OF_REVISITS
from indexer.run.state.known import Known
from indexer.run.upkeep.revisit_task import Orders, Resolving, RevisitTally, resolve_revisits

logger = logging.getLogger(__name__)

_STAGE = Stage[Resolving, RevisitTally](
    "Resolving revisits",
    resolve_revisits,
    size=lambda work: work.size,
    subject=lambda work: f"the revisits of {work.file}",
    reads_pages=True,
)
_NEEDS_THE_SAME = ("enrich", "near_duplicates", "drop_near_duplicates")
"""The settings that this call cannot take over from the one that read the revisits."""
_FROM_THE_DESTINATION = 1
_BYTES_A_REVISIT = 20_000


class _Task(NamedTuple):
    known: Known
    starts_over: bool
    marks: Path
    """Has the marks as they were, and then as they will be for what the task settles."""


@dataclass
class Revisits:
    execution: Execution
    known: list[Known]
    """All that have a list. Of two with the same record, the later is read."""
    summary: Summary
    again: Collection[str] = ()
    """The shards whose revisits start over in any case."""

    def resolve(self, shards: list[Known]) -> None:
        shards = [each for each in shards if os.access(each.account.folder.path, os.W_OK)]
        execution, names = self.execution, [each.entry.shard for each in shards]
        scratch = scratch_of(execution.options, execution.account.folder.path)
        folder = scratch / "revisits" / fingerprint(execution.account.destination, sorted(names))
        shutil.rmtree(folder, ignore_errors=True)
        try:
            tasks = {work.name: (work, task) for work, task in self._tasks(shards, folder)}
            for work, tally in (
                self._outcomes([work for work, _ in tasks.values()]) if tasks else ()
            ):
                self._record(work.name, tasks[work.name][1], tally)
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _tasks(self, shards: list[Known], folder: Path) -> Iterator[tuple[Resolving, _Task]]:
        matching = Matching(folder)
        found = matching.matches(_listed(shards), _listed(self.known))
        places = list(map(self._place, matching.sources))
        states = np.array([_state(self.known[n]) for n, _ in matching.sources] or [0], np.uint64)
        postponed = []
        for known, matches in zip(shards, found, strict=True):
            is_found = matches["identity"] != 0
            wanted = np.where(is_found, matches["identity"] ^ states[matches["source"]], 0)
            marks, starts_over = self._marks(known, wanted)
            is_open = marks == 0
            asks = self._is_own(known) and Skip.ORIGINAL_MISSING in known.counts.skipped
            if not (starts_over or (is_open & is_found).any() or (asks and self._asks_destination)):
                self._note_nothing_new(known)
                continue
            if not self.execution.account.changes_to(known.settings).isdisjoint(_NEEDS_THE_SAME):
                postponed.append(known.entry.file)
                continue
            name = f"{known.entry.shard}{OF_REVISITS}{known.entry.generation + 1}"
            while starts_over and name in self._outputs_of(known):
                name += "0"
            used = {int(n): places[n] for n in np.unique(matches["source"][is_open & is_found])}
            orders = Orders(matches.tobytes(), is_open.tobytes(), used, matching.fates)
            (folder / name).write_bytes(pickle.dumps(orders))
            task = _Task(known, starts_over, folder / f"{name}.npy")
            np.save(task.marks, [marks, np.where(is_found, wanted, _FROM_THE_DESTINATION)])
            yield self._work(task, name, folder / name, int(is_open.sum())), task
        if postponed:
            logger.warning(
                "Earlier inputs, such as %s, have revisits whose originals are now known. They "
                "were read with other enrichers or `near_duplicates`, so run their command again.",
                min(postponed),
            )

    def _marks(self, known: Known, wanted: Rows) -> tuple[Rows, bool]:
        entry, stored = known.entry, known.account.lists.marks(known.entry)
        marks = np.zeros_like(wanted) if stored is None else np.frombuffer(stored, np.uint64)
        starts_over = (
            entry.shard in self.again
            or bool(entry.marks and stored is None)
            or bool(not entry.resolved and self._outputs_of(known))
            or bool(((marks != 0) & (wanted != 0) & (marks != wanted)).any())
        )
        return np.zeros_like(wanted) if starts_over else marks, starts_over

    def _work(self, task: _Task, name: str, orders: Path, revisits: int) -> Resolving:
        known, settings = task.known, task.known.settings
        entry, options = known.entry, self.execution.options
        replaces_files = task.starts_over and bool(self._outputs_of(known))
        replaced = Replaced(
            Counts(indexed=entry.revisit_documents),
            options.max_failed,
            flags_have_changed=entry.has_new_flags and not (entry.resolved or options.redo),
        )
        return Resolving(
            known.entry.file,
            name,
            size=revisits * _BYTES_A_REVISIT,
            revisits=Parcel(partial(only, known.path, [Kind.REVISITS])),
            orders=Parcel(orders.read_bytes),
            collection=settings.get("collection", ""),
            text_format=settings.get("text_format", PLAIN),
            languages=tuple(settings.get("languages", ())),
            asks_destination=self._asks_destination,
            must_read_all=replaces_files and not options.redo,
            replaces=replaced if replaces_files else None,
        )

    def _outcomes(self, work: list[Resolving]) -> Iterator[tuple[Resolving, RevisitTally]]:
        shown = Summary()
        try:
            yield from counted(self.execution.pool(len(work)).map(_STAGE, work), shown)
        finally:
            self.summary.errors += shown.errors

    def _record(self, output: str, task: _Task, tally: RevisitTally) -> None:
        known, (account, entry) = task.known, task.known
        if not known.is_current():
            return
        reasons = Counter(tally.skipped)
        reasons.subtract(tally.reasons_before)
        added = replace(counts_of(tally), records=0, skipped=dict(reasons))
        # This call's summary has the revisits of its own shards already.
        is_counted = entry.started == account.started
        add_counts(self.summary, added if is_counted else counts_of(tally))
        undone = entry.resolved if task.starts_over else None
        outputs = [name for name in entry.outputs if not (task.starts_over and has_revisits(name))]
        before, after = np.load(task.marks)
        marks = np.where(np.frombuffer(tally.is_settled, bool), after, before)
        folder = account.folder
        folder.log_failures(entry.shard + OF_REVISITS, tally, adding=not task.starts_over)
        folder.add_ids(entry.shard, bytes(tally.ids))
        account.lists.extend(entry.shard, bytes(tally.captures.data))
        resolved = replace(
            entry,
            counts=sum_of([entry.counts, added], [undone]),
            resolved=sum_of([entry.resolved, added], [undone]),
            retried=outputs + [output] * bool(tally.indexed),
            marks=account.lists.store_marks(marks.tobytes()),
            is_settled=entry.is_settled and not tally.ids,
        )
        folder.ledger.append([resolved])
        account.lists.discard_marks(entry)
        self._discard_outputs(known._replace(entry=resolved))

    def _note_nothing_new(self, known: Known) -> None:
        if not known.entry.resolved and known.is_current():
            known.account.folder.ledger.append([replace(known.entry, resolved=Counts())])
        self._discard_outputs(known)

    def _discard_outputs(self, known: Known) -> None:
        """Those that were replaced, or that a call left when it was cut off."""
        if files := known.account.files:
            files.discard(self._outputs_of(known).difference(known.entry.outputs))

    def _outputs_of(self, known: Known) -> set[str]:
        return set(filter(has_revisits, self.execution.account.outputs.get(known.entry.shard, ())))

    def _is_own(self, known: Known) -> bool:
        return known.entry.shard in self._own_names

    @cached_property
    def _own_names(self) -> set[str]:
        return {shard.name for shard in self.execution.plan.shards}

    @cached_property
    def _asks_destination(self) -> bool:
        return bool(self.execution.upkeep)

    def _place(self, source: Source) -> Place:
        known = self.known[source.number]
        entry, prefix = known.entry, known.settings["uuid_prefix"]
        shard = self._shards.get(entry.key) or Shard(entry.file, 0, "")
        is_filled = has_texts(shard, known.counts.skipped)
        if shard.is_surveyed:
            shard = self._surveys[known.account.folder.path].with_cut(shard)
            is_filled = is_filled or not shard.cut or bool(shard.cut.texts)
        return Place(shard, source.file, prefix, is_filled, entry.results)

    @cached_property
    def _surveys(self) -> dict[Path, Surveys]:
        return {path: Surveys(path) for path in {each.account.folder.path for each in self.known}}

    @cached_property
    def _shards(self) -> dict[str, Shard]:
        """By key. Only this call's have the credentials of their URLs."""
        shards = {shard.key: shard for shard in self.execution.plan.corpus}
        missing = {each.entry.key for each in self.known} - shards.keys()
        for folder in {each.account.folder.path for each in self.known} if missing else ():
            for call in {call.corpus: call for call in read_calls(folder)}.values():
                shards |= {s.key: s for s in read_corpus(folder, call) if s.key in missing}
        return shards


def _state(known: Known) -> int:
    """Revisits change with the groups of their originals' shard, and when its damage is mended."""
    damaged = known.entry.key if known.figures.flaws else ""
    return int(fingerprint(known.entry.results, damaged), 16) >> 1


def _listed(shards: list[Known]) -> list[Listed]:
    return [Listed(each.path, each.figures) for each in shards]
