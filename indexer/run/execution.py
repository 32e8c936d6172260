"""Takes work through a cluster: the passes first, then the shards."""

import logging
from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from uuid import uuid4

from indexer.cluster.client import cores_a_task, open_cluster
from indexer.cluster.downloads import download_slots
from indexer.cluster.pool import open_pool
from indexer.cluster.progress import OnProgress
from indexer.cluster.sandbox.supervisor import Supervision
from indexer.cluster.stages import Pool, Stage
from indexer.common.errors import IncompleteIndexError, InputError, SetupError, SinkError
from indexer.common.log import log_detail
from indexer.common.storage import user_path
from indexer.document.counts import counts_of, pages_in
from indexer.document.shard import Shard
from indexer.document.tally import Tally
from indexer.extract.language.model import LanguageModel
from indexer.extract.pages import Extraction
from indexer.passes.captures.capture_list import CaptureList, Figures
from indexer.passes.captures.frames import only
from indexer.passes.captures.rows import Kind
from indexer.passes.contract import PassJob, ShardPass
from indexer.passes.corpus import CorpusPass
from indexer.passes.duplicates import near_duplicates
from indexer.passes.join.signal_join import SignalJoin
from indexer.run.comparing.comparison import Comparison, Results, discard_spool
from indexer.run.comparing.first_reading import ReadingJob
from indexer.run.comparing.reconciling import compare_all, compare_trial
from indexer.run.enrichment import make_pipeline, vectors_in
from indexer.run.options import RunOptions
from indexer.run.planning.plan import Plan, access_for
from indexer.run.planning.shared_ids import keep_tables_apart, scope_of
from indexer.run.planning.surveys import SurveyingPool
from indexer.run.shard_task import Job, Work, load_shard
from indexer.run.state.digests import ShardTally
from indexer.run.state.folder import RunFolder
from indexer.run.state.resume import Account
from indexer.signals.portions import most_portions
from indexer.sinks.destination import Destination
from indexer.sinks.sink import Sink
from indexer.sinks.upkeep import Upkeep
from indexer.sources.inputs import source_of
from indexer.sources.remote import DEFAULT_MAX_DOWNLOADS

logger = logging.getLogger(__name__)

Outcomes = Generator[tuple[Work, ShardTally | InputError], None, None]

_LOADING = Stage[Work, ShardTally](
    "Reading pages",
    load_shard,
    size=lambda work: work.shard.length,
    subject=lambda work: work.shard.source_file,
    reads_pages=True,
    lane=lambda work: source_of(work.shard.path).lane(work.shard),
)


def scratch_of(options: RunOptions, run_dir: Path) -> Path:
    return user_path(options.scratch_dir or run_dir / "scratch").absolute()


def shard_passes(plan: Plan, options: RunOptions, run_dir: Path) -> tuple[ShardPass, ...]:
    """The table of the passes that give shards results, in the order in which those are applied."""
    scratch = scratch_of(options, run_dir)
    return (
        SignalJoin(scratch, plan.side_files, options.uuid_prefix),
    )  # fmt: skip


def corpus_pass_of(options: RunOptions, run_dir: Path) -> CorpusPass | None:
    if not options.groups_duplicates:
        return None
    folder = scratch_of(options, run_dir) / near_duplicates.FOLDER
    return near_duplicates.NearDuplicates(folder, options.drop_near_duplicates)


def reading_job(plan: Plan, options: RunOptions, run_dir: Path, model: LanguageModel) -> ReadingJob:
    return ReadingJob(
        access=access_for(options),
        passes=shard_passes(plan, options, run_dir),
        selection=plan.selection,
        extraction=Extraction(options.uuid_prefix, model, options.text_format, options.collection),
        corpus_pass=corpus_pass_of(options, run_dir),
    )


def make_job(
    plan: Plan, options: RunOptions, folder: RunFolder, model: LanguageModel, sink: Sink
) -> Job:
    reading, pipeline = reading_job(plan, options, folder.path, model), make_pipeline(options)
    if sink.takes_vectors:
        sink.expect_vectors(pipeline.vectors or vectors_in(plan.shards, reading.access))
    extraction = replace(reading.extraction, keeps_html=pipeline.reads_html)
    return Job(
        **vars(replace(reading, extraction=extraction)),
        sink=sink,
        pipeline=pipeline,
    )


def prepare_passes(
    pool: Pool, passes: tuple[ShardPass, ...], shards: list[Shard], scope: str | None
) -> dict[Shard, InputError]:
    unreadable: dict[Shard, InputError] = {}
    for each in passes:
        unreadable |= each.prepare(pool, [s for s in shards if s not in unreadable], scope)
    return unreadable


@dataclass
class Execution:
    """Its cluster starts when it is first needed. Close it afterwards."""

    job: Job
    destination: Destination
    options: RunOptions
    account: Account
    plan: Plan
    on_progress: OnProgress | None
    _running: Pool | None = None
    _open: ExitStack = field(default_factory=ExitStack)
    _results: Results = field(default_factory=dict)
    _uncompared: dict[Shard, InputError] = field(default_factory=dict)

    def close(self) -> None:
        self._open.close()
        # A shard may have been read for the comparison, and yet needed no loading.
        spooled = {p.name for p in self.job.spools.glob("*")} if self.job.corpus_pass else set()
        for shard in self.plan.shards:
            if shard.name in spooled and self.account.counts_if_done(shard):
                discard_spool(self.job, shard)

    def compare(self, plan: Plan, again: Collection[Shard]) -> None:
        """Before the work is chosen, since it reopens shards. Those in `again` are read anew."""
        if not self.job.corpus_pass:
            return
        limit = self.options.limit
        comparison = Comparison(self.job, lambda: self.pool(1 if limit else len(plan.corpus)))
        if limit:
            self._results = compare_trial(comparison, self.account, plan, limit)
        else:
            self._results = compare_all(comparison, self.account, plan, self.job.sink, set(again))
        self._uncompared = comparison.unreadable

    def load(
        self,
        work: list[Work],
        scope: str | None = None,
        limit: int | None = None,
        before_writing: Callable[[list[Shard]], None] = lambda shards: None,
    ) -> Outcomes:
        """`scope` says what the shards are of, for the warning that a side file matches none."""
        if self.job.corpus_pass:
            yield from ((e, self._uncompared[e.shard]) for e in work if e.shard in self._uncompared)
            compared = (each for each in work if each.shard.key in self._results)
            work = [each._replace(results=self._results[each.shard.key]) for each in compared]
        if not work or limit == 0:
            return
        pool = self.pool(1 if limit else len({_LOADING.lane(each) or each.name for each in work}))
        if limit is None:
            yield from self._load(pool, work, scope, before_writing)
            return
        # A trial goes shard by shard, so that it gives the same documents each time.
        for each in work:
            trial = [each._replace(limit=limit)]
            for done, result in self._load(pool, trial, scope, before_writing):
                yield done, result
                if isinstance(result, Tally):
                    limit -= pages_in(counts_of(result))
            if limit <= 0:
                return

    def record(self, work: Work, tally: ShardTally) -> bool:
        """Enters a shard that was loaded from its start. Returns whether it is done."""
        shard, folder = work.shard, self.account.folder
        counts = None if tally.cut_short else counts_of(tally)
        folder.log_problems(shard, tally)
        log_detail(f"{shard.source_file}, shard {shard.name}: {counts_of(tally)}")
        listed = None
        if counts:
            folder.store_ids(shard.name, bytes(tally.ids))
            listed = self._store_list(shard, tally.captures)
        content = tally.content(shard) if work.digests else None
        is_trial = work.limit is not None
        has_new_flags = bool(work.replaces and work.replaces.flags_have_changed)
        self.account.record(shard, counts, content, is_trial, work.results, listed, has_new_flags)
        if counts and self.job.corpus_pass:
            discard_spool(self.job, shard)
        return bool(counts)

    @cached_property
    def upkeep(self) -> Upkeep | None:
        """The sink's, unless the account may write and yet not read."""
        try:
            if upkeep := self.job.sink.upkeep:
                upkeep.absent([str(uuid4())])
        except IncompleteIndexError:
            raise
        except (SetupError, SinkError) as error:
            logger.warning("The index cannot be asked, so nothing in it is changed. %s", error)
            return None
        return upkeep

    def results_of(self, shard: Shard) -> str:
        return self._results.get(shard.key, "")

    def _store_list(self, shard: Shard, captures: CaptureList) -> Figures:
        """Without what this destination has no use for."""
        kinds, figures = set(Kind), captures.figures
        if not self.destination.keeps_newest_only:
            kinds.remove(Kind.ENDINGS)
        if not self.job.sink.upkeep:
            kinds.remove(Kind.WIKI_PAGES)
        if not only(captures.data, kinds & {Kind.ENDINGS, Kind.WIKI_PAGES}):
            figures.last_ending = 0
        self.account.lists.store(shard.name, only(captures.data, kinds), self.account.entry(shard))
        return figures

    def _load(
        self,
        pool: Pool,
        work: list[Work],
        scope: str | None,
        before_writing: Callable[[list[Shard]], None],
    ) -> Outcomes:
        shards, run_dir = [each.shard for each in work], self.account.folder.path
        unreadable = prepare_passes(pool, self.job.passes, shards, scope)
        # A retry adds to documents whose UUIDs are settled.
        unsettled = [e.shard for e in work if e.only is None and e.shard not in unreadable]
        unreadable |= keep_tables_apart(
            pool, scratch_of(self.options, run_dir), self.account, self.plan.corpus, unsettled
        )
        before_writing(shards)
        yield from ((each, unreadable[each.shard]) for each in work if each.shard in unreadable)
        readable = (each for each in work if each.shard not in unreadable)
        yield from pool.map(
            _LOADING, [e._replace(scope=scope_of(e.shard, run_dir)) for e in readable]
        )

    def pool(self, tasks: int) -> Pool:
        if not self._running:
            pipeline = replace(self.job.pipeline, threads=cores_a_task(self.options, tasks))
            job = replace(self.job, pipeline=pipeline)
            tasks = max(tasks, most_portions(self.plan.side_files))
            self._running = self._open.enter_context(
                start_pool(job, self.options, tasks, self.account.folder.path, self.on_progress)
            )
        return self._running


@contextmanager
def start_pool(
    job: PassJob, options: RunOptions, tasks: int, run_dir: Path, on_progress: OnProgress | None
) -> Iterator[Pool]:
    """On the cluster that the options ask for."""
    with open_cluster(options, tasks, run_dir) as cluster:
        slot = download_slots(cluster.client, options.max_downloads or DEFAULT_MAX_DOWNLOADS)
        rules = Supervision(options.record_timeout, slot, options.enrich_timeout)
        with open_pool(cluster, job, rules, on_progress) as pool:
            yield SurveyingPool(pool, run_dir)
