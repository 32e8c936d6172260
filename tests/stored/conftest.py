import sys

import pytest

from tests.stored.release import RELEASES, Release


@pytest.fixture(
    scope="module", params=sorted(RELEASES.glob("*.tar.xz")), ids=lambda path: path.name
)
def release(request, tmp_path_factory, fasttext_model):
    """The tests of a module share one copy, and each changes only what no other uses."""
    if sys.platform != "linux":
        pytest.skip("the stored paths begin with Linux's /proc/self/cwd")
    return Release(request.param, tmp_path_factory.mktemp("release"), fasttext_model)
