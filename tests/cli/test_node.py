import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from indexer.servers.local_node.paths import node_dir
from scripts.ports import free_port


@pytest.fixture
def node_command(warcdex, tmp_path, monkeypatch):
    """Runs `warcdex node ...` on a data folder of the test's own."""
    folder = tmp_path / "my data"
    monkeypatch.setenv("WARCDEX_DATA_DIR", str(folder))
    yield lambda *arguments, **keywords: warcdex("node", *arguments, **keywords)
    warcdex("node", "stop", env={"WARCDEX_DATA_DIR": folder})
    shutil.rmtree(node_dir(folder), ignore_errors=True)


def state(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_status_gives_the_url_and_the_place_of_the_data(warcdex, es_url, data_folder):
    password = (node_dir(data_folder) / "secret").read_text().strip()
    url = state(warcdex("node", "status", "--json"))["url"]
    assert url == es_url.replace("//", f"//warcdex:{password}@")
    shown = warcdex("node", "status").stdout
    assert es_url in shown
    assert str(node_dir(data_folder)) in shown


def test_status_and_stop_without_a_node_say_so_and_create_nothing(node_command, tmp_path):
    assert state(node_command("status", "--json"))["url"] is None
    stopped = node_command("stop")
    assert (stopped.returncode, stopped.stdout) == (0, "The local node is not running.\n")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_two_starts_at_once_share_a_node_whose_heap_and_port_are_remembered(node_command):
    port = free_port()
    arguments = ("start", "--heap", "300m", "--port", port, "--json")
    # Neither the caller's Java options nor a strict umask may get in the way.
    hostile = {"env": {"JAVA_TOOL_OPTIONS": "-XX:+NoSuchOption"}, "umask": 0o077}
    with ThreadPoolExecutor() as pool:
        one, other = pool.map(lambda _: state(node_command(*arguments, **hostile)), range(2))
    assert one == other
    assert (one["url"].partition("@")[2], one["heap"]) == (f"127.0.0.1:{port}", "300m")

    assert "Stopped" in node_command("stop").stdout
    assert not state(node_command("status", "--json"))["running"]

    again = state(node_command("start", "--json"))
    assert again["pid"] != one["pid"]
    assert again | {"pid": one["pid"]} == one


@pytest.mark.slow
def test_ctrl_c_during_the_start_leaves_a_node_that_the_next_command_takes_up(node_command):
    start = ["node", "start", "--heap", "300m", "--port", str(free_port())]
    with subprocess.Popen(
        [sys.executable, "-m", "indexer", *start],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as command:
        next(line for line in command.stderr if line.startswith("Starting"))
        time.sleep(1)
        os.killpg(command.pid, signal.SIGINT)
        assert "Traceback" not in command.stderr.read()

    taken_up = node_command("start", "--json")
    assert state(taken_up)["heap"] == "300m"
    assert "Starting" not in taken_up.stderr


@pytest.mark.parametrize("change", [("--heap", "300m"), ("--port", "1")])
def test_a_change_to_a_running_node_says_what_to_do(change, warcdex, es_url):
    result = warcdex("node", "start", *change)
    assert result.returncode == 2
    assert "`warcdex node stop`" in result.stderr


def test_a_bad_heap_is_refused_before_anything_is_made(node_command, tmp_path):
    result = node_command("start", "--heap", "lots")
    assert result.returncode == 2
    assert result.stderr.startswith("Error: --heap takes a size")
    assert not list(tmp_path.iterdir())


def test_data_from_a_newer_release_is_refused(node_command, tmp_path):
    (tmp_path / "my data/node").mkdir(parents=True)
    (tmp_path / "my data/node/node.json").write_text('{"format": 3}')
    result = node_command("start")
    assert result.returncode == 2
    assert "newer warcdex" in result.stderr


def test_a_data_folder_that_is_a_file_gets_one_message(node_command, tmp_path):
    (tmp_path / "my data").touch()
    result = node_command("start")
    assert result.returncode == 2
    (message,) = result.stderr.splitlines()
    assert "my data" in message
    assert "WARCDEX_DATA_DIR" in message
