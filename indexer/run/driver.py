"""The engine: takes a plan's shards from their sources, through the passes, into a destination."""

import logging
from contextlib import closing
from dataclasses import dataclass
from itertools import filterfalse

from indexer.cluster.progress import OnProgress
from indexer.common.errors import IncompleteIndexError, SetupError, SinkError
from indexer.common.log import log_detail
from indexer.document.counts import Counts, Summary, pages_in
from indexer.document.shard import Shard
from indexer.document.tally import Skip
from indexer.run.comparing.comparison import Comparison
from indexer.run.comparing.reconciling import compare_ahead
from indexer.run.execution import (
    Execution,
    make_job,
    prepare_passes,
    reading_job,
    scratch_of,
    start_pool,
)
from indexer.run.final_pass import run_after, run_alone
from indexer.run.operations.verification import reopen_short
from indexer.run.options import RunOptions
from indexer.run.outcome import GO_ON, counted, finish, no_page, stopping_into, too_many_failed
from indexer.run.planning.earlier_parts import divided_as_before
from indexer.run.planning.plan import Plan, followed
from indexer.run.planning.shared_ids import list_tables, tables_to_compare
from indexer.run.replacing.copies import (
    drop_copies,
    hand_over_to_copies,
    orphaned_copies,
    warn_of_unknown_outputs,
)
from indexer.run.replacing.safeguards import check_changes
from indexer.run.replacing.shards import reopen, replaced_by, retire_former_shards
from indexer.run.shard_task import Job, Work
from indexer.run.state.call_records import recording_call
from indexer.run.state.claims import claimed
from indexer.run.state.folder import RunFolder, note_run_folder
from indexer.run.state.known import accounts_of
from indexer.run.state.resume import Account, document_settings
from indexer.run.upkeep.follow_up import follow_up
from indexer.run.upkeep.former import note_former
from indexer.run.upkeep.signals import renew_signals
from indexer.run.upkeep.takedowns import reopen_after_lifts
from indexer.signals.portions import most_portions
from indexer.sinks.destination import Destination
from indexer.sources.inputs import source_of
from indexer.sources.source import Follower

logger = logging.getLogger(__name__)


def run(
    plan: Plan, destination: Destination, options: RunOptions, on_progress: OnProgress | None
) -> Summary:
    _check_dropping(destination, options)
    sink = destination.open(options)
    if options.prune and not (sink and sink.counter):
        raise SetupError(f"`prune` has no meaning for {destination}. Leave it out.")
    folder = RunFolder(destination.run_dir(options.run_dir))
    note_run_folder(folder.path, destination.run_dir())
    plan = divided_as_before(plan, folder, options)
    if not sink:
        again = plan.shards if options.redo else ()
        return run_alone(plan, destination, folder, options, on_progress, again)
    with folder.in_use():
        plan, followers = followed(plan, destination, sink.files, options, folder.path)
        with claimed(destination.claims_dir(folder.path), [shard.name for shard in plan.shards]):
            model = folder.language_model(options.language_model, options.redo)
            job = make_job(plan, options, folder, model, sink)
            shaping = document_settings(job, options, plan, destination)
            settings = folder.store_settings(shaping, plan.side_files)
            account = Account(folder, sink.prepare(), settings, sink.files)
            # Before the call is recorded: `status`, `retry` and `finalize` go by the latest one.
            for follower in followers:
                follower.begin(account, plan.shards, options.redo)
            check_changes(account, plan.shards, destination, sink, options)
            folder.keep_language_model(model)
            summary = Summary(run_dir=str(folder.path), files_passed_over=len(plan.passed_over))
            _Loading(plan, destination, options, job, account, followers, summary).run(on_progress)
        return run_after(summary, destination, account, options, on_progress)


def prepare(
    plan: Plan, destination: Destination, options: RunOptions, on_progress: OnProgress | None
) -> Summary:
    """The passes alone, and the choice of the language model that all batches will use."""
    folder = RunFolder(destination.run_dir(options.run_dir))
    summary = Summary(run_dir=str(folder.path), files_passed_over=len(plan.passed_over))
    plan = divided_as_before(plan, folder, options)

    def is_prepared(shard: Shard) -> bool:
        is_read = not job.corpus_pass or job.table_path(shard.key).exists()
        return is_read and all(each.has_results(shard) for each in job.passes)

    def unprepared() -> list[Shard]:
        return list(filterfalse(is_prepared, plan.shards))

    with folder.in_use():
        model = folder.language_model(options.language_model, options.redo)
        folder.keep_language_model(model)
        job = reading_job(plan, options, folder.path, model)
        plan, _ = followed(plan, destination, None, options, folder.path)
        with claimed(destination.claims_dir(folder.path), [shard.name for shard in unprepared()]):
            pending, tables = unprepared(), tables_to_compare(plan.corpus)
            if pending or tables:
                tasks = max(len(pending), len(tables), most_portions(plan.side_files))
                with (
                    stopping_into(summary),
                    start_pool(job, options, tasks, folder.path, on_progress) as pool,
                ):
                    # Each batch would list the others' tables too. It reports what is unreadable.
                    list_tables(pool, scratch_of(options, folder.path), tables, with_rows=False)
                    unreadable = prepare_passes(pool, job.passes, pending, plan.scope)
                    if job.corpus_pass:
                        unreadable |= compare_ahead(Comparison(job, lambda: pool), plan)
                    summary.errors += map(str, unreadable.values())
    summary.shards_left = len(unprepared())
    summary.shards_done = len(pending) - summary.shards_left
    summary.shards_resumed = len(plan.shards) - len(pending)
    return summary


@dataclass(frozen=True)
class _Loading:
    plan: Plan
    destination: Destination
    options: RunOptions
    job: Job
    account: Account
    followers: list[Follower]
    summary: Summary

    def run(self, on_progress: OnProgress | None) -> None:
        plan, account, options, summary = self.plan, self.account, self.options, self.summary
        alone, verified = len(plan.shards) == len(plan.corpus), False
        # A source that grows is read often, and each time all its ids would be looked up.
        checked = [s for s in plan.shards if not (_grows(s) and account.counts_if_done(s))]
        try:
            with (
                stopping_into(summary),
                recording_call(
                    account, self.destination, plan.corpus, options, on_progress
                ) as note,
            ):
                if alone:
                    self._reopen_lost(checked)
                execution = Execution(self.job, self.destination, options, account, plan, note)
                with closing(execution):
                    execution.compare(plan, again=plan.shards if options.redo else ())
                    self._load(self._pending(), execution)
                    follow_up(execution, summary)
                if alone and summary.shards_done and (lost := self._reopen_lost(checked)):
                    summary.errors.append(f"{lost:,} shards have lost documents. {GO_ON}")
                verified = alone
        finally:
            is_done = all(map(account.counts_if_done, plan.shards))
            finish(self.job.sink, summary, complete=verified and is_done)
        done = self._settle()
        for follower in self.followers:
            follower.end(account)
        summary.errors += too_many_failed(done, options.max_failed, account.folder.path)
        # One batch of many may well have no page, and a source that grows no new one.
        has_nothing_new = summary.shards_resumed or not summary.records
        is_waiting = any(Skip.ORIGINAL_MISSING in counts.skipped for counts in done)
        may_be_empty = not alone or is_waiting or (plan.grows and has_nothing_new)
        if not (may_be_empty or summary.errors or summary.shards_left or any(map(pages_in, done))):
            summary.errors.append(no_page(done))

    def _pending(self) -> list[Shard]:
        account, shards, redo = self.account, self.plan.shards, self.options.redo
        if self.options.limit is None:
            account.confirm_trials(shards)
            reopen_after_lifts(account, shards, self.job.sink)
            if account.files:
                orphans = orphaned_copies(account, shards, account.pending(shards, redo))
                account.folder.ledger.reopen(orphans)
        return account.pending(shards, redo)

    def _load(self, pending: list[Shard], execution: Execution) -> None:
        plan, account, options, summary = self.plan, self.account, self.options, self.summary
        folder, left = account.folder, set(pending)
        done = account.counts_of_done([shard for shard in plan.shards if shard not in left])
        summary.shards_resumed = len(done)
        log_detail(f"Into {account.destination}, with {folder.settings(account.settings)}.")
        summary.matched = {side_file.kind.value: 0 for side_file in plan.side_files if pending}
        untouched = not options.limit and len(pending) == len(plan.shards)
        scope = plan.scope if untouched else None
        pending = renew_signals(execution, pending, scope, summary)
        work = [
            Work(
                shard,
                shard.name,
                replaces=replaced_by(shard, account, options),
                digests=self.job.sink.keeps_copies_once and not _grows(shard),
            )
            for shard in folder.refused_last(pending)
        ]
        if (limit := options.limit) is not None:
            limit = max(0, limit - sum(map(pages_in, done)))

        def before_writing(shards: list[Shard]) -> None:
            """Finished shards stay so until there is a cluster, and the side files are read."""
            hand_over_to_copies(account, shards)
            if upkeep := self.job.sink.upkeep:
                note_former(accounts_of(account, self.destination), shards, options.redo, upkeep)
            reopen(shards, account, options.redo)

        with closing(execution.load(work, scope, limit, before_writing)) as outcomes:
            for each, tally in counted(outcomes, summary, lambda e: folder.note_refusal(e.shard)):
                if execution.record(each, tally):
                    summary.shards_done += 1
                    for follower in self.followers:
                        follower.on_shard_done(account)

    def _settle(self) -> list[Counts]:
        """Takes away what has been replaced, and returns the counts of the shards that are done."""
        plan, account, summary = self.plan, self.account, self.summary
        account.refresh()
        retire_former_shards(plan.corpus, account, self.options, summary)
        if self.job.sink.keeps_copies_once:
            drop_copies(account, self.options.redo, summary)
            warn_of_unknown_outputs(account, plan.corpus, str(self.destination))
        done = account.counts_of_done(plan.shards)
        others = map(account.entry, set(plan.corpus).difference(plan.shards))
        if any(entry and entry.results and not (entry.counts or entry.trial) for entry in others):
            logger.warning("Other batches have shards to do again. `warcdex status` lists them.")
        summary.shards_left = len(plan.shards) - len(done)
        summary.shards_done = min(summary.shards_done, len(done) - summary.shards_resumed)
        return done

    def _reopen_lost(self, shards: list[Shard]) -> int:
        """What `finalize` does for batches, where counting the whole index each time would cost."""
        if not self.job.sink.counter:
            return 0
        entries = list(filter(None, map(self.account.entry, shards)))
        try:
            return len(reopen_short(self.account, self.destination, self.job.sink, entries))
        except IncompleteIndexError:
            raise
        except (SetupError, SinkError) as error:  # An account may write and yet not read.
            logger.warning("The index could not be compared with the ledger: %s", error)
            return 0


def _check_dropping(destination: Destination, options: RunOptions) -> None:
    if options.drop_near_duplicates and destination.keeps_newest_only:
        raise SetupError(
            "`drop_near_duplicates` keeps the earliest page of a group, and `id_from=url` the "
            "newest of an address, so texts would get lost. Give `near_duplicates` instead."
        )


def _grows(shard: Shard) -> bool:
    return source_of(shard.path).grows
