"""A folder with an inverted index."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from indexer.sinks.destination import FolderDestination, SinkOptions

if TYPE_CHECKING:
    from indexer.extract.selection import Selection
    from indexer.passes.contract import FinalPass
    from indexer.postings.building.sink import PostingsSink
    from indexer.postings.text.analysis import Analysis


@dataclass(frozen=True, kw_only=True)
class PostingsDestination(FolderDestination):
    kind = "postings"

    analysis: "Analysis | str"
    """The stemmer and stop words, or the key under which the folder keeps them."""

    def __str__(self) -> str:
        return f"the inverted index in {self.folder}"

    def stored(self) -> dict[str, Any]:
        return super().stored() | {"analysis": self.open().key}

    def open(self, options: SinkOptions | None = None) -> "PostingsSink":
        from indexer.postings.building.sink import PostingsSink

        if isinstance(self.analysis, str):
            return PostingsSink.reopened(self.folder, self.analysis)
        return PostingsSink(self.folder, self.analysis)

    def final_pass(self, selection: "Selection", scratch: Path) -> "FinalPass":
        from indexer.postings.building.merge_pass import Merge

        return Merge(self.open())
