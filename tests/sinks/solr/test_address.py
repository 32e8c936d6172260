import subprocess
import sys

import pytest

from indexer.common.errors import SetupError
from indexer.document.languages import FIELD_LANGUAGES, UNKNOWN
from indexer.servers.analysis import LANGUAGES
from indexer.servers.solr.server import SolrServer
from indexer.sinks.solr.sink import SolrSink


@pytest.fixture(autouse=True)
def no_account(monkeypatch):
    monkeypatch.delenv("WARCDEX_SOLR_USER", raising=False)
    monkeypatch.delenv("WARCDEX_SOLR_PASSWORD", raising=False)


@pytest.mark.parametrize(
    "typed",
    [
        "node",
        " NODE:8983/ ",
        "node/solr",
        "HTTP://node:8983",
        "http://node:8983/solr/",
        "http://node:8983/solr/#/",
        "http://node:8983/solr/#/~cloud?view=graph",
        "http://node:8983/solr/#/crawl/query?q=ada@example.org",
        "http://node:8983/solr/index.html#/",
        "http://node:8983/solr/ui/",
    ],
)
def test_one_server_has_one_address_however_it_is_typed(typed):
    assert SolrServer.at(typed) == SolrServer("http://node:8983/solr")


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("https://example.org", "https://example.org:443/solr"),
        ("https://example.org/search/", "https://example.org:443/search"),
        ("[::1]:8984", "http://[::1]:8984/solr"),
        ("solr", "http://solr:8983/solr"),
        ("ui", "http://ui:8983/solr"),
        ("http://ui", "http://ui:80/solr"),
    ],
)
def test_ports_and_paths_are_kept(typed, url):
    assert SolrServer.at(typed).url == SolrServer.at(url).url == url


def test_an_account_comes_from_the_address_or_the_environment_and_is_never_shown(monkeypatch):
    server = SolrServer.at("https://ada:p@ss/w%25rd@node:8983/solr/#/")
    assert server.account == ("ada", "p@ss/w%rd")
    assert "ada" not in f"{server} {server!r} {server.url}"
    monkeypatch.setenv("WARCDEX_SOLR_PASSWORD", "secret")
    assert SolrServer.at("ada@node").account == ("ada", "secret")
    with pytest.raises(SetupError, match="WARCDEX_SOLR_USER"):
        SolrServer.at("node")
    monkeypatch.setenv("WARCDEX_SOLR_USER", "grace")
    assert SolrServer.at("node").account == ("grace", "secret")


@pytest.mark.parametrize(
    "typed", ["", "ftp://node", "ada:secret", "a,b", "http://a/solr,http://b/solr", "node:99999"]
)
def test_a_wrong_address_is_refused_without_being_quoted(typed):
    with pytest.raises(SetupError, match="is not valid") as refusal:
        SolrServer.at(typed)
    assert "secret" not in str(refusal.value)


def test_a_collection_in_the_address_is_referred_to_its_flag():
    with pytest.raises(SetupError, match="`index=crawl`"):
        SolrServer.at("http://node:8983/solr/crawl/select?q=*:*")


@pytest.mark.parametrize("name", ["", "a/b", "..", "a b", "-a", "crawl-*", "admin", "é", "a" * 201])
def test_a_name_is_checked_before_it_goes_into_a_path(name):
    with pytest.raises(SetupError, match="cannot name a collection"):
        SolrSink(SolrServer.at("node"), name)


def test_every_language_has_an_analyzer():
    assert LANGUAGES.keys() == {*FIELD_LANGUAGES, UNKNOWN}


def test_workers_do_not_import_the_elasticsearch_client():
    code = "import sys, indexer.sinks.solr.sink; print('elasticsearch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
