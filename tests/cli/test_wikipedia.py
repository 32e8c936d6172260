import json
import re
import shlex
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from indexer.sources.discovery import find_files
from tests.sources.wikimedia.conftest import mirror  # noqa: F401
from tests.sources.wikimedia.mirror import PARTS


@pytest.fixture
def server(mirror):  # noqa: F811
    return mirror


@pytest.fixture
def download(server, tmp_path):
    return ["wikipedia", "download", "en", "--to", tmp_path / "a [b]", "--mirror", server.address]


def test_the_last_line_indexes_this_dump_alone(warcdex, server, download):
    server.publish("20240720")
    assert warcdex(*download).returncode == 0
    contents = server.publish("20240801")[PARTS]
    result = warcdex(*download)
    *_, command, pattern = shlex.split(result.stdout.splitlines()[-1])
    assert (result.returncode, command) == (0, "index")
    named = [Path(file.path).name for file, _ in find_files([pattern])]
    assert named == sorted(name for name in contents if "index" not in name)
    (agent,) = server.agents
    assert re.match(r"warcdex/[\d.]+ \(.+\)", agent)


def test_a_missing_file_leaves_work_for_the_next_call(warcdex, server, download):
    first, *_ = server.publish()[PARTS]
    del server.files[f"/pub/dumps/enwiki/20240801/{first}"]
    result = warcdex(*download, "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["files_left"], report["index_command"]) == (1, 1, None)
    assert first in result.stderr
    server.publish()
    result = warcdex(*download, "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["files_present"], report["bytes_fetched"]) == (0, 3, 3000)
    assert [Path(file).stat().st_size for file in report["files"]] == [3000] * 4


def test_a_stopped_download_goes_on(warcdex, server, download):
    server.publish(files=1, size=2**20 + 500)
    first_block_kept, ended = threading.Event(), threading.Event()
    # The listing, the status and the first block are answered; the second block is held back.
    server.faults = [None, None, None, lambda: (first_block_kept.set(), ended.wait(30))]
    command = [sys.executable, "-m", "indexer", *download]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert first_block_kept.wait(30)
        process.send_signal(signal.SIGTERM)
        assert "Run the same command again" in process.communicate(timeout=20)[1]
    ended.set()
    assert process.returncode == 1
    assert json.loads(warcdex(*download, "--json").stdout)["bytes_fetched"] == 500


def test_more_than_three_connections_are_refused(warcdex, server, download):
    assert warcdex(*download, "--max-downloads", 4).returncode == 2
    assert not server.requests
