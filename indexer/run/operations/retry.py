"""Does the records in a run's failure log again, and no others."""

import logging
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import filterfalse, starmap

from indexer.cluster.progress import OnProgress
from indexer.common.errors import InputError, SetupError
from indexer.common.urls import lacks_query, restored_url
from indexer.document.counts import Summary, add_counts, counts_of
from indexer.document.shard import Shard, file_in_name
from indexer.document.tally import Tally
from indexer.extract.selection import parse_selection
from indexer.passes.captures.frames import only
from indexer.passes.captures.rows import Kind
from indexer.passes.corpus import Table
from indexer.run.execution import Execution, make_job
from indexer.run.final_pass import run_after, run_alone
from indexer.run.operations.status import status_of
from indexer.run.options import RunOptions
from indexer.run.outcome import counted, finish, stopping_into, too_many_failed
from indexer.run.planning.plan import Plan, find_side_files
from indexer.run.replacing.copies import drop_copies
from indexer.run.replacing.shards import replaced_by
from indexer.run.shard_task import Work
from indexer.run.state.call_records import read_corpus
from indexer.run.state.claims import claimed
from indexer.run.state.digests import ShardTally
from indexer.run.state.folder import OF_REVISITS
from indexer.run.state.history import History
from indexer.run.state.ledger import Entry
from indexer.run.state.resume import EXTRACTION, OFFICE_EXTRA, Account, document_settings, listed
from indexer.run.upkeep.follow_up import follow_up
from indexer.sinks.sink import Sink
from indexer.sources.inputs import source_of

logger = logging.getLogger(__name__)

_START_AGAIN = "Run the command that began this run again."
_KINDS_OF_A_RETRY = (Kind.ORIGINALS, Kind.PAGES, Kind.REMOVED)


def retry(
    history: History, cluster: RunOptions, on_progress: OnProgress | None, urls: Sequence[str] = ()
) -> Summary:
    """`cluster` says where to run, and `urls` hold what the run does not store of its inputs'.

    All that shapes documents is taken from the run.
    """
    destination, folder = history.destination, history.folder
    options = replace(cluster, **history.latest.options)
    if not (sink := destination.open(options)):
        return _map_again(history, options, on_progress, urls)
    shards = [_with_access(shard, urls) for shard in history.shards()]
    failing = [shard.name for shard in shards if folder.has_failures(shard.name)]
    # A recovered page may change the groups of any shard.
    wanted = [shard.name for shard in shards] if failing and options.groups_duplicates else failing
    with folder.in_use():
        with claimed(destination.claims_dir(folder.path), wanted):
            summary = _retry(history, shards, sink, options, on_progress)
        return run_after(summary, destination, history.account, options, on_progress)


def _map_again(
    history: History, options: RunOptions, on_progress: OnProgress | None, urls: Sequence[str]
) -> Summary:
    """A table cannot take further records, so its whole shard is read."""
    folder, summary = history.folder, Summary(run_dir=str(history.folder.path))
    shards = [_with_access(shard, urls) for shard in read_corpus(folder.path, history.latest)]
    again = [shard for shard in shards if _work(history, shard, summary)]
    if summary.errors or not again:
        _warn_of_undone_shards(history)
        return summary
    plan = Plan(shards, shards, parse_selection(options), ())
    return run_alone(plan, history.destination, folder, options, on_progress, again)


def _with_access(shard: Shard, urls: Sequence[str]) -> Shard:
    found = filter(None, (restored_url(shard.source_file, url) for url in urls))
    companions = tuple(_with_access(each, urls) for each in shard.companions)
    return replace(shard, path=next(found, shard.path), companions=companions)


def _retry(
    history: History,
    shards: list[Shard],
    sink: Sink,
    options: RunOptions,
    on_progress: OnProgress | None,
) -> Summary:
    folder, account = history.folder, replace(history.account, files=sink.files)
    summary = Summary(run_dir=str(folder.path))
    if sink.attach() != history.latest.destination:
        raise SetupError(f"After this run, {history.destination} was made anew. {_START_AGAIN}")
    plan = Plan(shards, shards, parse_selection(options), find_side_files(options))
    job = make_job(plan, options, folder, folder.language_model(None, redo=False), sink)
    # An upgrade may be just what the failed pages needed. Their shards stay those of the old one.
    # Pages of two versions cannot be compared, however.
    settings = document_settings(job, options, plan, history.destination)
    upgrades = set() if job.corpus_pass else {EXTRACTION, OFFICE_EXTRA} & settings.keys()
    if changed := account.changes_to(settings) - upgrades:
        raise SetupError(f"Changed since this run: {listed(changed)}. {_START_AGAIN}")
    sink.prepare()  # A destination from an earlier release may lack fields.

    execution = Execution(job, history.destination, options, account, plan, on_progress)
    with stopping_into(summary), closing(execution):
        work = [each for shard in shards if (each := _work(history, shard, summary))]
        if work and job.corpus_pass:
            work = _compared_again(history, execution, work)
        with closing(execution.load(work)) as outcomes:
            for each, tally in counted(starmap(_with_gone, outcomes), summary):
                if each.only is None:
                    execution.record(each, tally)
                else:
                    _add_to_entry(account, each, tally)
                summary.shards_done += 1
        summary.shards_left = len(work) - summary.shards_done
        again = {shard.name for shard in shards if folder.has_failures(shard.name + OF_REVISITS)}
        if work or again:
            follow_up(execution, summary, again)
        if any(each.digests for each in work):
            account.refresh()
            drop_copies(account, False, summary)
    finish(sink, summary, complete=False)
    _name_other_failures(history, summary)
    _warn_of_undone_shards(history)
    done = account.counts_of_done(shards)
    summary.errors += too_many_failed(done, options.max_failed, folder.path)
    return summary


def _compared_again(history: History, execution: Execution, work: list[Work]) -> list[Work]:
    """A page that now gives a document joins the comparison. What that outdates is done whole."""
    account, job, plan = execution.account, execution.job, execution.plan
    done = list(filter(account.counts_if_done, plan.shards))
    latest = {shard.key for shard in read_corpus(history.folder.path, history.latest)}
    files = {file_in_name(each.shard.name) for each in work}
    corpus = [shard for shard in plan.shards if shard.key in latest]
    corpus += (s for s in done if s.key not in latest and file_in_name(s.name) in files)
    tables = {each.shard: job.table_path(each.shard.key) for each in work}
    again = [shard for shard, path in tables.items() if not path.exists() or Table.at(path).failed]
    execution.compare(replace(plan, shards=list(tables), corpus=corpus), again)
    options, digests = execution.options, job.sink.keeps_copies_once
    return [each for each in work if account.counts_if_done(each.shard)] + [
        Work(shard, shard.name, replaces=replaced_by(shard, account, options), digests=digests)
        for shard in filterfalse(account.counts_if_done, done)
        if not lacks_query(shard.path) and source_of(shard.path).is_unchanged(shard)
    ]


def _add_to_entry(account: Account, work: Work, tally: ShardTally) -> None:
    shard, folder = work.shard, account.folder
    entry, earlier = account.entry(shard), account.counts_if_done(shard)
    assert entry and earlier
    outputs = [*entry.outputs, work.name] if tally.indexed else entry.outputs
    counts = replace(earlier, failed=_failed_revisits(entry), skipped=dict(earlier.skipped))
    add_counts(counts, replace(counts_of(tally), records=0, matched={}))
    folder.add_ids(shard.name, bytes(tally.ids))
    account.lists.extend(shard.name, only(tally.captures.data, _KINDS_OF_A_RETRY))
    folder.ledger.append([replace(entry, counts=counts, retried=outputs, is_settled=False)])
    folder.log_failures(shard.name, tally)


def _failed_revisits(entry: Entry) -> int:
    return entry.resolved.failed if entry.resolved else 0


def _with_gone(work: Work, result: ShardTally | InputError) -> tuple[Work, ShardTally | InputError]:
    if work.only and isinstance(result, Tally) and (gone := len(work.only) - result.records):
        source_of(work.shard.path).count_gone(min(work.only), gone, result)
    return work, result


def _name_other_failures(history: History, summary: Summary) -> None:
    entries = history.folder.ledger.entries(history.latest.destination)
    others = [entry for entry in entries if entry.settings != history.latest.settings]
    if failed := [entry.file for entry in others if entry.counts and entry.counts.failed]:
        message = (
            f"Pages of {min(failed)} failed under other settings than the latest call's, and were "
            "not retried. Run the command for those inputs again, and then `warcdex retry`."
        )
        if summary.records:
            logger.warning("%s", message)
        else:
            summary.errors.append(message)


def _warn_of_undone_shards(history: History) -> None:
    """They have no failure log, so a retry's own summary would look complete."""
    if left := status_of(history).shards_left + history.left_by_earlier_calls():
        logger.warning(
            "Shards not done: %s. To do them, run the command for their inputs again.", f"{left:,}"
        )


def _work(history: History, shard: Shard, summary: Summary) -> Work | None:
    entry, counts = history.account.entry(shard), history.account.counts_if_done(shard)
    if not (entry and counts and (pages := counts.failed - _failed_revisits(entry))):
        return None
    if lacks_query(shard.path):
        summary.errors.append(
            f"The query of {shard.source_file} is not stored. Give its URL, or the `base_url` that "
            "it had, after the run folder."
        )
        return None
    source, failed = source_of(shard.path), history.folder.failed_records(shard.name)
    if len(failed) != pages or not source.is_unchanged(shard):
        summary.errors.append(
            f"{shard.source_file} or its failure log has changed since it was read. "
            "Run the command that began this run again, with `redo` if the file is the same."
        )
        return None
    failed = frozenset(source.origin_now(shard, origin) for origin in failed)
    return Work(shard, f"{shard.name}.retry{entry.generation + 1}", only=failed)
