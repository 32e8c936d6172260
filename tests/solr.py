"""A real Solr on loopback, with its own ZooKeeper."""

import base64
import hashlib
import json
import shutil
import subprocess
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

import pytest
import urllib3

from indexer.document.document import FIELDS
from indexer.servers.solr.server import SolrServer
from indexer.sinks.solr.sink import SolrSink
from scripts.ports import free_ports
from tests.pages import write_all
from tests.programs import installed
from tests.waiting import eventually

JVM = "-Xmx768m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 --enable-native-access=ALL-UNNAMED"
# Solr puts its ZooKeeper this far above its own port.
_ZOOKEEPER_OFFSET = 1000
_CLIENT_JARS = ("solr-webapp/webapp/WEB-INF/lib", "lib/ext", "lib")


class Solr:
    def __init__(self, *, cloud=True, properties=None, ca_file=None):
        """With `ca_file` it speaks HTTPS, and `properties` name its key store."""
        self.prefix = installed("solr")
        self.home = Path(tempfile.mkdtemp(prefix="warcdex-solr-"))
        self.port, _ = free_ports(2, apart=_ZOOKEEPER_OFFSET)
        self._scheme, self._ca_file = "https" if ca_file else "http", ca_file
        self.url = f"{self._scheme}://127.0.0.1:{self.port}/solr"
        self._cloud, self._properties = cloud, properties or {}
        self._process = None

    def start(self):
        """As bin/solr does, which would also open a port for stopping it."""
        program = self.prefix / "libexec/apache-solr"
        properties = {
            "solr.host.bind": "127.0.0.1",
            "solr.host.advertise": "127.0.0.1",
            "solr.port.listen": self.port,
            "solr.solr.home": self.home,
            "solr.logs.dir": self.home / "logs",
            "solr.install.dir": program,
            "jetty.home": program / "server",
            "java.io.tmpdir": self.home,
            "solr.log.muteconsole": "true",
            **self._properties,
        }
        if self._ca_file:
            properties["solr.jetty.https.port"] = self.port
        if self._cloud:
            properties |= {
                "solr.zookeeper.server.enabled": "true",
                "solr.zookeeper.embedded.host": "127.0.0.1",
                "zookeeper.admin.enableServer": "false",
                # After a kill, the node waits this long for its former self to be forgotten.
                "zkClientTimeout": 10_000,
            }
        command = [self.prefix / "lib/jvm/bin/java", *JVM.split()]
        command += [f"-D{name}={value}" for name, value in properties.items()]
        command += ["-jar", "start.jar", f"--module={self._scheme}"]
        if self._ca_file:
            command.append(f"--lib={program}/server/solr-webapp/webapp/WEB-INF/lib/*")
        with (self.home / "console.log").open("ab") as log:
            self._process = subprocess.Popen(
                command,
                cwd=program / "server",
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        client = urllib3.PoolManager(ca_certs=self._ca_file, retries=False, timeout=30)
        deadline = time.monotonic() + 240
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(urllib3.exceptions.HTTPError):
                if client.request("GET", f"{self.url}/admin/info/health").status in (200, 401):
                    return self
            time.sleep(0.3)
        logs = "".join(log.read_text()[-3000:] for log in self.home.glob("**/*.log"))
        pytest.fail(f"Solr did not start:\n{logs}")

    def require_accounts(self, permissions):
        """By user, whose password is `secret`. Cloud mode reads this from its ZooKeeper alone."""
        digest = hashlib.sha256(hashlib.sha256(b"saltsecret").digest()).digest()
        stored = b" ".join(map(base64.b64encode, (digest, b"salt"))).decode()
        names = dict.fromkeys(name for each in permissions.values() for name in each)
        rules = [
            {
                "name": name,
                "role": [u for u, held in permissions.items() if {name, "all"} & {*held}],
            }
            for name in names
        ]
        security = {
            "authentication": {
                "class": "solr.BasicAuthPlugin",
                "credentials": dict.fromkeys(permissions, stored),
            },
            "authorization": {
                "class": "solr.RuleBasedAuthorizationPlugin",
                "user-role": {user: user for user in permissions},
                "permissions": rules,
            },
        }
        (self.home / "accounts.json").write_text(json.dumps(security))
        program = self.prefix / "libexec/apache-solr"
        jars = ":".join(f"{program}/server/{each}/*" for each in _CLIENT_JARS)
        command = [self.prefix / "lib/jvm/bin/java", f"-Dsolr.install.dir={program}", "-cp", jars]
        command += ["org.apache.solr.cli.SolrCLI", "zk", "cp", "accounts.json", "zk:/security.json"]
        command += ["-z", f"127.0.0.1:{self.port + _ZOOKEEPER_OFFSET}"]
        subprocess.run(command, cwd=self.home, check=True)
        eventually(lambda: urllib3.request("GET", f"{self.url}/admin/info/system").status == 401)

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def discard(self):
        self.kill()
        shutil.rmtree(self.home, ignore_errors=True)


def ask(url, path, body=None, **parameters):
    method = "GET" if body is None else "POST"
    query = urlencode(parameters)
    answer = urllib3.request(method, f"{url}/{path}?{query}", json=body, timeout=120)
    assert answer.status == 200, answer.data[:2000]
    return json.loads(answer.data)


def delete_collection(url, collection):
    if collection in ask(url, "admin/collections", action="LIST")["collections"]:
        ask(url, "admin/collections", action="DELETE", name=collection)


def stored_documents(url, collection):
    """All that a search can see, as `Document.flat()` gives them."""
    found = ask(url, f"{collection}/select", q="*:*", rows=1_000_000, fl="*")["response"]["docs"]
    flat = [{name.partition("_lang_")[0]: value for name, value in one.items()} for one in found]
    return [
        {
            name: json.loads(value) if name in ("entities", "extra") else value
            for name, value in one.items()
            if name in FIELDS
        }
        for one in flat
    ]


def collection_name():
    return f"test-{uuid.uuid4().hex[:12]}"


def prepared_solr_sink(url, collection, vectors=None, **options):
    sink = SolrSink(SolrServer.at(url), collection, **options)
    sink.expect_vectors(vectors)
    sink.prepare()
    return sink


def load_solr(url, collection, documents, **options):
    sink = prepared_solr_sink(url, collection, **options)
    tally = write_all(sink, documents)
    sink.finish(True)
    return tally


@pytest.fixture(scope="session")
def solr_server(request):
    server = Solr(properties={"solr.modules": "analysis-extras"})
    request.addfinalizer(server.discard)
    return server.start()


@pytest.fixture(scope="session")
def solr(solr_server):
    return solr_server.url


@pytest.fixture
def collection(solr):
    """The name of one that does not exist yet, and is deleted after the test."""
    name = collection_name()
    yield name
    delete_collection(solr, name)
