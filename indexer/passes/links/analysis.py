"""Link analysis as a pass: a link file for each shard, and from those the side files."""

import json
import logging
import secrets
import shutil
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from indexer.cluster.sandbox.beacon import Beacon
from indexer.common.settings import as_stored
from indexer.common.storage import fingerprint, publishing
from indexer.document.counts import Counts, Summary, counts_of
from indexer.document.shard import Shard
from indexer.document.tally import Tally
from indexer.extract.selection import Selection
from indexer.passes.contract import FinalPass, Reduction
from indexer.passes.links.collecting import collect_links
from indexer.passes.links.graph import Figures, analyse
from indexer.passes.links.link_files import FORMAT_VERSION, LinkFile, addresses_path
from indexer.passes.links.nodes import Level
from indexer.passes.links.output import Output
from indexer.sources.source import Archive

logger = logging.getLogger(__name__)


@dataclass(kw_only=True)
class LinkSummary(Figures, Summary):
    """`indexed` counts the pages that this call has read. The figures are of the whole graph."""

    def graph_line(self, level: str) -> str:
        return (
            f"Ranked {level}s: {self.nodes:,}. Links: {self.links:,}. "
            f"Redirects: {self.redirects:,}. "
            f"Pages with anchor texts: {self.pages_with_anchors:,}."
        )


@dataclass(frozen=True)
class LinkAnalysis(FinalPass):
    title = "Reading links"
    counts_pages = True
    step = "ranking"
    summary = LinkSummary

    output: Output
    level: Level
    selection: Selection
    scratch: Path

    def has_table(self, shard: Shard) -> bool:
        return self._receipt(shard) is not None

    def counts_in_table(self, shard: Shard) -> Counts | None:
        return Counts(**receipt["counts"]) if (receipt := self._receipt(shard)) else None

    def map(self, archive: Archive, shard: Shard, tally: Tally, beacon: Beacon) -> None:
        path, *sizes = collect_links(archive, self._path(shard), self.selection, tally, beacon)
        receipt = {"sizes": sizes, "counts": vars(counts_of(tally)), "bytes": _stored_bytes(path)}
        with publishing(path.with_suffix(".json")) as file:
            file.write(json.dumps(receipt).encode())

    def outdate(self) -> None:
        self.output.store()

    def figures(self, shards: list[Shard]) -> dict[str, Any] | None:
        return self.output.figures_of(self._key(shards))

    def reduce(self, reduction: Reduction) -> dict[str, Any]:
        files = [self._link_file(shard) for shard in reduction.shards]
        work = self._root / "work" / fingerprint(str(self.output.path))
        shutil.rmtree(work, ignore_errors=True)
        try:
            with self.output.draft() as draft:
                own = work / secrets.token_hex(4)
                figures = analyse(reduction.pool(len(files)), files, self.level, own, draft)
                self.output.publish(draft, self._key(reduction.shards), vars(figures))
        finally:
            shutil.rmtree(work, ignore_errors=True)
        if not figures.links:
            logger.warning(
                "No link joins two %ss of the inputs, so every rank is 1.%s",
                self.level,
                "" if figures.pages_with_anchors else " For WET files, give the WAT files instead.",
            )
        return vars(figures)

    def _receipt(self, shard: Shard) -> Any:
        """It is written last, and says how large the link file must be."""
        path = self._path(shard)
        try:
            receipt = json.loads(path.with_suffix(".json").read_bytes())
            return receipt if receipt["bytes"] == _stored_bytes(path) else None
        except (FileNotFoundError, ValueError):
            return None

    def _link_file(self, shard: Shard) -> LinkFile:
        if not (receipt := self._receipt(shard)):
            raise FileNotFoundError(0, "the driver cannot see this file", str(self._path(shard)))
        return LinkFile(self._path(shard), *receipt["sizes"])

    def _path(self, shard: Shard) -> Path:
        return self._root / "shards" / self._selection_key / f"{shard.key}.links"

    def _key(self, shards: list[Shard]) -> str:
        keys = [shard.key for shard in shards]
        return fingerprint(FORMAT_VERSION, self._selection_key, self.level, keys)

    @property
    def _root(self) -> Path:
        return self.scratch / f"links-{FORMAT_VERSION}"

    @cached_property
    def _selection_key(self) -> str:
        return fingerprint(
            as_stored(replace(self.selection, languages=(), revisits=True).settings())
        )


def _stored_bytes(path: Path) -> int:
    return path.stat().st_size + addresses_path(path).stat().st_size
