"""Whole runs with a service, through the command."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from indexer.common.errors import SetupError
from scripts.ports import free_port
from tests.archives import exported, gzipped, only_error, page, summary_of, write_crawl
from tests.waiting import eventually

pytestmark = pytest.mark.slow

MANUAL = Path(__file__).parents[3] / "docs/guides/services.md"
MODEL = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture
def export(warcdex, tmp_path):
    def run(service, *flags, to="out"):
        places = (tmp_path / "crawl", "--to", tmp_path / to)
        return warcdex("export", *places, "--enrich", service, "--json", *flags)

    return run


def test_the_service_in_the_manual_works(stubs, export, connect, tmp_path):
    def is_up():
        with suppress(SetupError):
            return connect(f"grpc://127.0.0.1:{port}")

    port = free_port()
    code = re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    command = [sys.executable, "-c", code.replace("50051", str(port))]
    (tmp_path / "crawl").write_bytes(gzipped([page(0, words=40), page(1, words=3)]))
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(stubs)}) as service:
        try:
            eventually(is_up)
            summary = summary_of(export(f"grpc://127.0.0.1:{port}"))
        finally:
            service.kill()
    assert summary["skipped"] == {"too_short": 1}
    assert [each["extra"] for each in exported(tmp_path / "out")] == [{"words": 41}]


def test_a_run_stops_with_its_service_and_resumes(third_party, export, tmp_path):
    write_crawl(tmp_path / "crawl", files=4)
    service, flags = third_party(die_at=3), ("--workers", 1, "--enrich-retries", 0)
    stopped = export(service.url, *flags)
    first = summary_of(stopped, 1)
    assert (first["shards_done"], first["failed"]) == (2, 0)
    assert "Run the same command again" in only_error(stopped, 1)
    unreachable = export(service.url, *flags)
    assert unreachable.stderr.splitlines() == [only_error(unreachable, 2)]
    service.set(die_at=None)
    service.start()
    second = summary_of(export(service.url, *flags))
    assert (second["shards_resumed"], second["indexed"]) == (2, 10)
    assert [each["extra"] for each in exported(tmp_path / "out")] == [{"by": "a"}] * 20


def test_rejected_documents_are_logged_and_retried(third_party, export, warcdex, tmp_path):
    write_crawl(tmp_path / "crawl", files=1)
    orders = {"Page 1": 'result {"rejected": "not today"}', "Page 3": "status INVALID_ARGUMENT"}
    service = third_party(orders=orders)
    summary = summary_of(export(service.url, "--enrich-cache", tmp_path / "cache"), 1)
    (log,) = Path(summary["run_dir"]).glob("failures/*.jsonl")
    failures = map(json.loads, log.read_text().splitlines())
    assert {each["id"]: each["reason"] for each in failures} == {
        "doc-1": "The enricher third failed: not today",
        "doc-3": "The enricher third failed: it answered INVALID_ARGUMENT: not this one",
    }
    assert len(exported(tmp_path / "out")) == 3
    service.set(orders={})
    assert summary_of(warcdex("retry", summary["run_dir"], "--json"))["indexed"] == 2
    assert [each["extra"] for each in exported(tmp_path / "out")] == [{"by": "a"}] * 5
    calls = service.calls
    summary_of(export(service.url, "--enrich-cache", tmp_path / "cache", to="again"))
    assert service.calls == calls
    assert [each["extra"] for each in exported(tmp_path / "again")] == [{"by": "a"}] * 5


def test_a_run_outlives_one_of_two_instances(consul, third_party, export, tmp_path):
    write_crawl(tmp_path / "crawl", files=4, pages=100)
    doomed, survivor = third_party("a", die_at=3), third_party("b")
    for service in (doomed, survivor):
        consul.register("pair", service.port)
    flags = ("--consul", consul.url, "--workers", 2, "--enrich-retries", 0)
    summary = summary_of(export("consul://pair", *flags))
    assert doomed.process.wait(10) == 1
    assert (summary["indexed"], summary["failed"]) == (400, 0)
    shares = Counter(each["extra"]["by"] for each in exported(tmp_path / "out"))
    assert 0 < shares["a"] < shares["b"] == 400 - shares["a"]


@pytest.mark.models
def test_served_vectors_equal_those_made_in_process(serve, export, tmp_path):
    write_crawl(tmp_path / "crawl", files=1, pages=40)
    local = export("embedding", "--embedding-model", MODEL, "--workers", 1, to="local")
    if local.returncode == 2:
        pytest.skip(local.stderr)
    summary_of(local)
    server = serve("--embedding-model", MODEL, "--threads", 1, name="embedding")
    assert summary_of(export(server.url))["indexed"] == 40
    documents = exported(tmp_path / "out")
    assert {len(each["embedding"]) for each in documents} == {384}
    assert documents == exported(tmp_path / "local")
