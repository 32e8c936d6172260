import sys

import pytest

from indexer.servers import local_node as node
from tests.node import QUICK_START, discard_node
from tests.pages import client_for
from tests.stored.release import RELEASES, Release


@pytest.fixture(
    scope="module", params=sorted(RELEASES.glob("*.tar.xz")), ids=lambda path: path.name
)
def release(request, tmp_path_factory, fasttext_model):
    """The tests of a module share one copy, and each changes only what no other uses."""
    if sys.platform != "linux":
        pytest.skip("the stored paths begin with Linux's /proc/self/cwd")
    return Release(request.param, tmp_path_factory.mktemp("release"), fasttext_model)


@pytest.fixture(scope="module")
def url(release):
    started = node.start(node.NodeOptions(port=0, jvm_options=QUICK_START), release.folder / "data")
    try:
        assert started.heap_mb == 400
        client_for(started.url).cluster.health(wait_for_status="yellow", timeout="90s")
        yield started.url
    finally:
        discard_node(started.data_folder)
