"""The command against servers that are secured, pressed or killed."""

import os
import shlex
import signal
import subprocess

import pytest

from indexer.document.document import webis_uuid
from indexer.servers import local_node
from tests.archives import gzipped, only_error, page, summary_of, write_crawl
from tests.elastic import ADMIN, PASSWORD
from tests.interrupting import Hold, ended, running_until
from tests.pages import client_for, settings_of
from tests.waiting import eventually

PAGES = 1000


@pytest.fixture
def hold(tmp_path):
    return Hold(tmp_path, after_pages=400)


@pytest.fixture
def index(hold, tmp_path):
    """The start of a command that cannot end until `hold` is released."""
    crawl = write_crawl(tmp_path / "crawl", files=4, pages=PAGES // 4)
    return ["index", crawl, "--workers", 2, "--bulk-docs", 10, "--json", *hold.flags]


def writing(call, client, index):
    """The command, once the index has some of its pages."""

    def has_pages():
        stats = client.options(ignore_status=404).indices.stats(index=index, metric="indexing")
        return stats.get("_all", {}).get("primaries", {}).get("indexing", {}).get("index_total")

    return running_until(call, has_pages)


def assert_holds_exactly(client, index, pages):
    hits = client.search(index=index, size=10_000, source=False)["hits"]["hits"]
    assert {hit["_id"] for hit in hits} == {webis_uuid("warcdex", f"doc-{n}") for n in range(pages)}


def test_a_node_killed_in_mid_run_and_started_again_loses_nothing(start_node, index, hold):
    node = start_node()
    with writing([*index, "--es", node.url], client_for(node.url), "warcdex") as process:
        os.kill(node.pid, signal.SIGKILL)
        hold.release()
        eventually(lambda: not local_node.find(node.data_folder))
        start_node(data_folder=node.data_folder, port=None)
        result = ended(process)
    summary = summary_of(result)
    assert (summary["indexed"], summary["failed"]) == (PAGES, 0)
    assert "elastic_transport" not in result.stderr
    assert_holds_exactly(client_for(node.url), "warcdex", PAGES)


def test_a_secured_node_killed_in_mid_run_loses_nothing_and_no_secret_shows(
    elastic, index, hold, tmp_path
):
    key, folder = elastic.client.security.create_api_key(name="run")["encoded"], tmp_path / "run"
    call = [*index, "--es", elastic.url, "--index", "killed", "--run-dir", folder]
    call += ["--es-api-key", key, "--es-ca-file", elastic.ca_file, "--es-retries", 60]
    with writing(call, elastic.client, "killed") as process:
        listed = [" ".join(one.cmdline()) for one in (process, *process.children(recursive=True))]
        elastic.kill()
        hold.release()
        elastic.start()
        result = ended(process)
    assert summary_of(result)["indexed"] == PAGES
    assert_holds_exactly(elastic.client, "killed", PAGES)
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


@pytest.mark.long
def test_a_full_disk_stops_the_run_and_the_same_command_resumes(warcdex, start_node, index, hold):
    # A node lifts a block that was set by hand at its next look at the disk. So this node is told
    # to want more room than there is, and to look as often as it can.
    url = start_node({"cluster.info.update.interval": "10s"}).url
    client, call = client_for(url), [*index, "--es", url, "--bulk-retries", 2]

    def want_free(room, *, blocked):
        marks = ("low", "high", "flood_stage")
        settings = {f"cluster.routing.allocation.disk.watermark.{mark}": room for mark in marks}
        client.cluster.put_settings(persistent=settings)
        eventually(lambda: bool(settings_of(url, "warcdex").get("blocks")) == blocked)

    with writing(call, client, "warcdex") as process:
        want_free("1pb", blocked=True)
        hold.release()
        stopped = ended(process)
    assert "disk usage" in only_error(stopped, 1)
    assert "same command resumes" in stopped.stderr
    assert summary_of(stopped, 1)["failed"] == 0
    want_free(None, blocked=False)
    assert summary_of(warcdex(*call))["failed"] == 0
    assert_holds_exactly(client, "warcdex", PAGES)


def test_hadoops_security_settings_work_and_the_hint_keeps_all_but_the_secret(
    warcdex, elastic, tmp_path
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
