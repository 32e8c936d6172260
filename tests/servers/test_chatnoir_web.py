"""The underscore style, asked as chatnoir-web asks it."""

import pytest

from indexer.document.field_style import FieldStyle
from indexer.search.api import search_index
from tests.node import unused_index
from tests.pages import count, load, page

PAGES = [
    page("en", "This is a history of the solar system.", hostname="sun.example", path="/a"),
    page("de", "Die Geschichte des Sonnensystems.", "de", hostname="sonne.example", path="/b"),
    page("terse", "Solar wind."),
]


@pytest.fixture(scope="module")
def index(es_url):
    with unused_index(es_url) as name:
        load(es_url, name, PAGES, style=FieldStyle.UNDERSCORE)
        yield name


@pytest.mark.parametrize(
    ("lang", "query", "pages"),
    [
        ("en", "history of the solar system", 1),
        ("en", "this history of systems sun", 1),
        ("en", '"history of the solar system"', 1),
        ("en", "history of the moon", 0),
        ("de", "die Geschichte des Sonnensystems", 1),
    ],
)
def test_its_query_may_have_stop_words(es_url, index, lang, query, pages):
    texts = [f"{name}_lang_{lang}" for name in ("title", "body", "meta_desc", "meta_keywords")]
    address = ["warc_target_hostname", "warc_target_hostname.raw", "warc_target_path"]
    asked = {"query": query, "fields": texts + address, "default_operator": "and"}
    assert count(es_url, index, {"simple_query_string": asked}) == pages


def test_our_own_search_still_needs_no_stop_word(es_url, index):
    (hit,) = search_index("the solar wind", es=[es_url], index=index).hits
    assert hit.url.endswith("terse")
