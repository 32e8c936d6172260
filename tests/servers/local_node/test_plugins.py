"""Fetching and building the plugins. The mirrors hold what the shared node has downloaded."""

import base64
import os
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from indexer.common.errors import SetupError
from indexer.servers import local_node as node
from indexer.servers.local_node import control, maven, paths, plugins
from indexer.servers.local_node.catalog import DOWNLOADED, GUARD, KNN
from indexer.servers.local_node.install import Install, ensure_installed
from indexer.servers.local_node.plugins import ensure_plugins
from tests.pages import count, load, page

(POLISH,) = (plugin for plugin in DOWNLOADED if plugin.languages == "Polish")


@pytest.fixture
def shared_install(local_url):
    return ensure_installed(paths.make_programs_dir())


@pytest.fixture
def install(shared_install, tmp_path):
    """OpenSearch and Java alone, as 882d2a2 installed them."""
    bare = Install(tmp_path / "cache: mine" / "opensearch")
    bare.prefix.mkdir(parents=True)
    for name in ("bin", "libexec"):
        (bare.prefix / name).symlink_to(shared_install.prefix / name)
    return bare


@pytest.fixture
def mirror(shared_install, tmp_path, monkeypatch):
    folder = tmp_path / "my mirror"
    for artifact in (*KNN.artifacts, *POLISH.artifacts):
        (folder / artifact.path).parent.mkdir(parents=True)
        shutil.copy(shared_install.downloads / artifact.path, folder / artifact.path)
    monkeypatch.setenv("WARCDEX_MAVEN_MIRROR", str(folder))
    return folder


@pytest.fixture
def asked(mirror, monkeypatch):
    """Serves the mirror to ann, also as a proxy, and lists what it was asked for."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.path = self.path.removeprefix("http://mirror.test")
            if self.headers["authorization"] == f"Basic {base64.b64encode(b'ann:p@ss').decode()}":
                super().do_GET()
            else:
                self.send_error(401)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=mirror)) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("WARCDEX_MAVEN_MIRROR", "http://ann:p%40ss@mirror.test/")
        yield requests
        server.shutdown()


def test_two_starts_at_once_fetch_each_file_once_through_a_proxy(install, asked):
    with ThreadPoolExecutor() as pool:
        one, other = pool.map(lambda _: ensure_plugins(install, [POLISH, KNN]), range(2))
    assert one == other
    assert (one["analysis-stempel"] / "analysis-stempel.jar").exists()
    assert (one["opensearch-knn"] / "opensearch-knn-3.5.0.0.jar").exists()
    assert len(asked) == 2


def test_a_refusal_of_the_mirror_is_told_without_the_password(install, asked, monkeypatch, caplog):
    monkeypatch.setenv("WARCDEX_MAVEN_MIRROR", "http://ann:hunter2@mirror.test")
    assert ensure_plugins(install, [KNN]) == {}
    assert "HTTP 401" in caplog.text
    monkeypatch.setenv("WARCDEX_MAVEN_MIRROR", "http://ann:hunter2 #@mirror.test")
    assert ensure_plugins(install, [KNN]) == {}
    assert "hunter2" not in caplog.text


def test_a_file_with_a_wrong_checksum_costs_its_plugin_alone(install, mirror, caplog):
    with (mirror / POLISH.artifacts[0].path).open("ab") as jar:
        jar.write(b" ")
    assert list(ensure_plugins(install, [POLISH, KNN])) == ["opensearch-knn"]
    assert "wrong checksum" in caplog.text
    assert "fewer forms of a word in Polish" in caplog.text
    assert "search by meaning" not in caplog.text
    assert not list(install.prefix.parent.rglob("*stempel*"))


def test_a_plugin_is_built_again_from_kept_files_unless_they_have_changed(install, mirror):
    built = ensure_plugins(install, [KNN])
    shutil.rmtree(mirror)
    shutil.rmtree(install.plugins)
    assert ensure_plugins(install, [KNN]) == built
    shutil.rmtree(install.plugins)
    (install.downloads / KNN.artifacts[0].path).write_bytes(b"other")
    assert ensure_plugins(install, [KNN]) == {}


def test_the_guard_needs_no_download_and_the_node_can_read_it(install, tmp_path, monkeypatch):
    monkeypatch.setenv("WARCDEX_MAVEN_MIRROR", str(tmp_path / "absent"))
    usual = os.umask(0o077)
    try:
        (folder,) = ensure_plugins(install, [GUARD]).values()
    finally:
        os.umask(usual)
    assert all(path.stat().st_mode & 0o004 for path in (folder.parent, folder, *folder.iterdir()))


def test_a_silent_network_is_waited_for_once_a_day(install, monkeypatch, caplog):
    monkeypatch.setattr(maven, "_PATIENCE_SECONDS", 0.05)
    monkeypatch.setattr(plugins, "_SLOW_SECONDS", 0.01)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("WARCDEX_MAVEN_MIRROR", f"http://127.0.0.1:{silent.getsockname()[1]}")
        silent.setblocking(False)

        def was_asked():
            try:
                silent.accept()[0].close()
            except BlockingIOError:
                return False
            return True

        assert ensure_plugins(install, DOWNLOADED) == ensure_plugins(install, DOWNLOADED) == {}
        assert (was_asked(), was_asked()) == (True, False)
        (mark,) = install.prefix.glob("warcdex-no-answer-*")
        assert str(mark) in caplog.text

        with pytest.raises(SetupError):
            ensure_plugins(install, DOWNLOADED, needed=["opensearch-knn"])
        assert was_asked()
        os.utime(mark, (0, 0))
        ensure_plugins(install, DOWNLOADED)
        assert was_asked()


@pytest.mark.long
def test_a_node_starts_without_a_plugin_unless_its_indexes_were_made_with_it(
    shared_install, start_node, tmp_path, monkeypatch, caplog
):
    def out_of_reach(plugin):
        return plugin._replace(artifacts=(plugin.artifacts[0]._replace(sha256="0" * 64),))

    monkeypatch.setenv("WARCDEX_MAVEN_MIRROR", str(tmp_path / "absent"))
    monkeypatch.setattr(control, "DOWNLOADED", [POLISH, out_of_reach(KNN)])
    first = start_node(plugins=True)
    assert [plugin.name for plugin in first.lacking] == ["opensearch-knn"]
    assert "search by meaning scores every page" in caplog.text
    load(first.url, "kept", [page("one", lang="pl")])
    assert count(first.url, "kept") == 1
    node.stop(first.data_folder)

    def files():
        stored = [first.folder / "node.json", *first.folder.glob("data/**/*")]
        return {file: file.read_bytes() for file in stored if file.is_file()}

    before = files()
    monkeypatch.setattr(control, "DOWNLOADED", [out_of_reach(POLISH)])
    with pytest.raises(SetupError, match=r"analysis-stempel could not .* untouched.*MAVEN_MIRROR"):
        start_node(data_folder=first.data_folder)
    assert files() == before
