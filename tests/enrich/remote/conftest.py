import json
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from indexer.enrich.options import EnrichOptions
from indexer.enrich.remote import client
from tests.consul import running_consul
from tests.elastic import make_certificates

HERE = Path(__file__).parent


class ThirdParty:
    def __init__(self, stubs, path, settings):
        self._stubs, self._path, self._settings = stubs, path, {}
        self._keeper, self._over = None, threading.Event()
        self.set(**settings)
        self.start()
        self.set(port=self.port)
        self.url = f"grpc://127.0.0.1:{self.port}"

    def set(self, **settings):
        self._settings |= settings
        self._path.write_text(json.dumps(self._settings))

    def start(self):
        command = [sys.executable, HERE / "third_party.py", self._path]
        environment = os.environ | {"PYTHONPATH": str(self._stubs)}
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, env=environment)
        with self.process.stdout as output:
            self.port = int(output.readline())

    def kill(self):
        self._over.set()
        if self._keeper:
            self._keeper.join()
        self.process.kill()
        self.process.wait()

    def keep_restarting(self):
        def keep():
            while not self._over.wait(0.05):
                if self.process.poll() is not None:
                    self.start()

        self._keeper = threading.Thread(target=keep)
        self._keeper.start()

    @property
    def calls(self):
        """The titles in each."""
        log = self._path.with_suffix(".calls")
        return list(map(json.loads, log.read_text().splitlines())) if log.exists() else []


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(client, "FIRST_PAUSE", 0.01)
    monkeypatch.setattr(client, "LONGEST_PAUSE", 0.1)


@pytest.fixture(autouse=True)
def no_consul_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("CONSUL_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def stubs(tmp_path_factory, warcdex):
    folder = tmp_path_factory.mktemp("stubs")
    (folder / "warcdex.proto").write_text(warcdex("enricher", "proto").stdout)
    outputs = ["--python_out=.", "--grpc_python_out=.", "--descriptor_set_out=warcdex.binpb"]
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", *outputs, "warcdex.proto"]
    subprocess.run(protoc, cwd=folder, check=True)
    return folder


@pytest.fixture
def third_party(stubs, tmp_path):
    started = []

    def start(label="a", **settings):
        started.append(ThirdParty(stubs, tmp_path / f"{label}.json", settings))
        return started[-1]

    yield start
    for service in started:
        service.kill()


@pytest.fixture
def serve(tmp_path):
    """Starts `warcdex enricher serve` in the test's folder. The process has `url` and `port`."""
    started = []

    def start(*flags, name=f"{HERE / 'served.py'}:count", wait=True):
        port = () if "--port" in flags else ("--port", 0)
        words = map(str, ("enricher", "serve", name, *port, *flags))
        process = subprocess.Popen(
            [sys.executable, "-m", "indexer", *words],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        started.append(process)
        if wait:
            found = re.search(r"grpcs?://\S+:(\d+)", process.stdout.readline())
            assert found, process.stderr.read()
            process.url, process.port = found[0], int(found[1])
        return process

    yield start
    for process in started:
        process.kill()
        process.communicate(timeout=30)


@pytest.fixture
def connect():
    def started(name, consul=None, **access):
        settings = {f"enrich_{setting}": value for setting, value in access.items()}
        enricher = client.open_service(name, EnrichOptions(consul=consul, **settings))
        enricher.start(1)
        return enricher

    return started


@pytest.fixture(scope="session")
def consul(tmp_path_factory):
    with running_consul(tmp_path_factory.mktemp("consul")) as running:
        yield running


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    for each in (folder, folder / "other"):
        each.mkdir(exist_ok=True)
        make_certificates(each)
    return folder
