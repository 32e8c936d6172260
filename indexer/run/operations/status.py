"""How far a run is, by batch."""

import logging
from dataclasses import dataclass, field

from indexer.document.counts import Counts, add_counts
from indexer.run.final_pass import final_pass_of
from indexer.run.operations.verification import verify
from indexer.run.planning.batches import batch_numbers
from indexer.run.state.call_records import Call, read_corpus
from indexer.run.state.history import History
from indexer.run.upkeep.follow_up import is_follow_up_due

logger = logging.getLogger(__name__)

_FAILURES_SHOWN = 10


@dataclass(kw_only=True)
class BatchStatus(Counts):
    """The counts are those of its finished shards."""

    batch: int
    shards_done: int = 0
    shards_left: int = 0
    state: str = "not started"
    stage: str | None = None
    """While it runs, with the two below."""
    share_done: float | None = None
    pages_so_far: int | None = None
    pages_per_second: float | None = None


@dataclass(kw_only=True)
class Status(Counts):
    run_dir: str
    destination: str
    shards_done: int = 0
    shards_left: int = 0
    shards_reopened: int | None = None
    pages_per_second: float = 0
    """Of the batches that are running."""
    batches: list[BatchStatus] = field(default_factory=list)
    failures: list[dict[str, object]] = field(default_factory=list)
    """The first few."""


def status_of(history: History) -> Status:
    status = Status(run_dir=str(history.folder.path), destination=str(history.destination))
    corpus = read_corpus(history.folder.path, history.latest)
    batches = history.options.batches if history.options.batch_num else 1
    status.batches = [BatchStatus(batch=number + 1) for number in range(batches)]
    numbers = batch_numbers(corpus, history.options.partitions, batches)
    for shard, number in zip(corpus, numbers, strict=True):
        counts = history.account.counts_if_done(shard)
        for total in (status, status.batches[number - 1]):
            total.shards_done += counts is not None
            total.shards_left += counts is None
            if counts:
                add_counts(total, counts)
        if counts and counts.failed and len(status.failures) < _FAILURES_SHOWN:
            status.failures += history.folder.all_failures(shard.name)
    del status.failures[_FAILURES_SHOWN:]
    latest_of = {
        call.options["batch_num"] or 1: call
        for call in history.calls
        if (call.options["batches"] if call.options["batch_num"] else 1) == batches
    }
    for batch in status.batches:
        _add_call(batch, latest_of.get(batch.batch))
    status.pages_per_second = sum(
        batch.pages_per_second or 0 for batch in status.batches if batch.state == "running"
    )
    return status


def _add_call(batch: BatchStatus, call: Call | None) -> None:
    if call and call.is_running:
        batch.state, batch.stage = "running", call.stage
        batch.share_done, batch.pages_so_far = round(call.share_done, 3), call.pages
    elif not batch.shards_left:
        batch.state = "done"
    elif call or batch.shards_done:
        batch.state = "stopped"
    if call and call.pages:
        batch.pages_per_second = round(call.pages_per_second, 1)


def run_status(history: History, verified: bool = False) -> Status:
    final = final_pass_of(history.destination, history.options, history.folder.path)
    corpus, reopened = read_corpus(history.folder.path, history.latest), None
    is_whole = not final or bool(final.figures(corpus))
    if verified and (sink := history.destination.open(history.options)):
        reopened = verify(history, sink)
    elif verified and final:
        done = [] if is_whole else filter(history.account.counts_if_done, corpus)
        lost = [history.account.entry(shard) for shard in done if not final.has_table(shard)]
        history.folder.ledger.reopen(filter(None, lost))
        reopened = len(lost)
    status = status_of(history)
    status.shards_reopened = reopened
    entries = history.folder.ledger.entries(history.latest.destination)
    if not status.shards_left and is_follow_up_due(entries):
        logger.info("Revisits or deletions are left. If no call is running, run its command again.")
    if final and not (is_whole or status.shards_left):
        logger.info("The %s is not done. If no call is running, run its command again.", final.step)
    return status
