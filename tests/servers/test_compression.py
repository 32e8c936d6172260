import pytest
from isal import igzip

from indexer.servers.elasticsearch.addresses import is_loopback
from indexer.servers.elasticsearch.connection import Server
from tests.pages import client_for, load, page


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "127.8.0.2", "::1", "[::1]"])
def test_this_machine_is_known_by_its_usual_names(host):
    assert is_loopback(host)


@pytest.mark.parametrize("host", ["node1", "192.0.2.1", "127.example.org", "localhost.example.org"])
def test_other_hosts_are_not_loopback(host):
    assert not is_loopback(host)


@pytest.mark.parametrize("far", [False, True])
def test_only_requests_to_another_machine_are_compressed(es_url, index_name, monkeypatch, far):
    compressed, compress = [], igzip.compress
    monkeypatch.setattr(igzip, "compress", lambda *a: compressed.append(a[0]) or compress(*a))
    # While the local node is still known as this machine's, and so gets its password.
    server = Server.at([es_url])
    monkeypatch.setattr(Server, "at", lambda *_: server)
    if far:
        monkeypatch.setattr(
            "indexer.servers.elasticsearch.connection.is_loopback", lambda host: False
        )
    document = page(1, "Größe und Gewicht.")
    assert load(es_url, index_name, [document]).indexed == 1
    assert any(document.body.encode() in body for body in compressed) == far
    stored = client_for(es_url).get(index=index_name, id=document.uuid)
    assert stored["_source"] == document.fields()
    assert ("content-encoding" in stored.meta.headers) <= far
