"""A real Elasticsearch on loopback, with TLS and security on."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from elasticsearch import ApiError, TransportError

from indexer.servers.elasticsearch.connection import Server, connect
from indexer.servers.elasticsearch.security import Security
from indexer.servers.local_node.account import as_node_user, give_to_node
from indexer.servers.local_node.install import ensure_installed
from indexer.servers.local_node.paths import make_programs_dir
from scripts.ports import free_port
from tests.node import QUICK_START
from tests.programs import installed

ADMIN, PASSWORD = "admin", "admin-secret"
SETTINGS = {
    "network.host": "127.0.0.1",
    "transport.port": 0,
    "discovery.type": "single-node",
    "cluster.routing.allocation.disk.threshold_enabled": False,
    "action.destructive_requires_name": False,
    "telemetry.metrics.enabled": False,
    "telemetry.tracing.enabled": False,
    "xpack.security.enabled": True,
    "xpack.security.autoconfiguration.enabled": False,
    "xpack.security.http.ssl.enabled": True,
    "xpack.security.http.ssl.key": "node.key",
    "xpack.security.http.ssl.certificate": "chain.crt",
}
# Whatever could download something, or call another service.
LEFT_OUT = ("*geoip*", "x-pack-inference", "x-pack-*-data")
JVM = ("-Xms512m", "-Xmx512m", "-Djava.io.tmpdir=${ES_TMPDIR}")


def make_certificates(folder):
    """Writes ca.crt, and node.key with chain.crt for 127.0.0.1."""

    def issue(name, *more):
        request = f"req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN={name}"
        files = f"-keyout {name}.key -out {name}.crt"
        command = ["openssl", *request.split(), *files.split(), *more]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return (folder / f"{name}.crt").read_text()

    authority = issue("ca", "-addext", "keyUsage=keyCertSign")
    names = ("-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE")
    node = issue("node", "-CA", "ca.crt", "-CAkey", "ca.key", *names)
    (folder / "chain.crt").write_text(node + authority)


class Elastic:
    def __init__(self, major, jvm_options):
        program = installed(f"elasticsearch-{major}")
        # 8.16 needs a Java that still has the security manager, and 9 a newer one than most have.
        self._java = (
            shutil.which("java") if major == 8 else ensure_installed(make_programs_dir()).java
        )
        # Elasticsearch refuses root, and no other user may enter root's folders.
        self.home = Path(tempfile.mkdtemp(prefix="warcdex-elasticsearch-"))
        shutil.copytree(program, self.home, dirs_exist_ok=True)
        for pattern in LEFT_OUT:
            for module in self.home.glob(f"modules/{pattern}"):
                shutil.rmtree(module)
        self.port = free_port()
        config = self.home / "config"
        (config / "elasticsearch.yml").write_text(json.dumps(SETTINGS | {"http.port": self.port}))
        (config / "jvm.options").write_text("\n".join((*JVM, *jvm_options)))
        make_certificates(config)
        for name in ("tmp", "logs"):
            (self.home / name).mkdir(exist_ok=True)
        give_to_node(self.home)
        self.ca_file = config / "ca.crt"
        self.url = f"https://127.0.0.1:{self.port}"
        self.admin_url = self.url.replace("//", f"//{ADMIN}:{PASSWORD}@")
        self.client = connect(Server.at(self.admin_url, Security(ca_file=self.ca_file)))
        self._process = None

    def _launch(self, *arguments):
        """As the scripts in bin/ do, of which these builds lack most."""
        variables = {
            "PATH": os.environ["PATH"],
            "JAVA": self._java,
            "ES_HOME": self.home,
            "ES_PATH_CONF": self.home / "config",
            "ES_DISTRIBUTION_TYPE": "tar",
            "ES_TMPDIR": self.home / "tmp",
        }
        with (self.home / "console.log").open("ab") as log:
            return subprocess.Popen(
                [self._java, "-Xmx64m", *QUICK_START, *arguments],
                cwd=self.home,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **as_node_user(),
            )

    def _launch_tool(self, tool, libraries, *arguments):
        properties = {
            "cli.name": tool,
            "cli.script": tool,
            "cli.libs": libraries,
            "es.path.home": self.home,
            "es.path.conf": self.home / "config",
            "es.distribution.type": "tar",
        }
        return self._launch(
            *(f"-D{name}={value}" for name, value in properties.items()),
            *("-cp", f"{self.home}/lib/*:{self.home}/lib/cli-launcher/*"),
            "org.elasticsearch.launcher.CliToolLauncher",
            *arguments,
        )

    def _launch_server(self):
        if (launcher := self.home / "lib/tools/server-launcher").is_dir():
            main = "org.elasticsearch.server.launcher.ServerLauncher"
            return self._launch("-cp", f"{launcher}/*", main)
        return self._launch_tool("server", "lib/tools/server-cli")

    def start(self):
        if not self._process:
            libraries = "modules/x-pack-core,modules/x-pack-security"
            account = ("useradd", ADMIN, "-p", PASSWORD, "-r", "superuser")
            assert self._launch_tool("users", libraries, *account).wait() == 0, self._log()
        self._process = self._launch_server()
        deadline = time.monotonic() + 240
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(ApiError, TransportError):
                return self.client.cluster.health(wait_for_status="yellow")
            time.sleep(0.3)
        pytest.fail(f"Elasticsearch did not start:\n{self._log()}")

    @contextmanager
    def trusted(self):
        """Yields a URL that works with no further setting."""
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SSL_CERT_FILE", str(self.ca_file))
            yield self.admin_url

    def _log(self):
        return (self.home / "console.log").read_text()[-4000:]

    def kill(self):
        if self._process and self._process.poll() is None:
            # The launcher's child is the server.
            for child in psutil.Process(self._process.pid).children(recursive=True):
                child.kill()
            self._process.kill()
            self._process.wait()

    def discard(self):
        self.kill()
        shutil.rmtree(self.home, ignore_errors=True)


@pytest.fixture(scope="session")
def elastic(request, for_many_indexes):
    return _started(request, 9, for_many_indexes)


@pytest.fixture(scope="module")
def elastic_8(request):
    return _started(request, 8, QUICK_START)


def _started(request, major, jvm_options):
    server = Elastic(major, jvm_options)
    request.addfinalizer(server.discard)
    server.start()
    return server
