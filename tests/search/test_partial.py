"""An answer from part of an index never looks whole."""

import json

import pytest

from indexer.common.errors import SetupError
from indexer.common.trec import Topic
from indexer.search.api import open_searcher
from indexer.search.elasticsearch.searcher import ElasticsearchSearcher
from indexer.search.request import MODES, SearchRequest
from tests.outages import index_shard_away, unload_index_shard
from tests.pages import client_for
from tests.proxy import proxy
from tests.search.web.site import serving
from tests.solr import load_solr
from tests.vectors import COMPASS, load_vectors, page_at, use_compass

INDEX = "test-partial"
PAGES = [page_at(n, n, "A heron.", "en" if n % 2 else "de") for n in range(20)]
TOPICS = [Topic("1", "heron")]


@pytest.fixture(autouse=True)
def compass(monkeypatch):
    use_compass(monkeypatch)


@pytest.fixture(scope="module")
def url(es_url):
    load_vectors(es_url, INDEX, PAGES, index_shards=2)
    yield es_url
    client_for(es_url).indices.delete(index=INDEX)


def assert_partial(searcher):
    for mode in MODES:
        found = searcher.search(SearchRequest("heron", mode=mode, facets=True))
        assert found.partial is True
        assert 0 < found.total < len(PAGES)
        assert "heron" in found.hits[0].snippet
        with pytest.raises(SetupError, match="topic 1 may lack hits"):
            next(searcher.rank_topics(TOPICS, SearchRequest(mode=mode)))
    assert searcher.search(SearchRequest("absent")).partial is True
    with pytest.raises(SetupError, match="cannot be counted"):
        searcher.report(10)


def test_results_are_partial_for_as_long_as_an_index_shard_is_missing(url):
    with ElasticsearchSearcher([url], INDEX) as searcher:
        with index_shard_away(url, INDEX):
            assert_partial(searcher)
        found = searcher.search(SearchRequest("heron"))
        assert (found.partial, found.total) == (False, len(PAGES))


def test_solr_answers_from_the_index_shards_that_it_has_and_says_so(solr, collection):
    load_solr(solr, collection, PAGES, vectors=COMPASS, index_shards=2)
    with open_searcher((), solr, collection, None, None) as searcher:
        assert searcher.search(SearchRequest("heron")).partial is False
        unload_index_shard(solr, collection)
        assert_partial(searcher)


def test_the_page_and_the_api_say_so_and_deny_no_document(url):
    with serving(url, INDEX) as site:
        assert not site.get(q="heron").all("[role=alert]")
        with index_shard_away(url, INDEX):
            assert site.get("/api/search", q="heron").json["partial"] is True
            for query in ("heron", "absent"):
                assert "partial" in site.get(q=query).texts("[role=alert]")[0]
            for route in ("/documents", "/api/documents"):
                assert {site.get(f"{route}/{one.uuid}").status for one in PAGES} == {200, 503}


def test_the_command_says_so_and_writes_no_run(url, warcdex, tmp_path):
    (topics := tmp_path / "topics").write_text("1\theron\n")
    call = ["search", "--es", url, "--index", INDEX]
    with index_shard_away(url, INDEX):
        assert json.loads(warcdex(*call, "heron", "--json").stdout)["partial"] is True
        assert "results are partial" in warcdex(*call, "heron").stdout
        result = warcdex(*call, "--topics", topics, "--run", tmp_path / "run")
    assert (result.returncode, list(tmp_path.iterdir())) == (2, [topics])


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "flaw", [{"timed_out": True}, {"_shards": {"total": 2, "successful": 1, "failed": 1}}], ids=str
)
def test_a_flaw_in_any_one_request_of_a_search_counts(url, mode, flaw):
    """A server cannot be made to fail at a chosen moment."""
    client, flawed, seen = client_for(url), None, []

    def interfere(request):
        if "_msearch" not in request.path:
            return None
        answer = client.msearch(index=INDEX, searches=request.body).body
        for one in answer["responses"]:
            one.update(flaw if len(seen) == flawed else {})
            seen.append(one)
        return 200, json.dumps(answer).encode()

    with proxy(url, interfere) as between, ElasticsearchSearcher([between], INDEX) as searcher:
        assert not searcher.search(SearchRequest("heron", mode=mode, facets=True)).partial
        assert len(seen) > 4
        for flawed in range(len(seen)):
            seen.clear()
            assert searcher.search(SearchRequest("heron", mode=mode, facets=True)).partial, flawed
