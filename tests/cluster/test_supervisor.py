import json

import pytest
from distributed import LocalCluster

from indexer import RunOptions
from tests.archives import exported, summary_of, write_crawl
from tests.run.faults import export_with_faults

pytestmark = pytest.mark.slow


def numbers(out):
    return sorted(int(each["warc_trec_id"][4:]) for each in exported(out))


def failures(out):
    logs = (out / ".warcdex/run/failures").glob("*.jsonl")
    return {f["id"]: f for log in logs for f in map(json.loads, log.read_text().splitlines())}


def test_a_record_that_crashes_or_hangs_costs_itself_alone_and_can_be_retried(
    crawl, out, scheduler, warcdex
):
    faults = {"doc-1": "segfault", "doc-3": "hang with the GIL", "doc-7": "reader"}
    faults |= {"doc-8": "exception", "doc-12": "slow sink"}
    options = RunOptions(scheduler=scheduler, record_timeout=1)
    summary = export_with_faults(crawl, out, faults, options)

    assert (summary.records, summary.indexed, summary.failed, summary.shards_left) == (15, 11, 4, 0)
    assert numbers(out) == sorted(set(range(15)) - {1, 3, 7, 8})
    logged = failures(out)
    assert "Segmentation fault" in logged["doc-1"]["reason"]
    assert "`record_timeout`" in logged["doc-3"]["reason"]
    assert "a bug in the reader" in logged["doc-7"]["reason"]
    assert "ZeroDivisionError" in logged["doc-8"]["reason"]
    assert logged["doc-7"]["file"] == str(crawl / "part-01.warc.gz")
    assert export_with_faults(crawl, out, {}, options).errors == summary.errors != []
    assert f"offset {logged['doc-1']['offset']}, doc-1" in warcdex("status", out).stdout

    retried = summary_of(warcdex("retry", out, "--scheduler", scheduler, "--json"))
    assert (retried["records"], retried["indexed"]) == (4, 4)
    assert (numbers(out), failures(out)) == (list(range(15)), {})
    status = json.loads(warcdex("status", out, "--json").stdout)
    assert (status["records"], status["indexed"], status["failed"]) == (15, 15, 0)

    again = export_with_faults(crawl, out, {}, RunOptions(scheduler=scheduler, redo=True))
    assert (again.errors, numbers(out)) == ([], list(range(15)))


@pytest.mark.parametrize("fault", ["killed once", "worker killed"])
def test_a_process_that_is_lost_for_another_reason_blames_no_record(crawl, out, scheduler, fault):
    summary = export_with_faults(crawl, out, {"doc-7": fault}, RunOptions(scheduler=scheduler))
    assert (out / "doc-7").exists()
    assert (summary.errors, summary.failed, numbers(out)) == ([], 0, list(range(15)))


def test_memory_is_bounded_against_leaks_and_against_one_greedy_record(tmp_path, out):
    crawl = write_crawl(tmp_path / "crawl", files=12, pages=1)
    faults = {f"doc-{number}": "leak" for number in range(11)} | {"doc-11": "memory"}
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=1, memory_limit="500MB", **local) as cluster:
        options = RunOptions(scheduler=cluster.scheduler_address)
        export_with_faults(crawl, out, faults, options)
    assert numbers(out) == list(range(11))
    assert 1 < len({each["meta_keywords"][0] for each in exported(out)}) < 11
    assert "MB of memory" in failures(out)["doc-11"]["reason"]


def test_workers_that_never_arrive_end_the_run_with_a_message(crawl, out):
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        options = RunOptions(scheduler=cluster.scheduler_address, worker_timeout=1)
        summary = export_with_faults(crawl, out, {}, options)
    (error,) = summary.errors
    assert "No worker has arrived" in error
    assert "logs" in error
    assert summary.shards_left == 3
