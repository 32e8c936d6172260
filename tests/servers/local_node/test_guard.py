"""The node admits only its owner, and only the node gets the owner's secret."""

import hmac
import os
import socket
import urllib.request
from contextlib import closing, suppress
from dataclasses import replace
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import psutil
import pytest

from indexer.common.errors import SetupError
from indexer.servers import local_node as node
from indexer.servers.elasticsearch.connection import Server, session
from indexer.servers.local_node import paths
from indexer.servers.local_node.home import bound_port, make_home
from indexer.servers.local_node.install import ensure_installed
from indexer.servers.local_node.process import is_alive, launch
from indexer.servers.local_node.secret import Secret, ensure_secret, key_of, read_secret
from tests.node import QUICK_START
from tests.pages import client_for, count
from tests.waiting import eventually

PING = b"ES\xff\xff\xff\xff"


@pytest.fixture
def running(local_url):
    return node.find()


def status_of(connection, method="GET", path="/", body=None, **headers):
    connection.request(method, path, body, {"content-type": "application/json", **headers})
    with connection.getresponse() as response:
        response.read()
        return response.status


def status_at(port, *request, **headers):
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        return status_of(connection, *request, **headers)


def first_bytes_from(port, sent):
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
        connection.sendall(sent)
        with suppress(ConnectionResetError):
            return connection.recv(12)
    return b""


def transport_port(running):
    return int((running.folder / "home/logs/transport.ports").read_text().split(":")[-1])


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"authorization": Secret("0" * 64).authorization},
        {"authorization": ""},
        {"Connection": "Upgrade, HTTP2-Settings", "upgrade": "h2c", "http2-settings": ""},
    ],
    ids=["no password", "a wrong one", "an empty one", "upgrade"],
)
def test_a_stranger_can_neither_read_nor_write(running, index_name, headers):
    client_for(running.url).index(index=index_name, document={"text": "mine"}, refresh=True)
    for request in [
        ("GET", "/"),
        ("HEAD", f"/{index_name}"),
        ("OPTIONS", f"/{index_name}"),
        ("GET", f"/{index_name}/_search"),
        ("GET", "/no/such/route/at/all"),
        ("POST", f"/{index_name}/_doc?refresh", b'{"text": "%s"}' % (b"x" * 10**7)),
        ("DELETE", f"/{index_name}"),
    ]:
        assert status_at(running.port, *request, **headers) == 401
    assert count(running.url, index_name) == 1


def test_each_request_of_a_connection_needs_the_secret(running, index_name):
    with closing(HTTPConnection("127.0.0.1", running.port)) as connection:
        owner = {"authorization": running.secret.authorization}
        assert status_of(connection, "PUT", f"/{index_name}", **owner) == 200
        challenge = {"warcdex-challenge": "any"}
        assert status_of(connection, "DELETE", f"/{index_name}", **challenge) == 204
        assert status_of(connection, "DELETE", f"/{index_name}") == 401
    assert client_for(running.url).indices.exists(index=index_name)


def test_http_2_is_no_way_around(running):
    assert first_bytes_from(running.port, b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n") == b"HTTP/1.1 401"


def test_the_owner_is_told_of_a_malformed_request(running):
    owner = {"authorization": running.secret.authorization}
    assert status_at(running.port, "GET", "/" + "x" * 5000, **owner) == 400


def test_the_transport_port_answers_only_after_the_token(running):
    port, key = transport_port(running), key_of(running.secret.authorization)
    assert first_bytes_from(port, hmac.digest(key, b"transport", "sha256") + PING) == PING
    assert first_bytes_from(port, bytes(32) + PING) == b""
    assert first_bytes_from(port, PING * 9) == b""


def test_it_opens_no_third_port(running):
    sockets = psutil.Process(running.pid).net_connections()
    listening = {one.laddr.port for one in sockets if not one.raddr}
    assert listening == {running.port, transport_port(running)}


def test_the_secret_is_in_one_file_for_the_owner_alone(warcdex, running, crawl, index_name):
    where = ("--index", index_name, "--es", running.url_with_secret)
    results = [warcdex("index", crawl, *where), warcdex("node", "status")]
    # The run has stored the address alone.
    results.append(warcdex("status", "--verify", "--index", index_name, "--es", running.url))
    assert [result.returncode for result in results] == [0, 0, 0]

    forms = running.secret.password, running.secret.authorization.split()[1]
    process = psutil.Process(running.pid)
    shown = f"{[one.stdout + one.stderr for one in results]} {running} {process.cmdline()}"
    assert not any(form in shown for form in forms)
    holders = set()
    for folder in (running.data_folder, running.folder):
        for file in folder.rglob("*"):
            with suppress(FileNotFoundError, IsADirectoryError):
                if any(form.encode() in file.read_bytes() for form in forms):
                    holders.add(file.resolve())
    assert holders == {running.folder / "secret"}
    for name in ("secret", "node.log"):
        status = (running.folder / name).stat()
        assert (status.st_uid, status.st_mode & 0o777) == (os.geteuid(), 0o600)


@pytest.mark.parametrize("host", ["http://127.0.0.1", "localhost"])
def test_an_address_of_the_own_node_needs_no_credentials(running, host, monkeypatch):
    monkeypatch.setenv("WARCDEX_ES_API_KEY", "for:another")
    with session(Server.at(f"{host}:{running.port}")) as client:
        assert client.info()["cluster_name"] == "warcdex"


def test_a_wrong_password_that_was_typed_is_refused(running):
    typed = running.url.replace("//", "//warcdex:wrong@")
    with pytest.raises(SetupError, match="does not accept"), session(Server.at(typed)):
        pass


@pytest.fixture
def impostor(running):
    """A server on a port of its own, which hands each challenge to the real node."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            seen.append(self.headers["authorization"])
            self.send_response(204)
            if challenge := self.headers["warcdex-challenge"]:
                request = urllib.request.Request(
                    running.url, None, {"warcdex-challenge": challenge}
                )
                opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                with opener.open(request) as answer:
                    self.send_header("warcdex-proof", answer.headers["warcdex-proof"])
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.server_port, seen
        server.shutdown()


def assert_gets_no_secret(server, seen):
    seen.clear()
    with pytest.raises(SetupError), session(server):
        pass
    assert set(seen) == {None}


def test_a_server_that_takes_the_port_during_a_run_gets_no_secret(impostor):
    port, seen = impostor
    assert_gets_no_secret(replace(Server.at(()), urls=(f"http://127.0.0.1:{port}",)), seen)


def test_a_server_on_the_port_of_a_stopped_node_gets_no_secret(impostor, tmp_path, monkeypatch):
    port, seen = impostor
    monkeypatch.setenv("WARCDEX_DATA_DIR", str(tmp_path))
    (folder := tmp_path / "node").mkdir()
    secret = ensure_secret(folder)
    home = make_home(folder, ensure_installed(paths.make_programs_dir()), {}, {}, secret)
    (home / "logs/http.ports").write_text(f"127.0.0.1:{port}\n")

    assert_gets_no_secret(Server.at(f"127.0.0.1:{port}"), seen)
    assert_gets_no_secret(Server.at(f"warcdex:{secret.password}@127.0.0.1:{port}"), seen)


@pytest.mark.parametrize(
    "spoil", [lambda file: file.chmod(0o644), lambda file: file.write_text("")], ids=["open", "cut"]
)
def test_a_secret_is_kept_until_it_is_spoilt(tmp_path, spoil):
    first = ensure_secret(tmp_path)
    assert ensure_secret(tmp_path) == first
    spoil(tmp_path / "secret")
    assert read_secret(tmp_path) is None
    assert first != ensure_secret(tmp_path) == read_secret(tmp_path)


def start_unguarded(data_folder):
    """As 882d2a2 did: with OpenSearch's own network module, and no secret."""
    install, folder = ensure_installed(paths.make_programs_dir()), paths.make_node_dir(data_folder)
    home = make_home(folder, install, {}, {"http.port": 0}, Secret(""))
    (home / "config/guard.key").unlink()
    (home / "modules/transport-netty4").symlink_to(install.opensearch / "modules/transport-netty4")
    process = launch(data_folder, install, home, folder / "node.log", 400, QUICK_START)
    eventually(lambda: bound_port(folder), 200)
    port = bound_port(folder)
    (folder / "node.json").write_text(f'{{"format": 1, "heap_mb": 400, "port": {port}}}')
    return process, port


def test_a_node_that_still_runs_unguarded_is_restarted(start_node, warcdex, tmp_path, caplog):
    try:
        old, port = start_unguarded(tmp_path)
        assert status_at(port, "PUT", "/kept/_doc/1?refresh", "{}") == 201
        assert (
            "may reach it" in warcdex("node", "status", env={"WARCDEX_DATA_DIR": tmp_path}).stdout
        )
        assert count(f"127.0.0.1:{port}", "kept") == 1
        assert "may reach it" in caplog.text
    finally:
        new = start_node(data_folder=tmp_path, port=None, heap_mb=None)

    assert not is_alive(old)
    assert (new.port, new.heap_mb) == (port, 400)
    assert status_at(port, "GET", "/kept/_doc/1") == 401
    assert count(new.url, "kept") == 1
