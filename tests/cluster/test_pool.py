"""The pool with tasks of its own, which know no documents."""

import os
import signal
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import dask
import pytest
from distributed import LocalCluster

from indexer.cluster import pool as pool_module
from indexer.cluster.client import open_cluster
from indexer.cluster.options import ClusterOptions
from indexer.cluster.parcel import Parcel
from indexer.cluster.pool import open_pool
from indexer.cluster.progress import Progress
from indexer.cluster.sandbox.supervisor import Supervision
from indexer.cluster.stages import Stage
from indexer.common.errors import InputError


class Job:
    def with_slot(self, slot):
        return self


@contextmanager
def pool_on(options, on_progress=None):
    with (
        open_cluster(options, 2, Path()) as cluster,
        open_pool(cluster, Job(), Supervision(60), on_progress) as pool,
    ):
        yield pool


def do_pages(job, name, beacon):
    """Gives the times at which it began and ended."""
    began = time.monotonic()
    if name == "a2":
        raise InputError("a2 is unreadable.")
    for _ in range(3):
        time.sleep(0.02)
        beacon.page_done()
    return began, time.monotonic()


@pytest.mark.processes
def test_a_lane_keeps_its_order_past_an_error_and_progress_adds_up():
    names, seen = [f"{lane}{number}" for number in range(5) for lane in "a-"], []
    stage = Stage(
        "Counting",
        do_pages,
        size=len,
        reads_pages=True,
        lane=lambda name: "a" if name[0] == "a" else None,
    )
    with pool_on(ClusterOptions(workers=2), seen.append) as pool:
        results = list(pool.map(stage, names))
    assert sorted(name for name, _ in results) == sorted(names)
    lane = {name: result for name, result in results if name[0] == "a"}
    assert list(lane) == ["a0", "a1", "a2", "a3", "a4"]
    assert str(lane.pop("a2")) == "a2 is unreadable."
    moments = [moment for span in lane.values() for moment in span]
    assert moments == sorted(moments)
    assert seen[-1] == Progress("Counting", 20, 20, pages=27)


def kill_worker(job, kills, beacon):
    """As often as the folder has files."""
    for file in kills.iterdir():
        file.unlink()
        os.kill(os.getppid(), signal.SIGKILL)
        time.sleep(30)
    return "done"


@pytest.mark.slow
def test_a_task_that_dask_gives_up_is_submitted_again_but_not_for_ever(tmp_path, monkeypatch):
    def outcome(kills):
        for number in range(kills):
            (tmp_path / str(number)).touch()
        return dict(pool.map(Stage("Killing", kill_worker, lambda _: 1), [tmp_path]))[tmp_path]

    monkeypatch.setattr(pool_module, "_MAX_LOSSES", 1)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(n_workers=1, **local) as cluster,
        pool_on(ClusterOptions(scheduler=cluster.scheduler_address)) as pool,
    ):
        assert outcome(kills=1) == "done"
        assert '"Killing" was given up: its workers kept being lost' in str(outcome(kills=2))


def ending_of(job, parcel, beacon):
    return parcel.read()[-3:]


@pytest.mark.processes
def test_large_items_reach_the_tasks_and_leave_the_scheduler():
    parcels = [Parcel(partial(bytes, bytes(2**16) + b"%03d" % number)) for number in range(6)]
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        with pool_on(ClusterOptions(scheduler=cluster.scheduler_address)) as pool:
            found = [each for _, each in pool.map(Stage("Ending", ending_of, bool), parcels)]
        kept = cluster.scheduler.task_metadata[pool._run]
    assert sorted(found) == [b"%03d" % number for number in range(6)]
    assert list(kept.values()) == [b""] * 6
