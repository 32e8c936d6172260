import http.client
import json
import os
import shutil
import signal
import socket
import sys
from contextlib import closing

import psutil
import pytest

from indexer.common.errors import SetupError
from indexer.servers import local_node as node
from indexer.servers.local_node.process import is_alive
from tests.waiting import eventually

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="concerns root alone")


def ask(running, method, path, body=None):
    with closing(http.client.HTTPConnection("127.0.0.1", running.port)) as connection:
        payload = None if body is None else json.dumps(body)
        headers = {
            "Content-Type": "application/json",
            "Authorization": running.secret.authorization,
        }
        connection.request(method, path, payload, headers)
        return json.load(connection.getresponse())


@pytest.fixture
def running(es_url):
    return node.find()


def test_commands_without_a_server_get_the_running_node(es_url):
    assert node.start().url == es_url


def test_a_new_index_is_green(running, index_name):
    ask(running, "PUT", f"/{index_name}")
    health = ask(running, "GET", f"/_cluster/health/{index_name}?wait_for_status=green&timeout=9s")
    assert health["status"] == "green"


def test_both_ports_are_on_loopback(running):
    (info,) = ask(running, "GET", "/_nodes/http,transport")["nodes"].values()
    bound = info["http"]["bound_address"] + info["transport"]["bound_address"]
    assert [address.rpartition(":")[0] for address in bound] == ["127.0.0.1", "127.0.0.1"]


def test_disk_limits_are_sizes_rather_than_shares_of_the_disk(running):
    (info,) = ask(running, "GET", "/_nodes/settings")["nodes"].values()
    limits = info["settings"]["cluster"]["routing"]["allocation"]["disk"]["watermark"]
    assert limits == {"low": "700mb", "high": "600mb", "flood_stage": "500mb"}


def test_the_node_is_not_root_and_is_out_of_reach_of_our_terminal(running):
    process = psutil.Process(running.pid)
    assert process.uids().effective != 0
    assert os.getsid(running.pid) != os.getsid(0)
    assert process not in psutil.Process().children(recursive=True)


def test_a_killed_node_comes_back_with_its_data_beside_a_stranger_on_its_port(
    running, start_node, tmp_path
):
    first = start_node({"node.attr.colour": "red"}, data_folder=tmp_path / "my data, früh")
    (info,) = ask(first, "GET", "/_nodes")["nodes"].values()
    assert info["attributes"]["colour"] == "red"
    ask(first, "PUT", "/kept/_doc/1", {"text": "still here"})
    assert ask(running, "GET", "/kept")["status"] == 404

    os.kill(first.pid, signal.SIGKILL)
    with socket.socket() as stranger:
        stranger.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        eventually(lambda: can_listen(stranger, first.port))
        assert node.find(first.data_folder) is None
        assert not node.stop(first.data_folder)
        second = start_node(data_folder=first.data_folder, port=None)

    assert second.port != first.port
    assert first.secret == second.secret != running.secret
    assert ask(second, "GET", "/kept/_doc/1")["_source"] == {"text": "still here"}


def can_listen(server, port):
    try:
        server.bind(("127.0.0.1", port))
    except OSError:
        return False
    server.listen()
    return True


@pytest.mark.long
def test_a_node_whose_folder_was_deleted_is_replaced_by_an_empty_one(start_node, tmp_path):
    first = start_node(data_folder=tmp_path / "data")
    ask(first, "PUT", "/old")
    old_process = psutil.Process(first.pid)
    shutil.rmtree(first.folder)
    shutil.rmtree(first.data_folder)

    second = start_node(data_folder=first.data_folder)

    assert not is_alive(old_process)
    assert ask(second, "GET", "/old")["status"] == 404


def test_a_node_with_a_ruined_index_still_starts_and_warns(start_node, caplog):
    first = start_node()
    ask(first, "PUT", "/ruined/_doc/1", {"text": "lost"})
    node.stop(first.data_folder)
    (segments,) = first.folder.glob("data/nodes/0/indices/*/0/index/segments_*")
    segments.write_bytes(b"ruined")

    second = start_node(data_folder=first.data_folder)

    assert "cannot open all of its indexes" in caplog.text
    assert ask(second, "PUT", "/fresh/_doc/1", {"text": "new"})["result"] == "created"


@pytest.mark.long
def test_a_node_that_dies_at_start_has_its_cause_quoted(start_node):
    with pytest.raises(SetupError, match=r"unknown setting \[no.such.setting\].*node\.log"):
        start_node({"no.such.setting": 1})


@pytest.mark.long
def test_a_port_that_the_guard_does_not_cover_is_refused(start_node):
    with pytest.raises(SetupError, match="would be unguarded"):
        start_node({"aux.transport.types": ["transport-grpc"]})


@pytest.mark.long
def test_a_complaint_from_java_itself_is_quoted(start_node):
    with pytest.raises(SetupError, match="Too small maximum heap"):
        start_node(heap_mb=1)


@pytest.mark.long
def test_a_port_that_was_asked_for_and_is_taken_is_named(start_node):
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        port = stranger.getsockname()[1]
        with pytest.raises(SetupError, match=f"cannot have port {port} .*in use.*`port`"):
            start_node(port=port)


def test_other_systems_are_told_to_name_a_server(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SetupError, match=r"macOS only.*`es`"):
        patch.setattr(sys, "platform", "win32")
        node.start()


@needs_root
def test_root_leaves_the_node_of_another_user_alone(tmp_path):
    (tmp_path / "node").mkdir()
    os.chown(tmp_path / "node", 4321, 4321)
    with pytest.raises(SetupError, match="belongs to another user"):
        node.start(data_folder=tmp_path)
    assert list(tmp_path.rglob("*")) == [tmp_path / "node"]
