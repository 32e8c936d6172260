"""The merge as a final pass. Its tables are the sorted runs that the sink writes."""

from dataclasses import dataclass
from typing import Any

from indexer.document.counts import Summary
from indexer.document.shard import Shard
from indexer.passes.contract import FinalPass, Reduction
from indexer.passes.tasks import OwnProcess
from indexer.postings.building.sink import PostingsSink
from indexer.postings.building.term_parts import PART_BYTES
from indexer.postings.storage.folder import manifest_if_made_of, publish_index
from indexer.sinks.sink import writing_to

DRIVER_BYTES = 16 * 2**20
"""Runs up to this size are merged sooner than workers could start."""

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
        sink = self.sink
        if not (runs := sink.runs_of(reduction.shards)):
            return {}
        size = sum(run.stat().st_size for run in runs)
        pool = OwnProcess() if size <= DRIVER_BYTES else reduction.pool(1 + size // PART_BYTES)
        with writing_to(sink.folder):
            manifest = publish_index(sink.folder, runs, sink.analysis, pool, reduction.is_trial)
            sink.drop_other_analyses()
        return _figures_in(manifest)


def _figures_in(manifest: dict[str, Any]) -> dict[str, Any]:
    return {"merged": True, **{name: manifest[name] for name in _FIGURES}}
