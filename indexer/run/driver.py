"""Takes a plan through the cluster into a sink, and keeps the account."""

import logging
from contextlib import closing
from dataclasses import replace

from indexer.cluster.progress import OnProgress
from indexer.common.errors import IncompleteIndexError, SetupError, SinkError
from indexer.common.log import log_detail
from indexer.common.storage import user_path
from indexer.document.shard import Shard, file_in_name
from indexer.document.tally import Skip
from indexer.run.enrichment import vectors_in
from indexer.run.execution import Execution, make_job
from indexer.run.operations.verification import reopen_short
from indexer.run.options import RunOptions
from indexer.run.outcome import GO_ON, counted, finish, stopping_into, too_many_failed
from indexer.run.planning.plan import Plan
from indexer.run.planning.shared_ids import tables_to_compare
from indexer.run.reading.selection import SELECTION_REASONS
from indexer.run.replacing.copies import drop_copies, hand_over_to_copies, orphaned_copies
from indexer.run.replacing.safeguards import check_changes
from indexer.run.replacing.shards import reopen, replaced_by, retire_former_shards
from indexer.run.shard_task import Work
from indexer.run.state.call_records import recording_call
from indexer.run.state.claims import claimed
from indexer.run.state.counts import Counts, Summary, counts_of, pages_in
from indexer.run.state.folder import RunFolder
from indexer.run.state.resume import Account, document_settings
from indexer.run.targets import ExportTarget, Target
from indexer.run.topics.partitions import Feeds
from indexer.sinks.sink import CountingSink, FileSink, Sink, VectorSink

logger = logging.getLogger(__name__)


def run(
    plan: Plan, target: Target, sink: Sink, options: RunOptions, on_progress: OnProgress | None
) -> Summary:
    folder = _open_folder(target, options)
    with folder.in_use():
        feeds = Feeds.open(plan, target, sink, options, folder)
        with claimed(target, folder, feeds.plan.shards):
            return _run(feeds, target, sink, options, folder, on_progress)


def _run(
    feeds: Feeds,
    target: Target,
    sink: Sink,
    options: RunOptions,
    folder: RunFolder,
    on_progress: OnProgress | None,
) -> Summary:
    plan = feeds.plan
    summary = Summary(run_dir=str(folder.path), files_passed_over=len(plan.passed_over))
    model = folder.language_model(options.language_model, options.redo)
    job = make_job(plan, options, folder, model, sink)
    settings = folder.store_settings(document_settings(job, options, plan.corpus), plan.side_files)
    if isinstance(sink, VectorSink):
        # A topic's oldest messages may be gone.
        latest_first = plan.shards[::-1] if feeds else plan.shards
        sink.expect_vectors(job.pipeline.vectors or vectors_in(latest_first, job.reading.access))
    account = Account(
        folder, sink.prepare(), settings, sink if isinstance(sink, FileSink) else None
    )
    alone = len(plan.shards) == len(plan.corpus)
    # Before the call is recorded: `status`, `retry` and `finalize` go by the latest one.
    feeds.begin(account, target, sink, options.redo)
    check_changes(account, account.pending(plan.shards, options.redo), target, sink, options)
    folder.keep_language_model(model)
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
            pending = _pending(account, plan.shards, options)
            untouched = not options.limit and len(pending) == len(plan.shards)
            scope = plan.scope if untouched else None
            execution = Execution(job, options, account, plan.corpus, scope, note)
            _load(execution, pending, feeds, summary, digests=isinstance(target, ExportTarget))
            if alone and summary.shards_done and (lost := _reopen_lost(account, sink, checked)):
                summary.errors.append(f"{lost:,} shards have lost documents. {GO_ON}")
            verified = alone
    finally:
        is_done = all(map(account.counts_if_done, plan.shards))
        finish(sink, summary, complete=verified and is_done)
    done = _settle(account, plan, target, options, summary)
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
    # The join writes to no sink, and this one needs no server.
    unused = ExportTarget.at(folder.path).sink(RunOptions())
    plain = replace(options, enrich=(), embedding_model=None, entity_model=None)

    def unprepared() -> list[Shard]:
        shards = plan.shards if plan.side_files else []
        return [shard for shard in shards if not job.join.signals_path(shard).exists()]

    with folder.in_use():
        folder.keep_language_model(folder.language_model(options.language_model, options.redo))
        plan = Feeds.open(plan, target, unused, options, folder).plan
        job = make_job(plan, plain, folder, None, unused)
        with claimed(target, folder, unprepared()):
            pending, account = unprepared(), Account(folder, destination="", settings="")
            with stopping_into(summary):
                if pending or tables_to_compare(plan.corpus):
                    execution = Execution(
                        job, options, account, plan.corpus, plan.scope, on_progress
                    )
                    summary.errors += map(str, execution.prepare(pending))
    summary.shards_left = len(unprepared())
    summary.shards_done = len(pending) - summary.shards_left
    summary.shards_resumed = len(plan.shards) - len(pending)
    return summary


def _open_folder(target: Target, options: RunOptions) -> RunFolder:
    return RunFolder(user_path(options.run_dir or target.run_dir()).absolute())


def _pending(account: Account, shards: list[Shard], options: RunOptions) -> list[Shard]:
    if options.limit is None:
        account.confirm_trials(shards)
        if account.files:
            pending = account.pending(shards, options.redo)
            account.folder.ledger.reopen(orphaned_copies(account, shards, pending))
    return account.pending(shards, options.redo)


def _load(
    execution: Execution, pending: list[Shard], feeds: Feeds, summary: Summary, digests: bool
) -> None:
    account, options, plan = execution.account, execution.options, feeds.plan
    folder, left = account.folder, set(pending)
    done = account.counts_of_done([shard for shard in plan.shards if shard not in left])
    work = [
        Work(
            shard,
            shard.name,
            replaces=replaced_by(shard, account, options),
            digests=digests and not shard.is_of_topic,
        )
        for shard in folder.refused_last(pending)
    ]
    summary.shards_resumed = len(done)
    log_detail(f"Into {account.destination}, with {folder.settings(account.settings)}.")
    summary.matched = {side_file.kind.value: 0 for side_file in plan.side_files if work}
    if (limit := options.limit) is not None:
        limit = max(0, limit - sum(map(pages_in, done)))

    def before_writing(shards: list[Shard]) -> None:
        """Finished shards stay so until there is a cluster, and the side files are read."""
        hand_over_to_copies(account, shards)
        reopen(shards, account, options.redo)

    with closing(execution.load(work, limit, before_writing)) as outcomes:
        for each, tally in counted(outcomes, summary, lambda each: folder.note_refusal(each.shard)):
            shard, counts = each.shard, None if tally.cut_short else counts_of(tally)
            folder.log_failures(shard, tally)
            folder.log_damage(shard, tally)
            log_detail(f"{shard.source_file}, shard {shard.name}: {counts_of(tally)}")
            if counts:
                folder.store_ids(shard.name, bytes(tally.ids))
            content = tally.content(shard) if each.digests else None
            account.record(shard, counts, content, trial=limit is not None)
            if counts:
                summary.shards_done += 1
                feeds.advance(account)


def _settle(
    account: Account, plan: Plan, target: Target, options: RunOptions, summary: Summary
) -> list[Counts]:
    """Takes away what has been replaced, and returns the counts of the shards that are done."""
    account.refresh()
    retire_former_shards(plan.corpus, account, options, summary)
    if isinstance(target, ExportTarget):
        drop_copies(account, options.redo, summary)
        _warn_of_others(account, plan.corpus, target)
    done = account.counts_of_done(plan.shards)
    summary.shards_left = len(plan.shards) - len(done)
    summary.shards_done = min(summary.shards_done, len(done) - summary.shards_resumed)
    return done


def _warn_of_others(account: Account, corpus: list[Shard], target: Target) -> None:
    """Without a digest, it is not known whether they are of the same archives."""
    entries = account.folder.ledger.entries(account.destination)
    known = {
        file_in_name(each)
        for each in (*(s.name for s in corpus), *(e.shard for e in entries if e.started))
    }
    if others := [name for name in account.outputs if file_in_name(name) not in known]:
        logger.warning(
            "%s files in %s come from none of these inputs, such as %s. If they are of copies of "
            "these archives, delete them, or their pages are there twice.",
            *(f"{len(others):,}", target, f"{min(others)}.*"),
        )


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


def no_page(done: list[Counts]) -> str:
    if any(reason not in tuple(Skip) for counts in done for reason in counts.skipped):
        return "The enrichers have dropped every page. Loosen them."
    if any(reason in SELECTION_REASONS for counts in done for reason in counts.skipped):
        return "The inputs hold no page that is selected. Loosen the selection."
    return "The inputs hold no page. `warcdex inspect` shows what they do hold."
