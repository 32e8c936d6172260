"""Takes inputs through the line into sorted runs, and merges those once no shard is left."""

import logging
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from filelock import FileLock

from indexer.cluster.progress import OnProgress, Progress
from indexer.common.settings import Paths
from indexer.common.storage import OWN_FOLDER, user_path
from indexer.document.shard import Shard, file_in_name
from indexer.postings.building.sink import PostingsSink
from indexer.postings.storage.folder import manifest_if_made_of, publish_index, read_manifest
from indexer.postings.text.analysis import Analysis
from indexer.run.driver import run
from indexer.run.options import RunOptions
from indexer.run.outcome import stopping_into
from indexer.run.planning.plan import make_plan
from indexer.run.replacing.safeguards import trial_refused
from indexer.run.state.call_records import Call, read_calls, read_corpus
from indexer.run.state.counts import Summary
from indexer.run.state.folder import RunFolder
from indexer.run.state.history import History
from indexer.run.state.resume import Account
from indexer.run.targets import PostingsTarget
from indexer.sinks.sink import writing_to

logger = logging.getLogger(__name__)

_FIGURES = ("documents", "duplicates", "terms", "postings", "occurrences", "bytes")


@dataclass(kw_only=True)
class PostingsSummary(Summary):
    merged: bool = False
    """Whether the index of these inputs is ready. The figures below are of all of it."""
    documents: int = 0
    duplicates: int = 0
    terms: int = 0
    postings: int = 0
    occurrences: int = 0
    bytes: int = 0


def build_postings(
    inputs: Paths,
    to: str | PathLike[str],
    analysis: Analysis,
    options: RunOptions,
    on_progress: OnProgress | None = None,
) -> PostingsSummary:
    plan, sink = (
        make_plan(inputs, options),
        PostingsSink(user_path(to).absolute(), analysis),
    )
    if options.enrich:
        logger.warning("This index keeps no vectors, entities or extra. Drops still take effect.")
    earlier = read_manifest(sink.folder)
    target = PostingsTarget(str(sink.folder), sink.key)
    if earlier and options.limit is not None and not earlier["trial"]:
        raise trial_refused(target)
    if earlier and earlier["analysis"] != analysis.stored():
        logger.warning("The index has other stemming, stop words or text. It is built anew.")
    summary = run(plan, target, sink, options, on_progress)
    merged = merge_after(summary, sink, on_progress, trial=options.limit is not None)
    if plan.shards == plan.corpus and not (merged.shards_resumed or merged.shards_left):
        merged.replaced = merged.duplicates
    return merged


def merge_after(
    passed: Summary, sink: PostingsSink, on_progress: OnProgress | None, trial: bool = False
) -> PostingsSummary:
    """Of several batches, the one that finds all shards done merges."""

    def show(done: int, total: int) -> None:
        if on_progress:
            on_progress(Progress("Merging", done, total, None))

    summary = PostingsSummary(**vars(passed))
    if summary.shards_left and (summary.errors or not trial):
        return summary
    lock = FileLock(sink.folder / OWN_FOLDER / "merge.lock")
    with stopping_into(summary), writing_to(sink.folder), lock:
        # Read anew, for what other batches have done meanwhile.
        folder, destination = RunFolder(Path(summary.run_dir)), sink.prepare()
        calls = [call for call in read_calls(folder.path) if call.destination == destination]
        corpus = read_corpus(folder.path, calls[-1])
        left = _shards_left(folder, calls[-1], corpus)
        runs = sink.runs_of(shard.name for shard in corpus)
        if left and not trial:
            logger.info("Shards left in other batches: %s. The last batch merges.", f"{left:,}")
        elif runs:
            if not (manifest := manifest_if_made_of(sink.folder, runs)):
                _warn_of_earlier_inputs(folder, calls, corpus)
                manifest = publish_index(sink.folder, runs, sink.analysis, bool(left), show)
                sink.drop_other_analyses()
            vars(summary).update({name: manifest[name] for name in _FIGURES}, merged=True)
        elif not summary.errors:
            summary.errors.append("No batch holds a page. `warcdex inspect` shows what they hold.")
    return summary


def is_merged(history: History, sink: PostingsSink) -> bool:
    runs = sink.runs_of(shard.name for shard in read_corpus(history.folder.path, history.latest))
    return manifest_if_made_of(sink.folder, runs) is not None


def _shards_left(folder: RunFolder, call: Call, corpus: list[Shard]) -> int:
    account = Account(folder, call.destination, call.settings)
    return len(corpus) - len(account.counts_of_done(corpus))


def _warn_of_earlier_inputs(folder: RunFolder, calls: list[Call], corpus: list[Shard]) -> None:
    """`index` and `export` add to what is there, so users may expect that here too."""
    own = {file_in_name(shard.name) for shard in corpus}
    earlier = read_corpus(folder.path, calls[-2]) if len(calls) > 1 else []
    if gone := [shard.source_file for shard in earlier if file_in_name(shard.name) not in own]:
        logger.warning(
            "The index now holds these inputs alone, without earlier ones such as %s. "
            "To keep those, name them too: they are not read again.",
            gone[0],
        )
