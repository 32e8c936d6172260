"""An archive over time, on each kind of server."""

from contextlib import contextmanager

import pytest

from indexer.common.web_addresses import registered_domain
from indexer.document.field_style import FieldStyle
from indexer.extract.address import split_address
from indexer.search.api import open_searcher
from indexer.search.request import SearchRequest
from tests.node import unused_index
from tests.pages import page
from tests.solr import collection_name, delete_collection, load_solr
from tests.vectors import COMPASS, load_vectors

SERVERS = [
    pytest.param("opensearch", marks=pytest.mark.node),
    pytest.param("elasticsearch", marks=pytest.mark.elasticsearch),
    pytest.param("solr", marks=pytest.mark.solr),
    pytest.param("solr-unsharded", marks=pytest.mark.solr),
]


def capture(name, url, day, body, lang="en", **fields):
    """Its name is its TREC id. Pages with the same body are copies."""
    address = split_address(url)._asdict() if url else {}
    usual = {
        "warc_date": day and f"{day}T12:00:00Z",
        "domain": registered_domain(address.get("hostname", "")),
        "content_type": "text/html",
        "content_hash": body,
    }
    return page(name, body, lang, url=url, trec_id=str(name), **usual | address | fields)


@contextmanager
def holding(request, documents):
    """Gives the keywords that name the index on the server `request.param`."""
    if request.param.startswith("solr"):
        shards = 2 if request.param == "solr" else 1
        url, name = request.getfixturevalue("solr"), collection_name()
        assert load_solr(url, name, documents, vectors=COMPASS, index_shards=shards).failures == []
        yield {"solr": url, "index": name}
        delete_collection(url, name)
    elif request.param == "elasticsearch":
        with request.getfixturevalue("elastic").trusted() as url, unused_index(url) as name:
            load_vectors(url, name, documents, index_shards=2)
            yield {"es": url, "index": name}
    else:
        with unused_index(url := request.getfixturevalue("local_url")) as name:
            load_vectors(url, name, documents, index_shards=2, style=FieldStyle.UNDERSCORE)
            yield {"es": url, "index": name}


def searcher_of(place):
    return open_searcher(place.get("es", ()), place.get("solr"), place["index"], None, None)


def check_without_later_fields(place, documents):
    """For what the first release has stored, which has no `domain` and no `collection`."""
    with searcher_of(place) as searcher:
        report = searcher.report(10)
        commonest = report.domains.values[0]
        found = searcher.search(
            SearchRequest("-collection:x", domain=commonest.value, sort="oldest", facets=True)
        )
        assert searcher.search(SearchRequest("Page", collection="x")).total == 0
    assert (report.documents, report.revisits, report.collections.none) == (documents, 0, documents)
    assert (found.total, found.collections) == (commonest.count, [])
    assert found.years == [(row.value, row.count) for row in report.years.values]
