"""The command against servers that are secured, pressed or killed."""

import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import pytest

from indexer.document.document import webis_uuid
from tests.archives import gzipped, only_error, page, summary_of, write_crawl
from tests.elastic import ADMIN, PASSWORD
from tests.pages import client_for
from tests.server_fixtures import elastic  # noqa: F401

pytestmark = pytest.mark.slow


@contextmanager
def running(*arguments):
    command = [sys.executable, "-m", "indexer", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()


def result_of(process):
    output = process.communicate(timeout=600)
    return subprocess.CompletedProcess(process.args, process.returncode, *output)


def wait_for_documents(client, index, process):
    while process.poll() is None:
        stats = client.options(ignore_status=404).indices.stats(index=index, metric="indexing")
        if (
            stats.get("_all", {}).get("primaries", {}).get("indexing", {}).get("index_total", 0)
            > 50
        ):
            return
        time.sleep(0.05)
    pytest.fail(f"The run ended first: {result_of(process).stderr}")


def assert_holds_exactly(client, index, pages):
    hits = client.search(index=index, size=10_000, source=False)["hits"]["hits"]
    assert {hit["_id"] for hit in hits} == {webis_uuid("warcdex", f"doc-{n}") for n in range(pages)}


def test_a_node_killed_in_mid_run_and_started_again_loses_nothing(start_node, tmp_path):
    node, crawl = start_node(), write_crawl(tmp_path / "crawl", files=8, pages=250)
    with running("index", crawl, "--es", node.url, "--bulk-docs", 10, "--json") as process:
        wait_for_documents(client_for(node.url), "warcdex", process)
        os.kill(node.pid, signal.SIGKILL)
        time.sleep(3)
        assert process.poll() is None
        start_node(data_folder=node.data_folder, port=None)
        result = result_of(process)
    summary = summary_of(result)
    assert (summary["indexed"], summary["failed"]) == (2000, 0)
    assert "elastic_transport" not in result.stderr
    assert_holds_exactly(client_for(node.url), "warcdex", 2000)


def test_a_secured_node_killed_in_mid_run_loses_nothing_and_no_secret_shows(
    elastic,  # noqa: F811
    tmp_path,
):
    key = elastic.client.security.create_api_key(name="run")["encoded"]
    crawl, folder = write_crawl(tmp_path / "crawl", files=8, pages=250), tmp_path / "run"
    call = ["index", crawl, "--es", elastic.url, "--index", "killed", "--run-dir", folder]
    call += ["--es-api-key", key, "--es-ca-file", elastic.ca_file, "--bulk-docs", 10, "--json"]
    with running(*call, "--es-retries", 60) as process:
        wait_for_documents(elastic.client, "killed", process)
        elastic.kill()
        driver = psutil.Process(process.pid)
        listed = [" ".join(one.cmdline()) for one in (driver, *driver.children(recursive=True))]
        elastic.start()
        result = result_of(process)
    assert summary_of(result)["indexed"] == 2000
    assert_holds_exactly(elastic.client, "killed", 2000)
    stored = [file.read_text("latin-1") for file in folder.rglob("*") if file.is_file()]
    assert len(listed) > 1 < len(stored)
    assert not [text for text in (*listed, *stored, result.stdout, result.stderr) if key in text]


def test_real_refusals_by_item_and_by_request_lose_nothing(warcdex, start_node, tmp_path):
    pressed = {"thread_pool.write.size": "1", "thread_pool.write.queue_size": "1"}
    url = start_node(pressed | {"indexing_pressure.memory.limit": "100kb"}).url
    crawl = write_crawl(tmp_path / "crawl", files=4, pages=250)
    result = warcdex("index", crawl, "--es", url, "--index-shards", 4, "--workers", 2, "--json")
    assert summary_of(result)["indexed"] == 1000
    assert_holds_exactly(client_for(url), "warcdex", 1000)
    (stats,) = client_for(url).nodes.stats()["nodes"].values()
    assert stats["thread_pool"]["write"]["rejected"]
    assert stats["indexing_pressure"]["memory"]["total"]["coordinating_rejections"]


def test_a_full_disk_stops_the_run_and_the_same_command_resumes(
    warcdex, es_url, index_name, tmp_path
):
    client, crawl = client_for(es_url), write_crawl(tmp_path / "crawl", files=4, pages=250)
    call = ["index", crawl, "--index", index_name, "--bulk-docs", 5, "--bulk-retries", 2, "--json"]
    block = "index.blocks.read_only_allow_delete"
    with running(*call) as process:
        wait_for_documents(client, index_name, process)
        client.indices.put_settings(index=index_name, settings={block: True})
        stopped = result_of(process)
    assert "disk usage" in only_error(stopped, 1)
    assert "same command resumes" in stopped.stderr
    assert summary_of(stopped, 1)["failed"] == 0
    client.indices.put_settings(index=index_name, settings={block: None})
    assert summary_of(warcdex(*call))["failed"] == 0
    assert_holds_exactly(client, index_name, 1000)


def test_hadoops_security_settings_work_and_the_hint_keeps_all_but_the_secret(
    warcdex,
    elastic,  # noqa: F811
    tmp_path,
):
    settings = [f"-Des.nodes=127.0.0.1:{elastic.port}", "-Des.net.ssl=true"]
    settings += [f"-Des.net.http.auth.user={ADMIN}", f"-Des.net.http.auth.pass={PASSWORD}"]
    settings += ["--es-ca-file", elastic.ca_file, "--index", "hadoop"]
    result = warcdex(*settings, "-f", write_crawl(tmp_path / "crawl"))
    assert result.returncode == 0, result.stderr
    assert PASSWORD not in result.stdout + result.stderr
    assert "Set WARCDEX_ES_PASSWORD" in result.stdout
    hint = shlex.split(result.stdout.splitlines()[-1].replace("your words", "Page"))
    variables = os.environ | {"WARCDEX_ES_PASSWORD": PASSWORD}
    assert "of 15 matching" in subprocess.check_output(hint, env=variables, text=True)
    finalized = warcdex("finalize", *settings, "--alias", "hadoop-live")
    assert finalized.returncode == 0, finalized.stderr
    assert elastic.client.count(index="hadoop-live")["count"] == 15


@pytest.mark.parametrize("years", [(2001, 2020), (2020, 2001)])
def test_ids_from_addresses_keep_the_newest_crawl(warcdex, es_url, index_name, tmp_path, years):
    for name, year in zip("ab", years, strict=True):
        date = {"WARC_Date": f"{year}-01-01T00:00:00Z"}
        pages = [page(n, WARC_TREC_ID=f"{year}-{n}", **date) for n in range(5)]
        (tmp_path / f"{name}.warc.gz").write_bytes(gzipped(pages))
    call = ["index", tmp_path, "--index", index_name, "--id-from", "url", "--workers", 1, "--json"]
    summary = summary_of(warcdex(*call))
    assert (summary["indexed"], summary["skipped"]) == (5, {"superseded": 5})
    hits = client_for(es_url).search(index=index_name)["hits"]["hits"]
    assert sorted(hit["_source"]["warc_trec_id"] for hit in hits) == [f"2020-{n}" for n in range(5)]
    older = tmp_path / f"{'ab'[years.index(2001)]}.warc.gz"
    again = summary_of(warcdex("index", older, *call[2:], "--redo"))
    assert (again["indexed"], again["skipped"]) == (0, {"superseded": 5})
