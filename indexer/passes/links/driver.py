"""Takes archives through the cluster to side files, and keeps the account."""

import logging
import secrets
import shutil
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import get_args

from indexer.cluster.pool import Pool, Stage
from indexer.cluster.progress import OnProgress
from indexer.common.errors import SetupError
from indexer.common.settings import Paths
from indexer.common.storage import OWN_FOLDER, fingerprint, user_path
from indexer.document.shard import Shard
from indexer.passes.links import NOT_IN_BATCHES
from indexer.passes.links.collecting import Collection, LinkJob, LinkTally, collect_links
from indexer.passes.links.graph import Figures, analyse
from indexer.passes.links.link_files import FORMAT_VERSION
from indexer.passes.links.nodes import Level
from indexer.passes.links.output import Output
from indexer.passes.links.store import Collected, Store
from indexer.run.driver import no_page
from indexer.run.execution import start_pool
from indexer.run.options import RunOptions
from indexer.run.outcome import counted, stopping_into
from indexer.run.planning.plan import Plan, make_plan
from indexer.run.reading.documents import access_for
from indexer.run.state.counts import Counts, Summary, add_counts, counts_of, pages_in
from indexer.run.state.folder import RunFolder, as_stored

logger = logging.getLogger(__name__)

_DEFAULTS = RunOptions()
# One large file is one shard, and yet many tasks once its links are read.
_BYTES_A_TASK = 64 * 2**20
_COLLECTING = Stage[Collection, LinkTally](
    "Reading links",
    collect_links,
    size=lambda work: work.shard.length,
    subject=lambda work: work.shard.source_file,
    reads_pages=True,
)


@dataclass(kw_only=True)
class LinkSummary(Figures, Summary):
    """`indexed` counts the pages that this call has read. The figures are of the whole graph."""


def link_archives(
    inputs: Paths,
    to: str | PathLike[str],
    *,
    level: Level = "page",
    options: RunOptions = _DEFAULTS,
    on_progress: OnProgress | None = None,
) -> LinkSummary:
    """Write the page ranks and anchor texts of archives to `to`/pageranks and `to`/anchors."""
    if options.batch_num is not None:
        raise SetupError(NOT_IN_BATCHES)
    if level not in get_args(Level):
        raise SetupError(f"`level` is page or host, not {level!r}.")
    plan, output = make_plan(inputs, options), Output(_absolute(to))
    summary = LinkSummary(files_passed_over=len(plan.passed_over))
    output.refuse_foreign_files()
    # A folder of its own, since an index or export may share the given one.
    folder = RunFolder(_absolute(options.run_dir or output.path / OWN_FOLDER) / "links")
    summary.run_dir = str(folder.path)
    with folder.in_use(), stopping_into(summary), output.claimed():
        _Run(plan, level, options, folder, output, summary).complete(on_progress)
    return summary


def _absolute(path: str | PathLike[str]) -> Path:
    return user_path(path).absolute()


@dataclass
class _Run:
    plan: Plan
    level: Level
    options: RunOptions
    folder: RunFolder
    output: Output
    summary: LinkSummary

    def __post_init__(self) -> None:
        scratch = _absolute(self.options.scratch_dir or self.folder.path / "scratch")
        root = scratch / f"links-{FORMAT_VERSION}"
        selection = fingerprint(as_stored(self.plan.selection.settings() | {"languages": ()}))
        self._store = Store(root / "shards" / selection)
        self._work = root / "work" / fingerprint(str(self.output.path))
        shards = [shard.key for shard in self.plan.shards]
        self._key = fingerprint(FORMAT_VERSION, selection, self.level, shards)

    def complete(self, on_progress: OnProgress | None) -> None:
        if not self.options.redo and (earlier := self.output.result_of(self._key)):
            self.summary.shards_resumed = len(self.plan.shards)
            self._conclude(Figures(**earlier["figures"]), Counts(**earlier["counts"]))
            return
        shards, draft = self.plan.shards, self.output.new_draft()
        found = {} if self.options.redo else {shard: self._store.find(shard) for shard in shards}
        done = {shard: collected for shard, collected in found.items() if collected}
        self.summary.shards_resumed, self.summary.shards_left = len(done), len(shards) - len(done)
        job = LinkJob(access_for(self.options), self.plan.selection)
        tasks = max(len(shards), sum(shard.length for shard in shards) // _BYTES_A_TASK)
        try:
            with start_pool(job, self.options, tasks, self.folder.path, on_progress) as pool:
                self._collect(pool, done)
                if self.summary.shards_left:
                    self.summary.errors.append("Nothing was ranked, since that needs all inputs.")
                else:
                    self._rank(pool, [done[shard] for shard in shards], draft)
        finally:
            shutil.rmtree(self._work, ignore_errors=True)

    def _collect(self, pool: Pool, done: dict[Shard, Collected]) -> None:
        work = [Collection(s, self._store.path(s)) for s in self.plan.shards if s not in done]
        for (shard, _), tally in counted(pool.map(_COLLECTING, work), self.summary):
            assert isinstance(tally, LinkTally) and tally.file
            self.folder.log_failures(shard, tally)
            self.folder.log_damage(shard, tally)
            done[shard] = Collected(tally.file, counts_of(tally))
            self._store.mark_done(shard, done[shard])
            self.summary.shards_done += 1
            self.summary.shards_left -= 1

    def _rank(self, pool: Pool, collected: list[Collected], draft: Path) -> None:
        total = Counts()
        for each in collected:
            add_counts(total, each.counts)
        if not total.indexed:
            self.summary.errors += self._too_many_failed(total) or [no_page([total])]
            return
        shutil.rmtree(self._work, ignore_errors=True)
        files, work = [each.file for each in collected], self._work / secrets.token_hex(4)
        figures = analyse(pool, files, self.level, work, draft)
        self.output.publish(draft, self._key, {"figures": vars(figures), "counts": vars(total)})
        self._conclude(figures, total)

    def _conclude(self, figures: Figures, total: Counts) -> None:
        for field in fields(Figures):
            setattr(self.summary, field.name, getattr(figures, field.name))
        self.summary.errors += self._too_many_failed(total)
        if not figures.links:
            logger.warning(
                "No link joins two %ss of the inputs, so every rank is 1.%s",
                self.level,
                "" if figures.pages_with_anchors else " For WET files, give the WAT files instead.",
            )

    def _too_many_failed(self, total: Counts) -> list[str]:
        if total.failed * 100 <= self.options.max_failed * pages_in(total):
            return []
        return [
            f"{total.failed:,} of {pages_in(total):,} pages failed, more than the "
            f"{self.options.max_failed:g}% that `max_failed` allows. The reasons are in "
            f"{self.folder.path}/failures, and `redo` reads the inputs again."
        ]
