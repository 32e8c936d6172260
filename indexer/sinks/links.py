"""A folder of page ranks and anchor texts, which link analysis alone fills."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from indexer.common.settings import OnePath, setting
from indexer.common.storage import OWN_FOLDER, user_path
from indexer.sinks.destination import FolderDestination, SinkOptions

if TYPE_CHECKING:
    from indexer.extract.selection import Selection
    from indexer.passes.contract import FinalPass


@dataclass(frozen=True, kw_only=True)
class LinksDestination(FolderDestination):
    kind = "links"
    verb = retry_verb = "read as pages"

    level: Literal["page", "host"] = setting(
        "page", "", "Rank each page, or each host.", choices=("page", "host"), kept=True
    )

    def __str__(self) -> str:
        return f"the side files in {self.folder}"

    def run_dir(self, chosen: OnePath | None = None) -> Path:
        """A folder of its own, since an index or export may share the chosen one."""
        return user_path(chosen or self.folder / OWN_FOLDER).absolute() / "links"

    def seen_from(self, run_dir: Path) -> Self:
        # A run with `links` keeps them in their own run folder.
        is_own = (run_dir / OWN_FOLDER / "links.json").exists()
        return replace(self, to=run_dir) if is_own else super().seen_from(run_dir)

    def open(self, options: SinkOptions) -> None:
        from indexer.passes.links.output import Output

        Output(self.folder).check()

    def final_pass(self, selection: "Selection", scratch: Path) -> "FinalPass":
        from indexer.passes.links.analysis import LinkAnalysis
        from indexer.passes.links.output import Output

        return LinkAnalysis(Output(self.folder), self.level, selection, scratch)
