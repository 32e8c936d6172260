"""The real client against a small hub, which can move on to a new revision or go down."""

import hashlib
import json
import shutil
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from huggingface_hub import constants, file_download, hf_api

from indexer.common.errors import SetupError
from indexer.enrich.models import hub as client
from indexer.enrich.models.embedding import QueryEncoder, open_embedding
from indexer.enrich.models.entities import open_entities
from tests.enrich.models import tiny

NAME, OLD, NEW = "sentence-transformers/tiny", "a" * 40, "b" * 40


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        hub.asked.append(path)
        if hub.down:
            return
        revision = next((each for each in (OLD, NEW) if each in path), hub.newest)
        folder, status = hub.folder / revision, 200
        if NAME not in path:
            status, body = 401, b""
        elif path.startswith("/api/"):
            files = [{"rfilename": str(file.relative_to(folder))} for file in folder.rglob("*.*")]
            body = json.dumps({"id": NAME, "sha": revision, "siblings": files}).encode()
        else:
            body = (folder / path.partition(f"{revision}/")[2]).read_bytes()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", revision)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder, server.cache = tmp_path / "hub", tmp_path / "cache"
        server.asked, server.newest, server.down = [], OLD, False
        tiny.embedding_model(server.folder / OLD)
        tiny.embedding_model(server.folder / NEW, dense=5)
        url = f"http://127.0.0.1:{server.server_port}"
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(hf_api.api, "endpoint", url)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        for module in (constants, file_download):  # Older clients keep a copy.
            monkeypatch.setattr(module, "HUGGINGFACE_CO_URL_TEMPLATE", template, raising=False)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(server.cache))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def embed(enricher):
    enricher.start(1)
    return enricher.enrich([{"title": "Moon"}])[0]


def test_a_cached_model_asks_the_hub_nothing(hub):
    first = open_embedding(NAME)
    hub.asked.clear()
    again = open_embedding("tiny")
    assert again.description == first.description
    assert embed(again) == {
        "embedding": QueryEncoder(NAME).encode(["Moon"])[0],
        "embedding_model": NAME,
    }
    assert hub.asked == []


def test_a_cached_model_without_modules_asks_nothing_either(hub, caplog):
    (hub.folder / OLD / "modules.json").unlink()
    open_embedding(NAME)
    hub.down = True
    assert len(embed(open_embedding(NAME))["embedding"]) == tiny.WIDTH
    assert "the mean of its tokens" in caplog.text


def test_a_cache_that_lacks_the_pooling_is_completed(hub):
    open_embedding(NAME)
    (client.snapshot(NAME, OLD) / "modules.json").unlink()
    assert "modules.json" in open_embedding(NAME).model.files


def test_a_worker_with_its_own_cache_fetches_the_drivers_revision(hub):
    enricher = open_embedding(NAME)
    expected = embed(enricher)
    shutil.rmtree(hub.cache)
    hub.newest = NEW
    assert embed(enricher) == expected
    assert open_embedding(NAME).description.version != enricher.description.version


def test_a_worker_without_cache_or_hub_says_what_to_do(hub):
    enricher = open_embedding(NAME)
    shutil.rmtree(hub.cache)
    hub.down = True
    with pytest.raises(SetupError, match=r"cannot be fetched .* set HF_HOME"):
        enricher.start(1)


def test_a_mistyped_name_is_named(hub):
    with pytest.raises(SetupError, match=r"gives no model owner/tinny .* Check the spelling"):
        open_embedding("owner/tinny")


def test_a_model_of_the_wrong_kind_is_refused_before_its_weights_are_fetched(hub):
    with pytest.raises(SetupError, match="no labels for named entities"):
        open_entities(NAME)
    assert not [path for path in hub.asked if "safetensors" in path]


def test_a_large_download_gets_one_notice_and_no_other_output(hub, monkeypatch, caplog, capfd):
    monkeypatch.setattr(client, "_LARGE_BYTES", 100)
    with caplog.at_level("INFO", "indexer"):
        embed(open_embedding(NAME))
    assert [message.partition(" (")[0] for message in caplog.messages] == [
        f"Downloading the model {NAME}"
    ]
    assert capfd.readouterr() == ("", "")


def test_a_cache_that_cannot_be_written_is_named(hub):
    hub.cache.write_text("")
    with pytest.raises(SetupError, match="Cannot store the model"):
        open_embedding(NAME)
