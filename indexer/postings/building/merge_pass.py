"""The merge as a final pass. Its tables are the sorted runs that the sink writes."""

from dataclasses import dataclass
from typing import Any

from indexer.cluster.progress import Progress
from indexer.document.counts import Summary
from indexer.document.shard import Shard
from indexer.passes.contract import FinalPass, Reduction
from indexer.postings.building.sink import PostingsSink
from indexer.postings.storage.folder import manifest_if_made_of, publish_index
from indexer.sinks.sink import writing_to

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


@dataclass(frozen=True)
class Merge(FinalPass):
    step = "merge"
    summary = PostingsSummary

    sink: PostingsSink

    def figures(self, shards: list[Shard]) -> dict[str, Any] | None:
        manifest = manifest_if_made_of(self.sink.folder, self.sink.runs_of(shards))
        return manifest and _figures_in(manifest)

    def reduce(self, reduction: Reduction) -> dict[str, Any]:
        def show(done: int, total: int) -> None:
            if reduction.on_progress:
                reduction.on_progress(Progress("Merging", done, total, None))

        sink = self.sink
        if not (runs := sink.runs_of(reduction.shards)):
            return {}
        with writing_to(sink.folder):
            manifest = publish_index(sink.folder, runs, sink.analysis, reduction.is_trial, show)
            sink.drop_other_analyses()
        return _figures_in(manifest)


def _figures_in(manifest: dict[str, Any]) -> dict[str, Any]:
    return {"merged": True, **{name: manifest[name] for name in _FIGURES}}
