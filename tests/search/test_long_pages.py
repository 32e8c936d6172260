"""Hits whose texts are long. A server's own snippets of these would outlast the time-out."""

from functools import partial

import pytest

from indexer.search.api import search_index
from tests.pages import client_for, load, page
from tests.solr import collection_name, load_solr

FILLER = "Some words of filler. " * 6000
PAGES = [
    *(page(f"heron{n}", "A heron flies. " * 20_000) for n in range(10)),
    page("endless", "stork flies " * 25_000),
    page("unspaced", "硬盘分区安装" * 20_000 + "光驱", "zh"),
    page("late", FILLER + "The narwhals <em>swim</em> north."),
    page("menu", "Short.", full_body="Short.\n\n" + "A gnu grazes. " * 20_000),
    page("footer", FILLER, full_body=FILLER + "\n\nAsk the okapi\n\nImprint"),
    page("stemmed", "Kurz.", "de", full_body="Kurz.\n\nUnser Haus\n\nImpressum"),
    page("titled", FILLER, title="Tapir"),
]


@pytest.fixture(scope="module")
def on_search_server(es_url):
    load(es_url, name := collection_name(), PAGES)
    yield partial(search_index, es=[es_url], index=name)
    client_for(es_url).indices.delete(index=name)


def marks(hit):
    return {hit.snippet[start:end] for start, end in hit.highlights}


def check(search):
    hits = search("heron").hits
    assert [marks(hit) for hit in hits] == [{"heron"}] * 10
    assert all(150 < len(hit.snippet) < 300 for hit in hits)
    for query in ("光驱", "gnu", "stork"):
        assert marks(*search(query).hits) == {query}
    assert marks(*search("narwhal").hits) == {"narwhals"}
    assert search("narwhal").hits[0].snippet == "The narwhals <em>swim</em> north."
    assert search("okapi").hits[0].snippet == "Ask the okapi"
    assert search("Häuser").hits[0].snippet == "Unser Haus"
    assert search("tapir").hits[0].snippet.startswith("Some words of filler.")


def test_long_pages_have_short_snippets_with_their_matches(on_search_server):
    check(on_search_server)


def test_they_have_them_on_solr_too(solr, collection):
    load_solr(solr, collection, PAGES)
    check(partial(search_index, solr=solr, index=collection))
