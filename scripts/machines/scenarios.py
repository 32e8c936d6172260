"""Each strikes while every worker is in the middle of a shard, and shows that it had an effect."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import psutil

from .dask_cluster import SCHEDULER, count_workers, start_dask
from .gate import PAGES_A_FILE
from .hosts import REPOSITORY
from .runs import FILES, MODEL, PAGES, Run
from .search_nodes import SearchNodes
from .site import COMPUTE_NODES, SEARCH_NODES, WORKERS, Site
from .slurm_nodes import SlurmNodes
from .waiting import expect, until

SCENARIOS: dict[str, Callable[[Site], None]] = {}


def scenario(function: Callable[[Site], None]) -> Callable[[Site], None]:
    SCENARIOS[function.__name__.replace("_", "-")] = function
    return function


def _search_nodes(site: Site) -> SearchNodes:
    search = SearchNodes(site)
    search.start()
    return search


def _on_dask(site: Site, search: SearchNodes | None = None, *flags: object) -> Run:
    start_dask(site)
    return Run(site, search, "--scheduler", SCHEDULER, *flags)


def _expect_done_again(run: Run, file: int) -> None:
    expect(f"File {file} was read on a second host", len(run.readers_of(file)) > 1)


def _holder_of_primary(search: SearchNodes, run: Run) -> tuple[str, str]:
    """An index shard and its node: the cluster's manager, if that has one."""
    run.until("all copies are ready", lambda: search.health(run.name)["status"] == "green")
    run.until("the index has pages", lambda: search.writes(run.name))
    manager = search.ask("GET", "/_cat/cluster_manager?format=json")[0]["node"]
    primaries = [copy for copy in search.copies(run.name) if copy["prirep"] == "p"]
    chosen = max(primaries, key=lambda copy: copy["node"] == manager)
    return chosen["shard"], chosen["node"]


@scenario
def lost_hosts(site: Site) -> None:
    """A worker's host and the search host with a primary lose power. The index has a replica."""
    search = _search_nodes(site)
    run = _on_dask(site, search)
    search.want_replica(run.name)
    held = run.start(holding=WORKERS)
    shard, node = _holder_of_primary(search, run)
    term = search.primary_terms(run.name)[shard]
    site.kill("worker1", node)
    run.release(*WORKERS)
    summary = run.end()
    _expect_done_again(run, held["worker1"])
    expect("A replica has become the primary", search.primary_terms(run.name)[shard] > term)
    run.check(summary)


@scenario
def lost_primary(site: Site) -> None:
    """Without a replica, the run stops when a search host dies, and resumes once it is back."""
    search = _search_nodes(site)
    run = _on_dask(site, search)
    run.start(holding=WORKERS)
    site.kill(_holder_of_primary(search, run)[1])
    run.release(*WORKERS)
    stopped = run.end(status=1)
    expect("Pages that have failed", stopped["failed"], 0)
    expect(f"{stopped['errors']} names the cause", "primary shard" in stopped["errors"][0])
    search.start()
    run.start()
    run.check(run.end(), resumed=stopped["shards_done"])


@scenario
def short_cut(site: Site) -> None:
    """A worker is cut off, and is back before Dask gives it up. No shard is done twice."""
    run, worker = _on_dask(site, _search_nodes(site)), site.host("worker1")
    run.start(holding=WORKERS)
    site.network.cut(worker)
    before = worker.resent_segments()
    run.release("worker1")
    run.until("its packets are lost", lambda: worker.resent_segments() > before + 12)
    site.network.restore(worker)
    run.release(*WORKERS)
    run.check(run.end())
    expect("The readers of each file", {len(run.readers_of(n)) for n in range(FILES)}, {1})


@scenario
def long_cut(site: Site) -> None:
    """A worker is cut off until Dask gives it up. It still reaches the export, and then returns."""
    run, worker = _on_dask(site), site.host("worker1")
    run.start(holding=WORKERS)
    site.network.cut(worker)
    before = run.files_of("worker1")
    run.release("worker1")
    run.until("Dask has given it up", lambda: count_workers(site) == 2)
    expect("The files that it has begun while it was cut off", run.files_of("worker1"), before)
    site.network.restore(worker)
    run.until("it works again", lambda: run.files_of("worker1") > before)
    run.release(*WORKERS)
    run.check(run.end())


def _finished_without_worker1(site: Site, run: Run) -> tuple[object, psutil.Process]:
    """The summary, and a task that still waits: its Dask worker is suspended, and cannot end it."""
    worker = site.host("worker1")
    held = run.start(holding=WORKERS)
    (task,) = worker.processes("sandbox.child")
    psutil.Process(task.ppid()).suspend()
    site.network.cut(worker)
    run.release("worker2", "worker3")
    summary = run.end()
    _expect_done_again(run, held["worker1"])
    site.network.restore(worker)
    return summary, task


@scenario
def late_requests(site: Site) -> None:
    """A worker that was given up sends the rest of its shard after the run has ended."""
    search = _search_nodes(site)
    run = _on_dask(site, search)
    summary, _ = _finished_without_worker1(site, run)
    before = search.writes(run.name)
    run.release("worker1")
    until("its pages have arrived", lambda: search.writes(run.name) >= before + PAGES_A_FILE // 2)
    site.kill("worker1")
    run.check(summary)


@scenario
def late_file(site: Site) -> None:
    """A worker that was given up finishes its file of an export after the run has ended."""
    run = _on_dask(site)
    summary, task = _finished_without_worker1(site, run)

    def is_writing() -> bool:
        return any(
            ".draft" in os.path.realpath(fd) for fd in Path(f"/proc/{task.pid}/fd").iterdir()
        )

    expect("It has its file open", is_writing())
    run.release("worker1")
    until("it has closed its file", lambda: not is_writing())
    site.kill("worker1")
    run.check(summary)


@scenario
def bad_line(site: Site) -> None:
    """Workers and a search host get 100 ms of delay each way, and lose 3% of their packets."""
    search = _search_nodes(site)
    run = _on_dask(site, search)
    search.want_replica(run.name)
    run.start(holding=WORKERS)
    far = [site.host(name) for name in (*WORKERS, SEARCH_NODES[0])]
    before = [host.resent_segments() for host in far]
    with site.network.impaired(far, delay=0.1, loss=0.03) as traffic:
        run.release(*WORKERS)
        summary = run.end()
    expect(f"{traffic} has delay and loss", min(traffic.delayed, traffic.lost) > 0)
    expect("Segments were sent again", sum(host.resent_segments() for host in far) > sum(before))
    run.check(summary)


@scenario
def lost_scheduler(site: Site) -> None:
    """The scheduler's host loses power. The run stops, and resumes on a new scheduler."""
    run = _on_dask(site)
    run.start(holding=WORKERS)
    site.kill("scheduler")
    stopped = run.end(status=1)
    expect(f"{stopped['errors']} names the cause", "scheduler was lost" in stopped["errors"][0])
    start_dask(site)
    run.release(*WORKERS)
    run.start()
    run.check(run.end(), resumed=stopped["shards_done"])


@scenario
def dead_at_start(site: Site) -> None:
    """A worker's host and a search host die just before the run, and nobody knows it yet."""
    search = _search_nodes(site)
    run = _on_dask(site, search)
    site.kill("worker1", SEARCH_NODES[0])
    expect("The workers that Dask lists", count_workers(site), len(WORKERS))
    run.start()
    run.check(run.end())


@scenario
def passes(site: Site) -> None:
    """No fault: near-duplicates, links and the stand-alone index need no further paths."""
    run = _on_dask(site, None, "--near-duplicates")
    run.start()
    run.check(run.end())

    def counted(name: str, *command: object) -> int:
        places = ["--to", f"{run.export}-{name}", "--run-dir", f"{run.folder}-{name}"]
        places += ["--scratch-dir", f"{site.scratch / run.name}-{name}"]
        summary = run.ask(*command, site.inputs / "crawl", *places, "--scheduler", SCHEDULER)
        return int(summary["indexed"])

    expect("Pages with links", counted("links", "links"), PAGES)
    build = "postings", "build", "--language-model", MODEL
    expect("Pages in the stand-alone index", counted("postings", *build), PAGES)
    found = run.ask("postings", "search", f"{run.export}-postings", "mill")
    expect("Pages that it finds", found["total"], PAGES)


def _on_slurm(site: Site, slurm: SlurmNodes, search: SearchNodes | None, *flags: object) -> Run:
    run = Run(site, search, "--slurm-jobs=3", "--slurm-cores=1", *flags)
    run.environment |= slurm.environment
    return run


@scenario
def slurm_wall_time(site: Site) -> None:
    """Three jobs on three nodes reach their wall time of a minute, and are replaced."""
    slurm = SlurmNodes(site)
    run = _on_slurm(site, slurm, _search_nodes(site), "--slurm", "--slurm-walltime=1")
    run.start(holding=COMPUTE_NODES)
    jobs = slurm.states("RUNNING").keys()
    run.until("their time is up", lambda: slurm.states("TIMEOUT").keys() >= jobs)
    run.release(*COMPUTE_NODES)
    summary = run.end()
    expect("Pages of the ended jobs were sent again", summary["replaced"] > 0)
    run.check(summary)
    until("no job is left", slurm.is_empty)


@scenario
def slurm_lost_node(site: Site) -> None:
    """A compute node loses power. Its job is replaced when the node is back."""
    slurm = SlurmNodes(site)
    run = _on_slurm(site, slurm, None, "--slurm")
    run.start(holding=COMPUTE_NODES)
    job, before = slurm.job_on("node1"), run.files_of("node1")
    site.kill("node1")
    run.until("Slurm has given it up", lambda: job in slurm.states("NODE_FAIL"))
    run.release("node1")
    slurm.start_nodes()
    run.until("it works again", lambda: run.files_of("node1") > before)
    run.release(*COMPUTE_NODES)
    run.check(run.end())
    until("no job is left", slurm.is_empty)


@scenario
def slurm_array(site: Site) -> None:
    """A node loses power under a batch of scripts/slurm_index.py, which goes on elsewhere."""
    slurm = SlurmNodes(site)
    # Each job is a command of its own, and so must see a model that is named.
    run = _on_slurm(site, slurm, _search_nodes(site), "--batches=3", "--language-model=py3langid")
    run.hold(*COMPUTE_NODES)
    earlier, script = slurm.states(), REPOSITORY / "scripts/slurm_index.py"
    site.host("head").run(sys.executable, script, *run.arguments, env=run.environment)
    until("the batches run", lambda: len(slurm.states("RUNNING")) == 3 or slurm.is_empty())
    expect("The jobs that run", len(slurm.states("RUNNING")), 3)
    held = {node: run.held(node) for node in COMPUTE_NODES}
    site.kill("node1")
    run.release(*COMPUTE_NODES)
    until("no job is left", slurm.is_empty)
    states = [state for job, state in slurm.states().items() if job not in earlier]
    expect("The jobs' states", states, ["COMPLETED"] * 5)
    _expect_done_again(run, held["node1"])
    run.check()
