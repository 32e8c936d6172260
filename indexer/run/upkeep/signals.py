"""Gives finished shards the signals of other side files, from their capture lists."""

from dataclasses import replace
from typing import NamedTuple

from indexer.cluster.parcel import Parcel
from indexer.cluster.sandbox.beacon import Beacon
from indexer.cluster.stages import Stage
from indexer.document.counts import Summary
from indexer.document.shard import Shard
from indexer.passes.captures.frames import rows
from indexer.passes.captures.rows import Kind as Rows
from indexer.passes.join.signal_join import SignalJoin
from indexer.run.execution import Execution, prepare_passes
from indexer.run.outcome import counted
from indexer.run.replacing.shards import replaced_by
from indexer.run.replacing.shortfall import Replaced
from indexer.run.shard_task import Job, check_signals, give_revisits_signals
from indexer.run.state.digests import ShardTally
from indexer.run.state.known import Known, pages_in_list
from indexer.run.state.resume import RENEWING, SIGNAL_SETTINGS
from indexer.signals.kinds import Kind
from indexer.sinks.upkeep import Signals

_SIGNAL_FIELDS = {"spam_rank", "page_rank", "anchor_texts"}


class _Renewal(NamedTuple):
    shard: Shard
    captures: Parcel
    replaces: Replaced | None
    has_one_an_address: bool


class _Renewed(ShardTally):
    updated = 0


def renew_shard(job: Job, work: _Renewal, beacon: Beacon) -> _Renewed:
    join, upkeep, tally = job.own(SignalJoin), job.sink.upkeep, _Renewed()
    assert upkeep
    check_signals(work.replaces, work.shard, join)
    stored, look_up = work.captures.read(), join.signals_of(work.shard)
    tally.updated = upkeep.set_signals(
        Signals(
            page.uuid,
            page.origin if work.has_one_an_address else None,
            signals.get(Kind.SPAM),
            signals.get(Kind.PAGE_RANK),
            signals.get(Kind.ANCHORS, []),
        )
        for page in pages_in_list(stored, upkeep)
        for signals in [look_up(page.id, page.url)]
    )
    for _, page_id, url, *_ in rows(stored, Rows.PAGES):
        tally.matched.update(look_up(page_id, url).keys())
    tally.captures.data += stored
    give_revisits_signals(look_up, tally)
    return tally


_STAGE = Stage[_Renewal, _Renewed](
    "Renewing signals",
    renew_shard,
    size=lambda work: work.shard.length,
    subject=lambda work: work.shard.source_file,
)


def renew_signals(
    execution: Execution, pending: list[Shard], scope: str | None, summary: Summary
) -> list[Shard]:
    """Of the shards for which nothing else has changed. Returns the others."""
    account, options = execution.account, execution.options
    known = {shard: each for shard in pending if (each := _renewable(shard, execution))}
    if not (known and execution.upkeep):
        return pending
    pool = execution.pool(len(pending))
    # Loading reports what cannot be read.
    for unreadable in prepare_passes(pool, execution.job.passes, pending, scope):
        known.pop(unreadable, None)
    is_newest_only = execution.destination.keeps_newest_only
    work = [
        _Renewal(
            shard,
            Parcel(each.path.read_bytes),
            replaced_by(shard, account, options),
            is_newest_only,
        )
        for shard, each in known.items()
    ]
    folder = account.folder
    folder.ledger.append(
        replace(each.entry, settings=folder.vary_settings(each.entry.settings, {RENEWING: True}))
        for each in known.values()
    )
    for done, tally in counted(pool.map(_STAGE, work), summary):
        entry = account.entry(done.shard)
        assert entry and entry.counts
        account.lists.store(entry.shard, bytes(tally.captures.data))
        counts = replace(entry.counts, matched=dict(tally.matched))
        folder.ledger.append([replace(entry, settings=account.settings, counts=counts)])
        summary.updated += tally.updated
        summary.shards_done += 1
    return [shard for shard in pending if shard not in known]


def _renewable(shard: Shard, execution: Execution) -> Known | None:
    account, options, entry = execution.account, execution.options, execution.account.entry(shard)
    if options.redo or options.limit is not None or not (entry and entry.counts):
        return None
    known, reads = (
        Known(account, entry),
        (s.enricher.description.reads for s in execution.job.pipeline.steps),
    )
    is_renewable = (
        (entry.key, entry.results) == (shard.key, execution.results_of(shard))
        and account.changes_since(entry) <= SIGNAL_SETTINGS
        and known.has_list
        # A document from an export has signals of its own, and takes no extraction anyway.
        and not known.figures.has_documents
        and all(fields and _SIGNAL_FIELDS.isdisjoint(fields) for fields in reads)
    )
    return known if is_renewable else None
