"""What `status` and `retry` need for the run of an inverted index, which `run` cannot import."""

from pathlib import Path

from indexer.cli.output.console import show_notice
from indexer.cluster.progress import OnProgress
from indexer.postings.building.driver import is_merged, merge_after
from indexer.postings.building.sink import PostingsSink
from indexer.run.state.counts import Summary
from indexer.run.state.history import History
from indexer.run.targets import PostingsTarget
from indexer.servers.elasticsearch.security import Security
from indexer.sinks.sink import Sink


def sink_of(history: History, security: Security) -> Sink:
    target = history.target
    if isinstance(target, PostingsTarget):
        return PostingsSink.reopened(Path(target.to), target.analysis)
    return target.sink(history.options, security)


def merged_if_postings(summary: Summary, sink: Sink, on_progress: OnProgress) -> Summary:
    return merge_after(summary, sink, on_progress) if isinstance(sink, PostingsSink) else summary


def tell_if_unmerged(history: History) -> None:
    if isinstance(target := history.target, PostingsTarget):
        sink = PostingsSink.reopened(Path(target.to), target.analysis)
        if not is_merged(history, sink):
            show_notice("The merge is not done. If no build is running, run its command again.")
