import pytest


@pytest.fixture(scope="session")
def es_url(local_url):
    """These tests are about the local node, so they do not run on Elasticsearch too."""
    return local_url
