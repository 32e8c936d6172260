"""Takes a plan through the cluster into a sink, and keeps the account."""

import logging
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from indexer.document.errors import InputError, SetupError, SinkError
from indexer.document.shard import Shard
from indexer.document.tally import Tally
from indexer.extract.pages import Extraction
from indexer.run.cluster import open_cluster
from indexer.run.counts import Counts, Summary, add_counts, counts_of
from indexer.run.downloads import download_slots
from indexer.run.folder import RunFolder
from indexer.run.job import Job, Work, load_shard
from indexer.run.line import Reading, access_for
from indexer.run.options import RunOptions
from indexer.run.plan import Plan
from indexer.run.pool import Stage, open_pool
from indexer.run.preparation import prepare_signals
from indexer.run.progress import OnProgress
from indexer.run.resume import Account, document_settings
from indexer.run.selection import SELECTION_REASONS
from indexer.signals.join import Join
from indexer.sinks.sink import Sink
from indexer.sources.remote import DEFAULT_MAX_DOWNLOADS, is_url

logger = logging.getLogger(__name__)

_PROBLEMS_SHOWN = 10
_LOADING = Stage("Reading pages", load_shard, lambda work: work.shard.size, reads_pages=True)


def run(
    plan: Plan, sink: Sink, run_dir: Path, options: RunOptions, on_progress: OnProgress | None
) -> Summary:
    """`run_dir` is the sink's default for the run folder."""
    started = time.monotonic()
    folder = RunFolder(Path(options.run_dir or run_dir).expanduser().absolute())
    model = folder.language_model(options.language_model, options.redo)
    scratch = Path(options.scratch_dir or folder.path / "scratch").expanduser().absolute()
    join = Join(scratch, plan.side_files, options.uuid_prefix)
    reading = Reading(access_for(options), plan.selection, Extraction(options.uuid_prefix, model))
    job = Job(reading, join, sink)
    settings = folder.store_settings(document_settings(job))
    summary = Summary(run_dir=str(folder.path), files_passed_over=len(plan.passed_over))

    account = Account(folder, sink.prepare(), settings)
    done = account.find_done(plan.shards, sink, options.redo)
    summary.shards_resumed = len(done)
    if len(done) < len(plan.shards):
        summary.matched = {side_file.kind.value: 0 for side_file in plan.side_files}
    if options.limit is not None:
        earlier = sum(counts.indexed for counts in done.values())
        options = replace(options, limit=max(0, options.limit - earlier))
    try:
        pending = [shard for shard in plan.shards if shard not in done]
        for shard, result in _load(pending, job, len(plan.corpus), options, on_progress):
            if isinstance(result, InputError):
                summary.errors.append(str(result))
                continue
            room = max(0, _PROBLEMS_SHOWN - summary.damaged - summary.failed)
            for problem in islice(result.problems(), room):
                logger.warning("%s", problem)
            folder.log_problems(shard, result)
            add_counts(summary, counts := counts_of(result))
            if not result.cut_short:
                account.mark_done(shard, counts)
                done[shard] = counts
                summary.shards_done += 1
    except SinkError as error:
        summary.errors.append(str(error))
    except OSError as error:
        raise SetupError(
            f"Cannot use {error.filename or 'the run folder'}: {error.strerror or error}. The run "
            "and scratch folders need free space, and every worker must reach the scratch folder."
        ) from error
    finally:
        _finish(sink, summary)
    summary.shards_left = len(plan.shards) - len(done)
    summary.errors += _verdict(list(done.values()), summary, options.max_failed, plan)
    summary.seconds = round(time.monotonic() - started, 2)
    return summary


def _load(
    shards: list[Shard],
    job: Job,
    corpus: int,
    options: RunOptions,
    on_progress: OnProgress | None,
) -> Iterator[tuple[Shard, Tally | InputError]]:
    if not shards or options.limit == 0:
        return
    tasks = 1 if options.limit else len(shards)
    with open_cluster(options, tasks, job.join.scratch) as (client, _, _):
        if any(is_url(shard.path) for shard in shards):
            slot = download_slots(client, options.max_downloads or DEFAULT_MAX_DOWNLOADS)
            access = replace(job.reading.access, slot=slot)
            job = replace(job, reading=replace(job.reading, access=access))
        with open_pool(client, job, on_progress) as pool:
            wanted = options.limit
            # A trial goes shard by shard, so that it gives the same documents each time.
            for part in [[shard] for shard in shards] if wanted else [shards]:
                unreadable = prepare_signals(pool, job.join, part, corpus)
                yield from unreadable.items()
                work = [Work(shard, wanted) for shard in part if shard not in unreadable]
                for (shard, _), result in pool.map(_LOADING, work):
                    yield shard, result
                    if wanted and isinstance(result, Tally):
                        wanted -= result.indexed + len(result.failures)
                if wanted == 0:
                    return


def _finish(sink: Sink, summary: Summary) -> None:
    try:
        sink.finish()
    except (SinkError, SetupError) as error:
        if not summary.errors:
            summary.errors.append(str(error))


def _verdict(done: list[Counts], summary: Summary, max_failed: float, plan: Plan) -> list[str]:
    """Judges shards that were done earlier too, so that a second call does not look better."""
    indexed, failed = sum(each.indexed for each in done), sum(each.failed for each in done)
    if failed * 100 > max_failed * (indexed + failed):
        return [
            f"{failed:,} of {indexed + failed:,} pages failed, more than the {max_failed:g}% that "
            f"--max-failed allows. The reasons are in {summary.run_dir}/failures."
        ]
    # One batch of many may well have none.
    if not (indexed or summary.shards_left) and plan.shards == plan.corpus:
        if any(reason in SELECTION_REASONS for each in done for reason in each.skipped):
            return ["The inputs hold no page that is selected. Loosen the selection."]
        return ["The inputs hold no page. `warcdex inspect` shows what they do hold."]
    return []
