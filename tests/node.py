"""Real OpenSearch nodes, started as the local node is."""

import json
import os
import shutil
import tempfile
import uuid
from contextlib import contextmanager

import pytest

from indexer.servers import local_node as node
from indexer.servers.local_node.paths import make_node_dir, node_dir
from scripts.ports import free_port
from tests.pages import client_for

# These start the node a third sooner, and would slow a long run down.
QUICK_START = ("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")
# Making or changing an index, a server spends most of its time here: it copies all settings of the
# analysis for each one that it validates.
_HOT_METHODS = (
    "*/common/settings/Settings*.*",
    "*/common/util/StringLiteralDeduplicator.*",
    "java/lang/String.*",
    "java/lang/StringLatin1.*",
    "java/util/AbstractMap.putAll",
    "java/util/TreeMap*.*",
    "java/util/concurrent/ConcurrentHashMap.get",
)
# A node that watches its disk lifts, every 30 s, the block that a test has set on an index.
SHARED = {"cluster.routing.allocation.disk.threshold_enabled": False}


def discard_node(data_folder):
    node.stop(data_folder)
    # Root's node may keep its data outside the temporary folder.
    shutil.rmtree(node_dir(data_folder), ignore_errors=True)


@pytest.fixture(scope="session", autouse=True)
def data_folder(tmp_path_factory):
    """The data folder of this test run, for the tests and for the commands that they start."""
    folder = tmp_path_factory.mktemp("data")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WARCDEX_DATA_DIR", str(folder))
        yield folder
    discard_node(folder)


@pytest.fixture(scope="session")
def for_many_indexes():
    """Java's options for a shared server. Only the hot methods repay its optimizing compiler."""
    directives = [
        {"match": _HOT_METHODS, "c2": {"Exclude": False}},
        {"match": "*.*", "c2": {"Exclude": True}},
    ]
    # Root's servers run as another user, who may not enter pytest's folders.
    with tempfile.NamedTemporaryFile("w", prefix="warcdex-compiler-") as file:
        json.dump(directives, file)
        file.flush()
        os.fchmod(file.fileno(), 0o644)
        yield (
            "-XX:+UseSerialGC",
            "-XX:+UnlockDiagnosticVMOptions",
            f"-XX:CompilerDirectivesFile={file.name}",
            # The other methods keep counting their calls, which is slow, until they reach these.
            "-XX:Tier4InvocationThreshold=1000",
            "-XX:Tier4MinInvocationThreshold=200",
            "-XX:Tier4CompileThreshold=3000",
        )


@pytest.fixture(scope="session")
def local_url(data_folder, for_many_indexes):
    """The node that all tests share. Commands use it when they have no --es."""
    return node.start(node.NodeOptions(None, 0, SHARED, for_many_indexes), data_folder).url


@pytest.fixture(scope="session")
def bare_url(request, tmp_path_factory, for_many_indexes):
    """A shared OpenSearch node without the analysis plugins and k-NN."""
    folder = tmp_path_factory.mktemp("bare")
    request.addfinalizer(lambda: discard_node(folder))
    options = node.NodeOptions(512, 0, SHARED, for_many_indexes, plugins=False)
    return node.start(options, folder).url


@pytest.fixture(scope="session")
def es_url(local_url):
    """A search server: the shared node, and with both_servers.py also Elasticsearch."""
    return local_url


@contextmanager
def unused_index(url):
    """The name of an index that does not exist yet, and is deleted afterwards."""
    name, client = f"test-{uuid.uuid4().hex[:12]}", client_for(url)
    yield name
    # A migration leaves it under a longer name.
    for index in client.indices.get_alias(index=f"{name}*", expand_wildcards="all"):
        client.indices.delete(index=index, ignore_unavailable=True)
    # Each new index has all templates read.
    client.options(ignore_status=404).indices.delete_index_template(name=f"warcdex-{name}")


@pytest.fixture
def index_name(es_url):
    with unused_index(es_url) as name:
        yield name


@pytest.fixture
def start_node(tmp_path_factory):
    """Starts a further node with the given OpenSearch settings, and discards it after the test.

    It has no downloaded plugins unless it is asked to, which saves seconds.
    To restart one on its port, stop or kill it and pass `data_folder=old.data_folder, port=None`.
    It can join the cluster only of the node that it is started `beside`, whose secret it gets.
    """
    folders = set()

    def start(settings=None, *, data_folder=None, port=0, heap_mb=512, plugins=False, beside=None):
        folder = data_folder or tmp_path_factory.mktemp("node")
        folders.add(folder)
        if beside:
            shutil.copy(beside.folder / "secret", make_node_dir(folder))
        options = node.NodeOptions(heap_mb, port, settings or {}, QUICK_START, plugins)
        return node.start(options, folder)

    yield start
    for folder in folders:
        discard_node(folder)


def start_pair(start_node, first, second):
    """Two OpenSearch nodes of one cluster, with these settings. The first is its manager."""
    port = free_port()
    shared = {"discovery.type": "zen", "discovery.seed_hosts": [f"127.0.0.1:{port}"]}
    manager = {"node.name": "first", "cluster.initial_cluster_manager_nodes": ["first"]}
    one = start_node(shared | manager | {"transport.port": port} | first)
    other = shared | {"node.name": "second", "node.roles": ["data"]} | second
    return one, start_node(other, beside=one)
