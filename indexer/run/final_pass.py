"""Takes a run through its destination's final pass, by the same ledger as any shard."""

import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from indexer.cluster.progress import OnProgress
from indexer.cluster.stages import Pool
from indexer.document.counts import Counts, Summary, counts_of
from indexer.document.shard import Shard, file_in_name
from indexer.extract.selection import parse_selection
from indexer.passes.contract import FinalPass, PassJob, Reduction
from indexer.run.execution import scratch_of, start_pool
from indexer.run.options import RunOptions
from indexer.run.outcome import counted, no_page, stopping_into, too_many_failed
from indexer.run.planning.plan import Plan, access_for
from indexer.run.state.call_records import read_calls, read_corpus, recording_call
from indexer.run.state.claims import claimed
from indexer.run.state.folder import RunFolder
from indexer.run.state.resume import Account
from indexer.sinks.destination import Destination

logger = logging.getLogger(__name__)

# One large file is one shard, and yet many tasks once it is mapped.
_BYTES_A_TASK = 64 * 2**20


def final_pass_of(destination: Destination, options: RunOptions, run_dir: Path) -> FinalPass | None:
    return destination.final_pass(parse_selection(options), scratch_of(options, run_dir))


def run_alone(
    plan: Plan,
    destination: Destination,
    folder: RunFolder,
    options: RunOptions,
    on_progress: OnProgress | None,
    again: Collection[Shard] = (),
) -> Summary:
    """For a destination that takes no documents. The shards in `again` are mapped anew."""
    final = final_pass_of(destination, options, folder.path)
    assert final, "a destination has a sink or a final pass"
    summary = final.summary(run_dir=str(folder.path), files_passed_over=len(plan.passed_over))
    with folder.in_use(), stopping_into(summary), _turn(destination, folder.path):
        account = Account(
            folder, destination.kind, folder.store_settings(plan.selection.settings())
        )
        if again:
            final.outdate()
        figures = final.figures(plan.shards)
        pending = _unmapped(final, account, plan.shards, set(again), is_reduced=bool(figures))
        summary.shards_resumed, summary.shards_left = len(plan.shards) - len(pending), len(pending)
        with (
            recording_call(account, destination, plan.corpus, options, on_progress) as note,
            _pool(final, plan.shards, options, folder.path, note) as pool,
        ):
            for shard, tally in counted(
                final.map_shards(pool(len(pending)), pending) if pending else (), summary
            ):
                folder.log_problems(shard, tally)
                account.record(shard, counts_of(tally))
                summary.shards_done += 1
                summary.shards_left -= 1
            done = account.counts_of_done(plan.shards)
            failed = too_many_failed(done, options.max_failed, folder.path)
            if summary.shards_left:
                summary.errors.append(f"The {final.step} needs all inputs, so it is not done.")
            elif figures or any(counts.indexed for counts in done):
                reduction = Reduction(plan.shards, pool)
                vars(summary).update(figures or _reduced(final, destination, account, reduction))
                summary.errors += failed
            else:
                summary.errors += failed or [no_page(done)]
    return summary


def _unmapped(
    final: FinalPass, account: Account, shards: list[Shard], again: set[Shard], is_reduced: bool
) -> list[Shard]:
    """Brings the ledger into line with the tables, which outlast it or may have been deleted."""
    pending, found = [], {}
    for shard in shards:
        counts = None if shard in again else final.counts_in_table(shard)
        if not (counts or is_reduced):
            pending.append(shard)
        elif not account.counts_if_done(shard):
            found[shard] = counts or Counts()
    account.folder.ledger.reopen(filter(None, map(account.entry, pending)))
    account.folder.ledger.append(account.new_entry(*each) for each in found.items())
    return pending


def run_after(
    loaded: Summary,
    destination: Destination,
    account: Account,
    options: RunOptions,
    on_progress: OnProgress | None,
) -> Summary:
    """For a destination whose sink writes the tables. The batch that finds all done reduces."""
    folder, is_trial = account.folder, options.limit is not None
    if not (final := final_pass_of(destination, options, folder.path)):
        return loaded
    summary = final.summary(**vars(loaded))
    if summary.shards_left and (summary.errors or not is_trial):
        return summary
    with stopping_into(summary), _turn(destination, folder.path):
        account.refresh()
        latest = [c for c in read_calls(folder.path) if c.destination == account.destination][-1]
        corpus = read_corpus(folder.path, latest)
        done = Account(folder, latest.destination, latest.settings).counts_of_done(corpus)
        if (left := len(corpus) - len(done)) and not is_trial:
            logger.info("Shards left in other batches: %s. The last does the %s.", left, final.step)
            return summary
        with _pool(final, corpus, options, folder.path, on_progress) as pool:
            reduction = Reduction(corpus, pool, bool(left))
            figures = final.figures(corpus) or _reduced(final, destination, account, reduction)
        vars(summary).update(figures)
        if not (figures or summary.errors):
            summary.errors.append("No batch holds a page. `warcdex inspect` shows what they hold.")
    return summary


def _reduced(
    final: FinalPass, destination: Destination, account: Account, reduction: Reduction
) -> dict[str, object]:
    """`warcdex index` and `warcdex export` add to what is there, so users may expect that here."""
    run_dir, own = account.folder.path, {file_in_name(shard.name) for shard in reduction.shards}
    calls = [call for call in read_calls(run_dir) if call.destination == account.destination]
    earlier = read_corpus(run_dir, calls[-2]) if len(calls) > 1 else []
    if gone := [shard.source_file for shard in earlier if file_in_name(shard.name) not in own]:
        logger.warning(
            "The %s takes these inputs alone, without earlier ones such as %s. "
            "To keep those in %s, name them too: they are not read again.",
            *(final.step, gone[0], destination),
        )
    return final.reduce(reduction)


def _turn(destination: Destination, run_dir: Path) -> AbstractContextManager[None]:
    return claimed(destination.claims_dir(run_dir), [destination.kind])


@contextmanager
def _pool(
    final: FinalPass,
    shards: list[Shard],
    options: RunOptions,
    run_dir: Path,
    on_progress: OnProgress | None,
) -> Iterator[Callable[[int], Pool]]:
    """A call that finds all done starts no cluster."""
    job = PassJob(access_for(options), (final,))
    least = max(len(shards), sum(shard.length for shard in shards) // _BYTES_A_TASK)
    running: Pool | None = None

    def pool(tasks: int) -> Pool:
        nonlocal running
        running = running or stack.enter_context(
            start_pool(job, options, max(tasks, least), run_dir, on_progress)
        )
        return running

    with ExitStack() as stack:
        yield pool
