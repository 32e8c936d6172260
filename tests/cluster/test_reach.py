"""Workers that the scheduler has lost, or cannot connect to."""

import asyncio
from pathlib import Path
from types import SimpleNamespace

import pytest
from distributed import Client, LocalCluster

from indexer.cluster import reach
from indexer.cluster.client import open_cluster
from indexer.cluster.options import ClusterOptions
from indexer.cluster.pool import open_pool
from indexer.cluster.sandbox.supervisor import Supervision
from indexer.cluster.stages import Stage
from indexer.common.errors import ClusterError, InputError
from tests.cluster.test_pool import Job, pool_on

pytestmark = pytest.mark.processes


def echo(job, item, beacon):
    return item


ECHO = Stage("Echoing", echo, bool)


@pytest.fixture
def cluster(monkeypatch):
    """In this process, so that a test can reach into its one worker."""
    monkeypatch.setattr(reach, "_LOOK_SECONDS", 0.2)
    places = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **places) as cluster:
        cluster.scheduler.rpc.timeout = 1
        yield cluster


def options_for(cluster, **more):
    return ClusterOptions(scheduler=cluster.scheduler_address, **more)


def close_port(cluster):
    """The worker keeps its own connections to the scheduler."""

    async def close():
        worker.listener.stop()
        cluster.scheduler.rpc.remove(worker.address)

    worker = cluster.workers[0]
    cluster.sync(close)
    return worker.address


def test_a_worker_that_takes_no_connections_is_named_at_the_start(cluster):
    address = close_port(cluster)
    named = f"worker at {address}, but cannot connect"
    with pytest.raises(ClusterError, match=named), pool_on(options_for(cluster)):
        pass


def test_a_result_that_cannot_be_fetched_is_not_awaited_for_ever(cluster):
    with pool_on(options_for(cluster)) as pool:
        address = close_port(cluster)
        with pytest.raises(ClusterError, match=f"worker at {address}, but cannot connect"):
            list(pool.map(ECHO, ["one"]))


def test_the_run_gives_up_when_its_last_worker_is_lost_with_a_result(cluster):
    async def die(comm, **_):
        comm.abort()
        worker._ongoing_background_tasks.call_soon(worker.close)

    worker = cluster.workers[0]
    worker.handlers["get_data"] = die
    options = options_for(cluster, worker_timeout=1)
    with pool_on(options) as pool, pytest.raises(ClusterError, match="No worker has arrived"):
        list(pool.map(ECHO, ["one"]))


def fail(job, error, beacon):
    raise error


def test_an_error_names_its_machine_if_that_is_another(cluster, monkeypatch):
    def outcome(error):
        return dict(pool.map(Stage("Failing", fail, bool), [error]))[error]

    with pool_on(options_for(cluster)) as pool:
        assert str(outcome(InputError("No such file."))) == "No such file."
        monkeypatch.setattr(reach, "socket", SimpleNamespace(gethostname=lambda: "node7"))
        assert str(outcome(InputError("No such file."))) == "On node7: No such file."
        with pytest.raises(PermissionError, match="Permission denied, on node7: '/scratch'"):
            outcome(PermissionError(13, "Permission denied", "/scratch"))


def test_a_worker_that_the_scheduler_has_dropped_begins_no_task(cluster, monkeypatch):
    monkeypatch.setattr(reach, "supervise", lambda run, key, call: call)
    with Client(cluster, set_as_default=False) as client:
        assert client.submit(reach.supervise_if_listed, "run", "key", b"1").result()[1] == b"1"
        monkeypatch.setitem(cluster.scheduler.handlers, "ncores", lambda workers=None: {})
        assert client.submit(reach.supervise_if_listed, "run", "key", b"2").result()[1] == b""


def test_a_run_begins_once_a_dead_worker_has_been_dropped(cluster, monkeypatch):
    async def drop_first(**arguments):
        await cluster.scheduler.remove_worker(dead, stimulus_id="test")
        return await cluster.scheduler.broadcast(**arguments)

    dead = close_port(cluster)
    cluster.scale(2)
    cluster.wait_for_workers(2)
    monkeypatch.setitem(cluster.scheduler.handlers, "broadcast", drop_first)
    with pool_on(options_for(cluster)) as pool:
        assert list(pool.map(ECHO, ["one"])) == [("one", "one")]
    assert dead not in cluster.scheduler.workers


@pytest.mark.parametrize("is_early", [True, False])
def test_a_scheduler_that_is_lost_as_a_pool_opens_is_named(cluster, monkeypatch, is_early):
    async def give_up(comm, **_):
        await asyncio.to_thread(opened.client.sync, opened.client._close)
        comm.abort()

    with open_cluster(options_for(cluster), 1, Path()) as opened:
        # A client closes itself once it has tried in vain to connect again.
        monkeypatch.setitem(cluster.scheduler.handlers, "register_worker_plugin", give_up)
        if is_early:
            opened.client.sync(opened.client._close)
        pool = open_pool(opened, Job(), Supervision(60), None)
        with pytest.raises(ClusterError, match="scheduler was lost"), pool:
            pass
