"""With these in its conftest.py, a folder's tests run on Elasticsearch too, as slow tests."""

import uuid
from functools import cache

import pytest

from scripts.ports import free_port
from tests.elastic import Elastic
from tests.pages import client_for

__all__ = ["elastic", "es_url", "index_name", "local_url", "pytest_generate_tests"]


def pytest_generate_tests(metafunc):
    folder = metafunc.definition.path.parent.name
    about_the_local_node = folder == "local_node" or "local_url" in metafunc.fixturenames
    if "es_url" in metafunc.fixturenames and not about_the_local_node:
        kinds = ["opensearch", pytest.param("elasticsearch", marks=pytest.mark.slow)]
        metafunc.parametrize("es_url", kinds, indirect=True, scope="module")


@cache
def _started(config):
    server = Elastic()
    config.add_cleanup(server.discard)
    server.start()
    return server


@pytest.fixture(scope="session")
def elastic(pytestconfig):
    """One for all folders."""
    return _started(pytestconfig)


@pytest.fixture(scope="module")
def es_url(request, es_url):
    if getattr(request, "param", None) != "elasticsearch":
        yield es_url
        return
    server = _started(request.config)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SSL_CERT_FILE", str(server.ca_file))
        yield server.admin_url


@pytest.fixture
def local_url(es_url):
    """For a test that only the local node can pass."""
    return es_url


@pytest.fixture
def index_name(es_url):
    name = f"test-{uuid.uuid4().hex[:12]}"
    yield name
    client_for(es_url).indices.delete(index=name, ignore_unavailable=True)


def start_pair(start_node, first, second):
    """Two OpenSearch nodes of one cluster, with these settings. The first is its manager."""
    port = free_port()
    shared = {"discovery.type": "zen", "discovery.seed_hosts": [f"127.0.0.1:{port}"]}
    manager = {"node.name": "first", "cluster.initial_cluster_manager_nodes": ["first"]}
    return (
        start_node(shared | manager | {"transport.port": port} | first),
        start_node(shared | {"node.name": "second", "node.roles": ["data"]} | second),
    )
