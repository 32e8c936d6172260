import socketserver
import subprocess
import sys

import psutil
import pytest
from distributed import Client, LocalCluster, Security

from indexer import RunOptions, WarcdexError, export_archives
from indexer.cluster import client as cluster_module
from tests.archives import only_error, summary_of, write_crawl
from tests.cluster.tls import tls_settings
from tests.sources.remote.web_server import serving

LOOK_AT_LOCAL_CLUSTER = """
import pathlib, sys
from indexer import RunOptions
from indexer.cluster.client import open_cluster
with open_cluster(RunOptions(workers=2), 2, pathlib.Path()) as cluster:
    print(cluster.client.submit(abs, -42).result(), flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def export(warcdex, tmp_path):
    crawl = write_crawl(tmp_path / "crawl", files=1)
    return lambda *flags, **more: warcdex("export", crawl, "--to", tmp_path / "o", *flags, **more)


def test_a_local_cluster_has_no_socket_that_other_users_could_reach():
    command = [sys.executable, "-c", LOOK_AT_LOCAL_CLUSTER]
    with psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as driver:
        assert driver.stdout.readline() == "42\n"
        processes = [driver, *driver.children(recursive=True)]
        sockets = [one for process in processes for one in process.net_connections("all")]
    assert [one for one in sockets if one.laddr] == []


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


def test_missing_tls_files_are_named_where_they_are_needed(export, tmp_path):
    settings = tls_settings(tmp_path) | {"DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY": "absent.pem"}
    settings["DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION"] = "True"
    assert "client.key" in only_error(export("--scheduler", "127.0.0.1:1", env=settings), 2)
    assert summary_of(export("--json", env=settings))["indexed"] == 5


@pytest.mark.parametrize("greeting", [b"", b"SSH-2.0-test\r\n"])
def test_a_port_with_another_kind_of_server_is_refused(tmp_path, monkeypatch, greeting):
    """An HTTP server waits in silence for a request."""

    class Other(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.sendall(greeting)
            while self.request.recv(1024):
                pass

    monkeypatch.setattr(cluster_module, "_GREETING_SECONDS", 0.5)
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Other)
    server.daemon_threads = True
    options = RunOptions(scheduler=f"tcp://127.0.0.1:{server.server_address[1]}")
    with serving(server), pytest.raises(WarcdexError, match="does not answer as a Dask scheduler"):
        export_archives(write_crawl(tmp_path / "crawl", files=1), tmp_path / "o", options=options)


@pytest.mark.parametrize("address", ["http://127.0.0.1:8787", "127.0.0.1", "tcp://127.0.0.1:x"])
def test_what_is_no_schedulers_address_gets_one_line(export, address):
    result = export("--scheduler", address)
    assert "tcp://HOST:PORT" in only_error(result, 2)
    assert len(result.stderr.splitlines()) == 1
