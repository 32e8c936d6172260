"""Runs that are stopped or killed half-way, and finished by the same command."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest
from distributed import LocalCluster

from indexer.servers.elasticsearch.connection import Server, connect
from tests.archives import exported, summary_of, write_crawl
from tests.interrupting import ended, under_way

FILES, PAGES = 24, 250


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    return write_crawl(tmp_path_factory.mktemp("crawl"), FILES, PAGES)


def own_cluster():
    return LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )


def indexed(es_url, index_name):
    with connect(Server.at(es_url)) as client:
        hits = client.search(index=index_name, size=10_000, source=["warc_trec_id"])["hits"]["hits"]
    return [hit["_source"] for hit in hits]


def assert_whole(documents):
    names = sorted(each["warc_trec_id"] for each in documents)
    assert names == sorted(f"doc-{number}" for number in range(FILES * PAGES))


@pytest.mark.parametrize(
    "number", [signal.SIGINT, pytest.param(signal.SIGTERM, marks=pytest.mark.slow)]
)
def test_a_signal_stops_an_export_cleanly_and_says_how_to_go_on(warcdex, crawl, tmp_path, number):
    call = ["export", crawl, "--to", tmp_path, "--workers", 1, "--json"]
    with under_way(call, tmp_path / ".warcdex/run") as process:
        os.killpg(process.pid, number)
        result = ended(process)
    stopped = summary_of(result, status=1)
    assert result.stderr.endswith("Stopped on request. Run the same command again to go on.\n")
    assert 0 < stopped["shards_left"] < FILES
    assert len(exported(tmp_path)) % PAGES == 0
    assert (
        json.loads(warcdex("status", tmp_path, "--json").stdout)["batches"][0]["state"] == "stopped"
    )

    assert summary_of(warcdex(*call))["shards_resumed"] == FILES - stopped["shards_left"]
    assert_whole(exported(tmp_path))


@pytest.mark.slow
def test_status_shows_a_run_while_it_is_running(warcdex, crawl, tmp_path):
    with under_way(["export", crawl, "--to", tmp_path], tmp_path / ".warcdex/run") as process:
        workers = process.children(recursive=True)
        for worker in workers:
            worker.suspend()
        time.sleep(3)
        status = json.loads(warcdex("status", tmp_path, "--json").stdout)
        shown = warcdex("status", tmp_path).stdout
        for worker in workers:
            worker.resume()
        assert ended(process).returncode == 0
    assert status["batches"][0]["state"] == "running"
    assert status["pages_per_second"] > 0
    assert status["indexed"] == status["shards_done"] * PAGES
    assert "Reading pages" in shown


@pytest.mark.slow
def test_killed_worker_processes_cost_no_document(crawl, es_url, index_name, tmp_path):
    call = ["index", crawl, "--index", index_name, "--run-dir", tmp_path, "--json"]
    with under_way(call, tmp_path) as process:
        for each in process.children():
            each.kill()
        assert summary_of(ended(process))["failed"] == 0
    assert_whole(indexed(es_url, index_name))


@pytest.mark.slow
def test_a_killed_dask_worker_costs_no_document(crawl, es_url, index_name, tmp_path):
    call = ["index", crawl, "--index", index_name, "--run-dir", tmp_path, "--json"]
    with (
        own_cluster() as cluster,
        under_way([*call, "--scheduler", cluster.scheduler_address], tmp_path) as process,
    ):
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        assert summary_of(ended(process))["failed"] == 0
    assert_whole(indexed(es_url, index_name))


@pytest.mark.slow
def test_a_lost_scheduler_leaves_a_summary_and_a_run_that_resumes(warcdex, crawl, tmp_path):
    call = ["export", crawl, "--to", tmp_path, "--json"]
    cluster = own_cluster()
    remote = [*call, "--scheduler", cluster.scheduler_address]
    with cluster, under_way(remote, tmp_path / ".warcdex/run") as process:
        cluster.sync(cluster.scheduler.close)
        result = ended(process)
    assert "scheduler was lost" in summary_of(result, status=1)["errors"][0]
    summary_of(warcdex(*call))
    assert_whole(exported(tmp_path))


@pytest.mark.slow
def test_batches_that_start_at_once_share_the_run_folder_and_the_join(warcdex, crawl, tmp_path):
    (tmp_path / "spam").write_text("".join(f"{n % 100} doc-{n}\n" for n in range(FILES * PAGES)))
    call = ["export", crawl, "--to", tmp_path / "out", "--spamranks", tmp_path / "spam"]
    command = [sys.executable, "-m", "indexer", *map(str, call), "--workers", "1", "--batches", "3"]
    batches = [subprocess.Popen([*command, "--batch-num", number]) for number in "123"]
    assert [batch.wait() for batch in batches] == [0, 0, 0]
    documents = exported(tmp_path / "out")
    assert_whole(documents)
    assert all(each["spam_rank"] == int(each["warc_trec_id"][4:]) % 100 for each in documents)
    assert summary_of(warcdex(*call, "--json"))["shards_resumed"] == FILES
