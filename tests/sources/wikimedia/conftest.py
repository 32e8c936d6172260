import pytest

from tests.sources.remote.conftest import short_pauses  # noqa: F401
from tests.sources.remote.web_server import serving
from tests.sources.wikimedia.mirror import Mirror


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(Mirror()) as server:
        yield server
