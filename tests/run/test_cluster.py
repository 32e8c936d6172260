import subprocess
import sys

import psutil
import pytest
from distributed import Client, LocalCluster, Security

from tests.archives import only_error, summary_of, write_crawl
from tests.run.tls import tls_settings

LOOK_AT_LOCAL_CLUSTER = """
import pathlib, sys
from indexer import RunOptions
from indexer.run.cluster import open_cluster
with open_cluster(RunOptions(workers=2), 2, pathlib.Path()) as cluster:
    print(cluster.client.scheduler.address, *cluster.client.nthreads(), flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def export(warcdex, tmp_path):
    crawl = write_crawl(tmp_path / "crawl", files=1)
    return lambda *flags, **more: warcdex("export", crawl, "--to", tmp_path / "o", *flags, **more)


@pytest.mark.parametrize("scheme", ["tcp", "tls"])
def test_a_local_cluster_listens_on_loopback_only_and_follows_tls_settings(
    tmp_path, monkeypatch, scheme
):
    for name, value in (tls_settings(tmp_path) if scheme == "tls" else {}).items():
        monkeypatch.setenv(name, value)
    command = [sys.executable, "-c", LOOK_AT_LOCAL_CLUSTER]
    with psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as driver:
        addresses = driver.stdout.readline().split()
        processes = [driver, *driver.children(recursive=True)]
        sockets = [one for process in processes for one in process.net_connections("inet")]
    assert [address.partition(":")[0] for address in addresses] == [scheme] * 2
    # The scheduler and the worker each have a port for Dask and one for HTTP.
    assert sum(one.status == psutil.CONN_LISTEN for one in sockets) >= 4
    assert {one.laddr.ip for one in sockets} == {"127.0.0.1"}


@pytest.mark.slow
def test_a_scheduler_with_tls_takes_only_its_own_keys(export, tmp_path):
    own, foreign = tls_settings(tmp_path / "own"), tls_settings(tmp_path / "foreign")
    pem = own["DASK_DISTRIBUTED__COMM__TLS__CA_FILE"]
    security = Security(
        tls_ca_file=pem, **{f"tls_{r}_cert": pem for r in ("client", "scheduler", "worker")}
    )
    with LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        security=security,
    ) as cluster:
        address = cluster.scheduler_address
        assert "comm.tls.ca-file is empty" in only_error(export("--scheduler", address), 2)
        assert address in only_error(export("--scheduler", address, env=foreign), 2)
        place = address.removeprefix("tls://")
        required = own | {"DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "True"}
        assert "Write tls://" in only_error(
            export("--scheduler", f"tcp://{place}", env=required), 2
        )
        assert summary_of(export("--scheduler", place, "--json", env=required))["indexed"] == 5
        with Client(cluster, set_as_default=False) as client:
            assert client.submit(len, "still running").result() == 13


def test_missing_tls_files_are_named(export, tmp_path):
    settings = tls_settings(tmp_path) | {"DASK_DISTRIBUTED__COMM__TLS__WORKER__KEY": "absent.pem"}
    assert "worker.key" in only_error(export(env=settings), 2)


@pytest.mark.parametrize("address", ["http://127.0.0.1:8787", "127.0.0.1", "tcp://127.0.0.1:x"])
def test_what_is_no_schedulers_address_gets_one_line(export, address):
    result = export("--scheduler", address)
    assert "tcp://HOST:PORT" in only_error(result, 2)
    assert len(result.stderr.splitlines()) == 1
