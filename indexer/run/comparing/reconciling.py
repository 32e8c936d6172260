"""Keeps a destination's finished shards in line with the comparison of all that it holds."""

import json
import logging
from collections.abc import Collection
from itertools import chain
from pathlib import Path

from indexer.common.errors import InputError
from indexer.common.storage import fingerprint, publishing
from indexer.document.shard import Shard
from indexer.run.comparing.comparison import Comparison, Results
from indexer.run.planning.plan import Plan
from indexer.run.replacing.predecessors import predecessors
from indexer.run.state.ledger import Entry
from indexer.run.state.resume import Account
from indexer.sinks.sink import Sink

logger = logging.getLogger(__name__)


def compare_all(
    comparison: Comparison, account: Account, plan: Plan, sink: Sink, again: Collection[Shard]
) -> Results:
    """Reopens the finished shards, of any batch, whose results are no longer what they were."""

    def earlier_inputs() -> list[Entry]:
        return _earlier_inputs(account, plan.corpus) if sink.keeps_earlier_inputs else []

    earlier = earlier_inputs()
    # By this note, a finished run need not read its inputs again when its scratch folder is gone.
    inputs = fingerprint(sorted([*(s.key for s in plan.corpus), *(e.key for e in earlier)]))
    note = account.folder.path / "compared" / fingerprint(account.destination, account.settings)
    if not (again or account.pending(plan.shards, redo=False)):
        noted = _noted_results(note, inputs)
        if noted and not _outdated(account, noted):
            _warn_of_gaps(comparison, plan, earlier, noted)
            return noted
    note.unlink(missing_ok=True)
    comparison.read(plan.shards, again, account.counts_if_done)
    comparison.read(plan.corpus, is_done=account.counts_if_done)
    keys = {shard.name: shard.key for shard in plan.corpus if shard not in comparison.unreadable}
    compared = {
        entry.shard: entry.key
        for entry in earlier
        if entry.settings == account.settings and comparison.has_table(entry.key)
    }
    results = comparison.results(keys | compared)
    account.refresh()
    _reopen_outdated(comparison, account, results)
    _warn_of_gaps(comparison, plan, earlier_inputs(), results)
    if not comparison.unreadable:
        with publishing(note) as file:
            file.write(json.dumps({inputs: results}).encode())
    return results


def compare_trial(comparison: Comparison, account: Account, plan: Plan, limit: int) -> Results:
    """Of the first shards that have enough pages. A later run puts their results right."""
    keys, pages = {}, 0
    for shard in plan.shards:
        comparison.read([shard], is_done=account.counts_if_done)
        if shard not in comparison.unreadable:
            keys[shard.name] = shard.key
            pages += comparison.table(shard.key).pages
        if pages >= limit:
            break
    if len(keys) < len(plan.corpus):
        logger.warning(
            "A trial compares only the shards that it reads: %s of %s.",
            *(f"{len(keys):,}", f"{len(plan.corpus):,}"),
        )
    results = comparison.results(keys)
    outdated = (e for e in _outdated(account, results) if e.trial)
    account.folder.ledger.reopen(list(outdated))
    return results


def compare_ahead(comparison: Comparison, plan: Plan) -> dict[Shard, InputError]:
    """Reads this batch only, so that batches can be prepared at once. The last one reduces."""
    comparison.read(plan.shards)
    if all(comparison.has_table(shard.key) for shard in plan.corpus):
        comparison.results({shard.name: shard.key for shard in plan.corpus})
    return comparison.unreadable


def _noted_results(note: Path, inputs: str) -> Results:
    try:
        return dict(json.loads(note.read_bytes()).get(inputs, ()))
    except FileNotFoundError:
        return {}


def _earlier_inputs(account: Account, corpus: list[Shard]) -> list[Entry]:
    """The shards that other calls have put into the destination, and this one does not name."""
    named = {entry.shard for entry in chain.from_iterable(predecessors(account, corpus).values())}
    return [
        entry
        for entry in account.folder.ledger.entries(account.destination)
        if entry.key and not entry.trial and entry.shard not in named
        if account.has_documents_of(entry) or not entry.documents
    ]


def _outdated(account: Account, results: Results) -> list[Entry]:
    return [
        entry
        for entry in account.folder.ledger.entries(account.destination)
        if entry.counts and entry.settings == account.settings
        if results.get(entry.key, entry.results) != entry.results
    ]


def _reopen_outdated(comparison: Comparison, account: Account, results: Results) -> None:
    outdated = _outdated(account, results)
    account.folder.ledger.reopen(outdated)
    if not (finished := sum(not entry.trial for entry in outdated)):
        return
    subject = comparison.corpus_pass.subject
    logger.warning("Finished shards whose %s have changed: %s.", subject, f"{finished:,}")


def _warn_of_gaps(
    comparison: Comparison, plan: Plan, earlier: list[Entry], results: Results
) -> None:
    subject, own = comparison.corpus_pass.subject, {shard.name for shard in plan.shards}
    for shard, error in comparison.unreadable.items():
        if shard.name not in own:
            logger.warning("The %s lack the pages of another batch. %s", subject, error)
    if apart := [entry.file for entry in earlier if entry.documents and entry.key not in results]:
        logger.warning(
            "The %s lack the pages of earlier inputs, such as %s. To compare them too, name them "
            "beside these.",
            *(subject, min(apart)),
        )
    if stale := [entry.file for entry in earlier if entry.key in results and not entry.counts]:
        logger.warning(
            "Earlier inputs, such as %s, have outdated %s. Run the command for them again.",
            *(min(stale), subject),
        )
