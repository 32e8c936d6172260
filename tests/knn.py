"""The local node's OpenSearch with the k-NN plugin, and a fixture for each kind of vector field."""

import shutil
import tempfile
import uuid
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest

from indexer.servers import local_node as node
from indexer.servers.elasticsearch.vectors import VectorType
from indexer.servers.local_node import control
from indexer.servers.local_node.account import give_to_node
from tests.conftest import QUICK_START, SHARED_NODE, discard_node
from tests.pages import client_for
from tests.programs import installed
from tests.server_fixtures import _started

__all__ = ["vector_index", "vector_server"]


class VectorServer(NamedTuple):
    url: str
    type: VectorType
    """The best that it has."""


def start_with_plugin(data_folder):
    plugin, make_home = installed("opensearch-knn"), control.make_home

    def home_with_plugin(node_dir, install, settings):
        home = make_home(node_dir, install, settings)
        shutil.copytree(plugin, home / "plugins/opensearch-knn")
        # The plugin extends this module, which opens no port unless it is told to.
        (home / "modules/transport-grpc").symlink_to(install.opensearch / "modules/transport-grpc")
        give_to_node(home)
        return home

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(control, "make_home", home_with_plugin)
        return node.start(node.NodeOptions(512, 0, {}, QUICK_START), data_folder).url


@cache
def _knn_url(config):
    """One for all folders."""
    folder = Path(tempfile.mkdtemp(prefix="warcdex-knn-"))
    config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
    config.add_cleanup(lambda: discard_node(folder))
    return start_with_plugin(folder)


@pytest.fixture(
    scope="module",
    params=["local", *(pytest.param(one, marks=pytest.mark.slow) for one in ("knn", "elastic"))],
)
def vector_server(request, data_folder):
    if request.param == "local":
        yield VectorServer(node.start(SHARED_NODE, data_folder).url, VectorType.EXACT)
    elif request.param == "knn":
        yield VectorServer(_knn_url(request.config), VectorType.OPENSEARCH)
    else:
        server = _started(request.config)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SSL_CERT_FILE", str(server.ca_file))
            yield VectorServer(server.admin_url, VectorType.ELASTICSEARCH)


@pytest.fixture
def vector_index(vector_server):
    name = f"test-{uuid.uuid4().hex[:12]}"
    yield name
    client_for(vector_server.url).indices.delete(index=name, ignore_unavailable=True)
