"""Searching an archive over time, and its report."""

import pytest

from indexer import search_index
from indexer.search.media_types import SHORT_NAMES
from tests.search.archive import SERVERS, capture, holding

(DOCX,) = SHORT_NAMES["docx"]
YAKS = [
    capture("clock", "http://a.org/", "2020-01-01", "yak a", date="2019-12-31T23:00:00Z"),
    capture("served", "http://x.b.co.uk/", "", "yak b", date="2009-02-03T04:05:06Z", domain=""),
    capture("old", "", "", "yak c", date="1815-12-10T00:00:00Z", content_type="text/plain"),
    capture("undated", "", "", "yak d", content_type="text/plain"),
    capture("pdf", "http://b.co.uk/p", "2020-12-31", "yak e", "de", content_type="application/pdf"),
    capture("docx", "http://a.org/d", "2021-01-01", "yak f", content_type=DOCX, collection="Vote"),
    capture("xhtml", "http://nota.org/", "2021-06-01", "yak g", "de", collection="Vote 2021",
            content_type="application/xhtml+xml"),
]  # fmt: skip
DOCUMENTS = [*YAKS]


@pytest.fixture(scope="module", params=SERVERS)
def place(request):
    with holding(request, DOCUMENTS) as place:
        yield place


def names(results):
    return [hit.trec_id for hit in results.hits]


@pytest.mark.parametrize(
    ("query", "options", "expected"),
    [
        ("date:2019", {}, ""),
        ("date:2020", {}, "clock pdf"),
        ("before:2020", {}, "served old"),
        ("-after:2009", {}, "old undated"),
        ("", {"year": 2009}, "served"),
        ("type:html", {}, "clock served xhtml"),
        ("filetype:PDF type:docx", {}, "pdf docx"),
        ("-type:html", {"type": "Text/Plain"}, "old undated"),
        ("domain:a.org", {}, "clock docx"),
        ("", {"domain": "B.co.uk"}, "served pdf"),
        ("collection:Vote", {}, "docx"),
        ('collection:"Vote 2021"', {}, "xhtml"),
        ("", {"collection": "Vote 2021"}, "xhtml"),
        ("", {"collection": "*' ${x}"}, ""),
    ],
)
def test_what_passes(place, query, options, expected):
    assert sorted(names(search_index(f"yak {query}", **place, **options))) == sorted(
        expected.split()
    )


def test_a_hit_has_the_date_of_its_capture(place):
    hits = {hit.trec_id: hit for hit in search_index("yak", **place).hits}
    assert [hits[name].date for name in ("clock", "served", "undated")] == [
        "2020-01-01T12:00:00Z",
        "2009-02-03T04:05:06Z",
        None,
    ]
    assert (hits["docx"].content_type, hits["docx"].collection) == (DOCX, "Vote")


def test_facets_count_years_types_and_collections(place):
    found = search_index("yak", **place, facets=True, size=0)
    assert found.years == [(1815, 1), (2009, 1), (2020, 2), (2021, 2)]
    assert found.types[:2] == [("text/html", 2), ("text/plain", 2)]
    assert found.collections == [("Vote", 1), ("Vote 2021", 1)]


def test_the_other_years_and_languages_stay_on_offer(place):
    found = search_index("yak", **place, facets=True, year=2020, lang="de")
    assert (names(found), found.total, found.types) == (["pdf"], 1, [("application/pdf", 1)])
    assert (found.years, found.languages) == ([(2020, 1), (2021, 1)], [("de", 1), ("en", 1)])
