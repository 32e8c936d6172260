"""With these in its conftest.py, a folder's tests of `es_url` run on Elasticsearch too.

A test that only the local node can pass uses `local_url`.
"""

import pytest

__all__ = ["es_url", "pytest_generate_tests"]

_SERVERS = [
    pytest.param("opensearch", marks=pytest.mark.node),
    pytest.param("elasticsearch", marks=pytest.mark.elasticsearch),
]


def pytest_generate_tests(metafunc):
    if "es_url" in metafunc.fixturenames and "local_url" not in metafunc.fixturenames:
        metafunc.parametrize("es_url", _SERVERS, indirect=True, scope="module")


@pytest.fixture(scope="module")
def es_url(request):
    if getattr(request, "param", None) == "elasticsearch":
        with request.getfixturevalue("elastic").trusted() as url:
            yield url
    else:
        yield request.getfixturevalue("local_url")
