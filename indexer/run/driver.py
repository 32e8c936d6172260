"""Takes a plan through the cluster into a sink, and keeps the account."""

import logging
from contextlib import closing
from dataclasses import replace

from indexer.document.errors import IncompleteIndexError, SetupError, SinkError
from indexer.document.shard import Shard
from indexer.document.storage import user_path
from indexer.document.tally import Skip
from indexer.run.calls import recording_call
from indexer.run.counts import Counts, Summary, counts_of, pages_in
from indexer.run.enrichment import vectors_in
from indexer.run.execution import Execution, make_job
from indexer.run.feeds import Feeds
from indexer.run.folder import RunFolder
from indexer.run.job import Work
from indexer.run.options import RunOptions
from indexer.run.outcome import GO_ON, counted, finish, stopping_into, too_many_failed
from indexer.run.plan import Plan
from indexer.run.progress import OnProgress
from indexer.run.resume import Account, document_settings
from indexer.run.selection import SELECTION_REASONS
from indexer.run.targets import ExportTarget, Target
from indexer.run.verification import reopen_short
from indexer.sinks.sink import CountingSink, Sink, VectorSink

logger = logging.getLogger(__name__)


def run(
    plan: Plan, target: Target, sink: Sink, options: RunOptions, on_progress: OnProgress | None
) -> Summary:
    folder = _open_folder(target, options)
    summary = Summary(run_dir=str(folder.path), files_passed_over=len(plan.passed_over))
    feeds = Feeds.open(plan, target, sink, options, folder)
    plan = feeds.plan
    model = folder.language_model(options.language_model, options.redo)
    job = make_job(plan, options, folder, model, sink)
    settings = folder.store_settings(document_settings(job, options))
    if isinstance(sink, VectorSink):
        # A topic's oldest messages may be gone.
        latest_first = plan.shards[::-1] if feeds else plan.shards
        sink.expect_vectors(job.pipeline.vectors or vectors_in(latest_first, job.reading.access))
    account = Account(folder, sink.prepare(), settings)
    alone = len(plan.shards) == len(plan.corpus)
    # Before the call is recorded: `status`, `retry` and `finalize` go by the latest one.
    feeds.begin(account, target, sink, options.redo)
    account.announce_changes(plan.shards, sink, options.redo)
    # A topic is read again and again, and each time all ids that it ever gave would be looked up.
    checked = [s for s in plan.shards if not (s.is_of_topic and account.counts_if_done(s))]

    verified = False
    try:
        with (
            stopping_into(summary),
            recording_call(account, target, plan.corpus, options, on_progress) as note,
        ):
            if alone:
                _reopen_lost(account, sink, checked)
            account.reopen_outdated(plan.shards, sink, options.redo)
            account.drop_former_parts(plan.corpus, sink)
            _warn_of_others(sink, plan.corpus, target)
            untouched = not (options.limit or account.counts_of_done(plan.shards))
            execution = Execution(
                job, options, folder.path, plan.scope if untouched else None, note
            )
            _load_pending(execution, account, feeds, summary)
            if alone and summary.shards_done and (lost := _reopen_lost(account, sink, checked)):
                summary.errors.append(f"{lost:,} shards have lost documents. {GO_ON}")
            verified = alone
    finally:
        done = account.counts_of_done(plan.shards)
        summary.shards_left = len(plan.shards) - len(done)
        finish(sink, summary, complete=verified and not summary.shards_left)
    feeds.end(account)
    summary.errors += too_many_failed(done, options.max_failed, folder.path)
    # One batch of many may well have no page, and a topic no new one.
    may_be_empty = not alone or (feeds and (summary.shards_resumed or not summary.records))
    if not (may_be_empty or summary.errors or summary.shards_left or any(map(pages_in, done))):
        summary.errors.append(no_page(done))
    return summary


def prepare(
    plan: Plan, target: Target, options: RunOptions, on_progress: OnProgress | None
) -> Summary:
    """The signals join alone, and the choice of the language model that all batches will use."""
    folder = _open_folder(target, options)
    summary = Summary(run_dir=str(folder.path), files_passed_over=len(plan.passed_over))
    folder.language_model(options.language_model, options.redo)
    # The join writes to no sink, and this one needs no server.
    unused = ExportTarget.at(folder.path).sink(RunOptions())
    plan = Feeds.open(plan, target, unused, options, folder).plan
    job = make_job(
        plan,
        replace(options, enrich=(), embedding_model=None, entity_model=None),
        folder,
        None,
        unused,
    )

    def unprepared() -> list[Shard]:
        shards = plan.shards if plan.side_files else []
        return [shard for shard in shards if not job.join.signals_path(shard).exists()]

    pending = unprepared()
    with stopping_into(summary):
        if pending:
            execution = Execution(job, options, folder.path, plan.scope, on_progress)
            summary.errors += map(str, execution.prepare(pending))
    summary.shards_left = len(unprepared())
    summary.shards_done = len(pending) - summary.shards_left
    summary.shards_resumed = len(plan.shards) - len(pending)
    return summary


def _open_folder(target: Target, options: RunOptions) -> RunFolder:
    return RunFolder(user_path(options.run_dir or target.run_dir()).absolute())


def _load_pending(execution: Execution, account: Account, feeds: Feeds, summary: Summary) -> None:
    plan = feeds.plan
    done, folder = account.counts_of_done(plan.shards), account.folder
    work = [Work(shard, shard.name) for shard in plan.shards if not account.counts_if_done(shard)]
    summary.shards_resumed = len(done)
    summary.matched = {side_file.kind.value: 0 for side_file in plan.side_files if work}
    if (limit := execution.options.limit) is not None:
        limit = max(0, limit - sum(map(pages_in, done)))
    with closing(execution.load(work, limit)) as outcomes:
        for (shard, *_), tally in counted(outcomes, summary):
            folder.log_failures(shard, tally)
            folder.log_damage(shard, tally)
            if not tally.cut_short:
                folder.store_ids(shard.name, bytes(tally.ids))
                account.mark_done(shard, counts_of(tally))
                summary.shards_done += 1
                feeds.advance(account)


def _reopen_lost(account: Account, sink: Sink, shards: list[Shard]) -> int:
    """What `finalize` does for batches, where counting the whole index each time would cost."""
    if not isinstance(sink, CountingSink):
        return 0
    entries = [entry for shard in shards if (entry := account.entry(shard))]
    try:
        return len(reopen_short(account.folder, sink, entries))
    except IncompleteIndexError:
        raise
    except (SetupError, SinkError) as error:  # An account may be allowed to write and not to read.
        logger.warning("The index could not be compared with the ledger: %s", error)
        return 0


def _warn_of_others(sink: Sink, corpus: list[Shard], target: Target) -> None:
    if others := sink.others({shard.name for shard in corpus}):
        logger.warning(
            "%s files in %s come from none of these inputs, such as %s. If the archives were "
            "moved, delete those files, or their pages will be there twice.",
            *(f"{len(others):,}", target, f"{min(others)}.*"),
        )


def no_page(done: list[Counts]) -> str:
    if any(reason not in tuple(Skip) for counts in done for reason in counts.skipped):
        return "The enrichers have dropped every page. Loosen them."
    if any(reason in SELECTION_REASONS for counts in done for reason in counts.skipped):
        return "The inputs hold no page that is selected. Loosen the selection."
    return "The inputs hold no page. `warcdex inspect` shows what they do hold."
