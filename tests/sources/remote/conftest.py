import pytest

from indexer.sources.remote import forbidden, patience
from tests.sources.remote.s3_server import running_seaweedfs, use_only
from tests.sources.remote.web_server import WebServer, serving


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(WebServer()) as server:
        use_only(server.url, monkeypatch)
        yield server


@pytest.fixture(scope="session")
def seaweedfs(tmp_path_factory):
    with running_seaweedfs(tmp_path_factory.mktemp("seaweedfs")) as client:
        yield client


@pytest.fixture
def s3(seaweedfs, monkeypatch):
    """A client that fills the buckets. warcdex itself is given the endpoint and no credentials."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    use_only(seaweedfs.meta.endpoint_url, monkeypatch)
    return seaweedfs


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(patience, "FIRST_PAUSE_SECONDS", 0.002)
    monkeypatch.setattr(patience, "FIRST_CONTACT_SECONDS", 0.1)
    monkeypatch.setattr(forbidden, "_last_served", {})
    monkeypatch.setattr(patience, "PATIENCE_SECONDS", 10)
    monkeypatch.setattr(patience, "_hosts_that_answered", set())
