import logging
import shutil
import socket
from types import SimpleNamespace

import pytest

from indexer.common.errors import SetupError
from indexer.servers.local_node.install import OPENSEARCH_VERSION, Install, ensure_installed


@pytest.fixture
def offline(monkeypatch):
    """Sends all downloads to a proxy that refuses them."""
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        for name in ("https_proxy", "HTTPS_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        yield


def test_half_an_install_is_redone_and_without_a_network_the_way_out_is_named(
    offline, tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**10))
    half = Install(tmp_path / f"opensearch-{OPENSEARCH_VERSION}")
    half.opensearch.mkdir(parents=True)
    half.java.parent.mkdir()
    half.java.touch()
    caplog.set_level(logging.INFO, "indexer")

    with pytest.raises(SetupError, match=r"conda-forge.*network.*`es`") as refusal:
        ensure_installed(tmp_path)

    assert "Traceback" not in str(refusal.value)
    assert "about 360 MB" in caplog.text
    assert not half.java.exists()


def test_a_full_disk_is_refused_before_any_download(offline, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=900 * 10**6))
    with pytest.raises(SetupError, match=r"needs 1,600 MB .* has 900 MB free"):
        ensure_installed(tmp_path)
