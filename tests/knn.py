"""The local node's OpenSearch with the k-NN plugin, and a fixture for each kind of vector field."""

import shutil
from typing import NamedTuple

import pytest

from indexer.servers import local_node as node
from indexer.servers.elasticsearch.vectors import VectorType
from indexer.servers.local_node import control
from indexer.servers.local_node.account import give_to_node
from tests.node import QUICK_START, discard_node, unused_index
from tests.programs import installed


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


@pytest.fixture(scope="session")
def knn_url(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("knn")
    request.addfinalizer(lambda: discard_node(folder))
    return start_with_plugin(folder)


@pytest.fixture(
    scope="module",
    params=[
        pytest.param("local", marks=pytest.mark.node),
        pytest.param("knn", marks=pytest.mark.knn),
        pytest.param("elastic", marks=pytest.mark.elasticsearch),
    ],
)
def vector_server(request):
    if request.param == "local":
        yield VectorServer(request.getfixturevalue("local_url"), VectorType.EXACT)
    elif request.param == "knn":
        yield VectorServer(request.getfixturevalue("knn_url"), VectorType.OPENSEARCH)
    else:
        with request.getfixturevalue("elastic").trusted() as url:
            yield VectorServer(url, VectorType.ELASTICSEARCH)


@pytest.fixture
def vector_index(vector_server):
    with unused_index(vector_server.url) as name:
        yield name
