"""A fixture for each kind of vector field."""

from typing import NamedTuple

import pytest

from indexer.servers.elasticsearch.vectors import VectorType
from tests.node import unused_index


class VectorServer(NamedTuple):
    url: str
    type: VectorType
    """The best that it has."""


@pytest.fixture(
    scope="module",
    params=[
        pytest.param("bare", marks=pytest.mark.node),
        pytest.param("local", marks=pytest.mark.node),
        pytest.param("elastic", marks=pytest.mark.elasticsearch),
    ],
)
def vector_server(request):
    if request.param == "bare":
        yield VectorServer(request.getfixturevalue("bare_url"), VectorType.EXACT)
    elif request.param == "local":
        yield VectorServer(request.getfixturevalue("local_url"), VectorType.OPENSEARCH)
    else:
        with request.getfixturevalue("elastic").trusted() as url:
            yield VectorServer(url, VectorType.ELASTICSEARCH)


@pytest.fixture
def vector_index(vector_server):
    with unused_index(vector_server.url) as name:
        yield name
