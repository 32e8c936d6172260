import base64
import pickle
import socket
from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.common.errors import SetupError
from indexer.servers.elasticsearch.connection import Server, session
from tests.proxy import DROP, proxy


@pytest.mark.parametrize(
    ("typed", "urls"),
    [
        (["node"], ["http://node:9200"]),
        (["a, b:9201,", "c", "A"], ["http://a:9200", "http://b:9201", "http://c:9200"]),
        (["HTTPS://es.example.org/search/"], ["https://es.example.org:443/search"]),
        (["http://es.example.org"], ["http://es.example.org:80"]),
        (["[::1]", "[::1]:9201"], ["http://[::1]:9200", "http://[::1]:9201"]),
        (["ann:secret@a,b"], ["http://a:9200", "http://b:9200"]),
    ],
)
def test_addresses_are_completed(typed, urls):
    assert list(Server.at(typed).urls) == urls


@pytest.mark.parametrize(
    "typed",
    [
        *("", "a:99999", "ftp://a", "a b", "http://", "http://ann:secret", "ann:secret@"),
        *("http://ann:12,secret@a", "ann:secret@a,bob:secret@b", "http://[secret"),
    ],
)
def test_a_bad_address_is_refused_without_being_quoted(typed):
    with pytest.raises(SetupError, match="`es`") as raised:
        Server.at([typed])
    assert "secret" not in str(raised.value)


@settings(derandomize=True)
@given(st.text(st.characters(codec="utf-8")), st.text("@/#?:[]x", min_size=1))
def test_any_password_arrives_and_is_never_shown(escaped, raw):
    server = Server.at([f"https://ann:{quote(escaped)}secret{raw}@node:9200/es"])
    assert server.urls == ("https://node:9200/es",)
    sent = pickle.loads(pickle.dumps(server)).authorization.removeprefix("Basic ")
    assert base64.b64decode(sent).decode() == f"ann:{escaped}secret{raw}"
    assert "secret" not in f"{server} {server!r}"


def test_no_address_means_the_local_node(local_url):
    assert Server.at([]) == replace(Server.at(local_url), local=True)


def test_credentials_and_path_prefix_reach_the_server(es_url):
    seen = []
    with (
        proxy(es_url, seen.append, prefix="/es") as url,
        session(Server.at([url.replace("//", "//ann:secret@")])) as client,
    ):
        assert client.cluster.health()["number_of_nodes"] == 1
    assert seen[-1].path == "/es/_cluster/health"
    assert seen[-1].authorization == f"Basic {base64.b64encode(b'ann:secret').decode()}"


def test_a_node_that_is_down_is_passed_over(es_url):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with session(Server.at([es_url, f"127.0.0.1:{closed.getsockname()[1]}"])) as client:
            assert all(client.info()["version"] for _ in range(4))


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((401, b"Unauthorized"), "needs a valid user and password"),
        ((200, b"<h1>It works</h1>"), "not as Elasticsearch or OpenSearch"),
        ((200, b'{"version": "1.2"}'), "not as Elasticsearch or OpenSearch"),
        ((404, b"<h1>Not found</h1>"), "not as Elasticsearch or OpenSearch"),
        ((200, b'{"version": {"number": "6.8.0"}}'), "6.8.0, which is too old"),
    ],
)
def test_a_server_that_cannot_be_used_is_explained(answer, message):
    with (
        proxy(None, lambda _: answer) as url,
        pytest.raises(SetupError, match=message),
        session(Server.at([url])),
    ):
        pass


def test_https_to_a_plain_port_is_explained(local_url):
    with (
        pytest.raises(SetupError, match="https"),
        session(Server.at([local_url.replace("http", "https")])),
    ):
        pass


def test_credentials_go_in_clear_only_to_a_server_that_answers_in_clear(local_url, monkeypatch):
    monkeypatch.setattr("indexer.servers.elasticsearch.connection.is_loopback", lambda host: False)
    seen = []

    def sent(answer):
        seen.clear()
        with (
            proxy(local_url, lambda request: seen.append(request.authorization) or answer) as url,
            suppress(SetupError),
            session(Server.at(url.replace("//", "//ann:secret@"))),
        ):
            pass
        return list(map(bool, seen))

    # A server with TLS hangs up on plain http.
    assert sent(DROP) == [False]
    assert sent((401, b"{}")) == [False, True]
