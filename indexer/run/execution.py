"""Takes work through a cluster: the passes first, then the shards."""

from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from indexer.cluster.client import cores_a_task, open_cluster
from indexer.cluster.downloads import download_slots
from indexer.cluster.pool import open_pool
from indexer.cluster.progress import OnProgress
from indexer.cluster.sandbox.supervisor import Supervision
from indexer.cluster.stages import Pool, Stage
from indexer.common.errors import InputError
from indexer.common.storage import user_path
from indexer.document.counts import counts_of, pages_in
from indexer.document.shard import Shard
from indexer.document.tally import Tally
from indexer.extract.language.model import LanguageModel
from indexer.extract.pages import Extraction
from indexer.passes.contract import PassJob, ShardPass
from indexer.passes.join.signal_join import SignalJoin
from indexer.run.enrichment import make_pipeline, vectors_in
from indexer.run.options import RunOptions
from indexer.run.planning.plan import Plan, access_for
from indexer.run.planning.shared_ids import keep_tables_apart, scope_of
from indexer.run.shard_task import Job, Work, load_shard
from indexer.run.state.digests import ShardTally
from indexer.run.state.folder import RunFolder
from indexer.run.state.resume import Account
from indexer.sinks.sink import Sink
from indexer.sources.inputs import source_of
from indexer.sources.remote import DEFAULT_MAX_DOWNLOADS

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


def make_job(
    plan: Plan, options: RunOptions, folder: RunFolder, model: LanguageModel, sink: Sink
) -> Job:
    access, pipeline = access_for(options), make_pipeline(options)
    if sink.takes_vectors:
        sink.expect_vectors(pipeline.vectors or vectors_in(plan.shards, access))
    return Job(
        access=access,
        passes=shard_passes(plan, options, folder.path),
        selection=plan.selection,
        extraction=Extraction(
            options.uuid_prefix, model, options.text_format, keeps_html=pipeline.reads_html
        ),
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


@dataclass(frozen=True)
class Execution:
    job: Job
    options: RunOptions
    account: Account
    plan: Plan
    scope: str | None
    """What the shards are of, for the warning that a side file matches none. None for a few."""
    on_progress: OnProgress | None

    def load(
        self,
        work: list[Work],
        limit: int | None = None,
        before_writing: Callable[[list[Shard]], None] = lambda shards: None,
    ) -> Outcomes:
        if not work or limit == 0:
            return
        at_once = len({_LOADING.lane(each) or each.name for each in work})
        with self._pool(1 if limit else at_once) as pool:
            if limit is None:
                yield from self._load(pool, work, before_writing)
                return
            # A trial goes shard by shard, so that it gives the same documents each time.
            for each in work:
                for done, result in self._load(pool, [each._replace(limit=limit)], before_writing):
                    yield done, result
                    if isinstance(result, Tally):
                        limit -= pages_in(counts_of(result))
                if limit <= 0:
                    return

    def _load(
        self, pool: Pool, work: list[Work], before_writing: Callable[[list[Shard]], None]
    ) -> Outcomes:
        shards, run_dir = [each.shard for each in work], self.account.folder.path
        unreadable = prepare_passes(pool, self.job.passes, shards, self.scope)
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

    def _pool(self, tasks: int) -> AbstractContextManager[Pool]:
        tasks = max(tasks, len(self.plan.side_files))
        pipeline = replace(self.job.pipeline, threads=cores_a_task(self.options, tasks))
        job = replace(self.job, pipeline=pipeline)
        return start_pool(job, self.options, tasks, self.account.folder.path, self.on_progress)


@contextmanager
def start_pool(
    job: PassJob, options: RunOptions, tasks: int, run_dir: Path, on_progress: OnProgress | None
) -> Iterator[Pool]:
    """On the cluster that the options ask for."""
    with open_cluster(options, tasks, run_dir) as cluster:
        slot = download_slots(cluster.client, options.max_downloads or DEFAULT_MAX_DOWNLOADS)
        rules = Supervision(options.record_timeout, slot, options.enrich_timeout)
        with open_pool(cluster, job, rules, on_progress) as pool:
            yield pool
