"""Searching an archive over time, and its report."""

import json
from collections import Counter
from datetime import date, timedelta

import pytest

from indexer import search_index
from indexer.common.errors import QueryError
from indexer.common.trec import Topic, as_written
from indexer.search.queries.media_types import SHORT_NAMES
from indexer.search.request import MODES, SearchRequest
from tests.search.archive import SERVERS, capture, holding, searcher_of
from tests.vectors import COMPASS, pointing, use_compass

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
CHARTERS = [
    capture("c19", "http://c.org/", "2019-05-01", "charter"),
    capture("c20", "https://www.c.org/", "2020-05-01", "charter", revisit_of="0"),
    capture("c21", "HTTP://C.org:80/#top", "2021-05-01", "charter amended and longer"),
    capture("c22", "https://c.org/", "2022-05-01", "moved away"),
    capture("mirror", "https://mirror.org/c", "2018-05-01", "charter"),
    capture("query", "http://c.org/?a", "2017-05-01", "charter of some other and lesser kind"),
    capture("port", "http://c.org:8080/", "", "charter of yet another and much lesser kind"),
]


def near(degrees):
    return {"embedding": pointing(degrees), "embedding_model": COMPASS.model}


def day(number):
    return str(date(2010, 1, 1) + timedelta(number))


# One address outranks all others with over 1,000 captures, and its text changes daily.
DAILY = 1050
NEWS = [
    *(
        capture(f"day{n}", "http://news.org/", day(n), f"news w{n}", **near(0))
        for n in range(DAILY)
    ),
    *(
        capture(f"story{n:02}", f"http://news.org/{n:02}", day(n), f"news of w{n}", **near(10 + n))
        for n in range(12)
    ),
    *(
        capture(
            f"row{n}",
            "",
            "",
            f"news in row w{n} too",
            date=f"200{n}-01-01T00:00:00Z",
            **near(50 + n),
        )
        for n in range(3)
    ),
]
# All tie, and the two spellings of an address lie far apart.
MOVED = [
    capture(f"{scheme}{n:02}", f"{scheme}://tie.org/{n:02}", year, f"tie {scheme}{n}")
    for scheme, year in (("http", "2014-01-01"), ("https", "2024-01-01"))
    for n in range(40)
]
# The same page at many addresses, each of which has also had a text of its own.
MIRRORED = [
    *(capture(f"new{n:02}", f"http://m.org/{n:02}", "2024-01-01", "echo") for n in range(40)),
    *(capture(f"old{n}", f"http://m.org/{n:02}", "2014-01-01", f"echo w{n}") for n in range(40)),
    capture("faint", "http://faint.org/", "2014-01-01", "echo heard from very far away"),
]
LONG = [capture(f"long{n}", f"http://l.org/{'a' * 9000}", day(n), "lengthy") for n in range(40)]
DOCUMENTS = [*YAKS, *CHARTERS, *NEWS, *MOVED, *MIRRORED, *LONG]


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


def test_an_address_is_one_hit_with_all_its_captures(place):
    found = search_index("charter", **place)
    assert found.total == 6
    assert [
        (hit.trec_id, hit.captures, hit.first_capture, hit.last_capture, hit.copies)
        for hit in found.hits
    ] == [
        ("c20", 4, "2019-05-01T12:00:00Z", "2022-05-01T12:00:00Z", 1),
        ("query", 1, "2017-05-01T12:00:00Z", "2017-05-01T12:00:00Z", 0),
        ("port", 1, None, None, 0),
    ]
    every = search_index("charter", **place, collapse=False).hits
    assert [(hit.captures, hit.copies) for hit in every if hit.trec_id[0] == "c"] == [(4, 0)] * 3


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"year": 2019}, "c19"),
        ({"year": 2022}, ""),
        ({"sort": "newest"}, "c21 mirror query port"),
        ({"sort": "oldest"}, "query mirror port"),
        ({"sort": "date", "collapse": False}, "c21 c20 c19 mirror query port"),
    ],
)
def test_a_matching_capture_stands_for_its_address(place, options, expected):
    assert names(search_index("charter", **place, **options)) == expected.split()


def test_all_kinds_of_dates_are_sorted_together(place):
    oldest = ["old", "served", "clock", "pdf", "docx", "xhtml"]
    assert names(search_index("yak", **place, sort="oldest")) == [*oldest, "undated"]
    assert names(search_index("yak", **place, sort="newest")) == [*reversed(oldest), "undated"]


@pytest.mark.parametrize("mode", MODES)
def test_many_captures_neither_fill_the_page_nor_starve_it(place, mode, monkeypatch):
    use_compass(monkeypatch)
    first, second = (search_index("news", **place, mode=mode, page=page) for page in (1, 2))
    assert (len(first.hits), first.has_next, second.has_next) == (10, True, False)
    (daily, *others) = first.hits + second.hits
    assert (daily.url, daily.captures, daily.copies) == ("http://news.org/", DAILY, 0)
    assert sorted(hit.trec_id for hit in others) == sorted(one.trec_id for one in NEWS[DAILY:])
    assert mode != "keyword" or (daily.trec_id, first.total) == (f"day{DAILY - 1}", len(NEWS))


@pytest.mark.parametrize("mode", ["semantic", "hybrid"])
def test_a_search_by_meaning_filters_and_sorts(place, mode, monkeypatch):
    use_compass(monkeypatch)
    asked = {"mode": mode, "sort": "newest", "facets": True, **place}
    found = search_index("news before:2010-01-03", **asked)
    assert names(found)[2:] == ["story00", "row2", "row1", "row0"]
    assert sorted(names(found)[:2]) == ["day1", "story01"]
    found = search_index("news before:2010-01-03", **asked, year=2001)
    assert (names(found), found.years) == (["row1"], [(2000, 1), (2001, 1), (2002, 1), (2010, 4)])


def test_among_equal_scores_the_newest_spelling_is_shown_once(place):
    pages = [search_index("site:tie.org", **place, size=15, page=page) for page in (1, 2, 3)]
    assert [name for one in pages for name in names(one)] == [f"https{n:02}" for n in range(40)]


def test_an_address_whose_best_capture_is_a_copy_has_no_hit(place):
    hits = search_index("echo", **place).hits
    assert [(hit.trec_id, hit.copies) for hit in hits] == [("new00", 39), ("faint", 0)]


def test_an_address_too_long_for_the_server_is_still_shown_once(place):
    assert [hit.url for hit in search_index("lengthy", **place).hits] == [LONG[0].url]


def test_a_run_has_every_capture_and_no_other_order(place):
    topics = [Topic("1", "charter")]
    with searcher_of(place) as searcher:
        ((_, ranking),) = searcher.rank_topics(topics, SearchRequest())
        assert list(as_written(ranking)) == ["mirror", "c20", "c19", "c21", "query", "port"]
        with pytest.raises(QueryError, match="`sort`"):
            next(searcher.rank_topics(topics, SearchRequest(sort="newest")))


def test_the_report_counts_every_document_once_in_each_table(place, monkeypatch):
    for server in ("elasticsearch", "solr"):
        monkeypatch.setattr(f"indexer.search.{server}.inventory.VALUES_AT_ONCE", 2)
    with searcher_of(place) as searcher:
        whole, cut = searcher.report(100), searcher.report(2)
    assert (whole.documents, whole.revisits) == (len(DOCUMENTS), 1)
    assert (whole.first_capture[:10], whole.last_capture[:10]) == ("1815-12-10", "2024-01-01")
    values = {
        "years": lambda one: int((one.warc_date or one.date)[:4] or 0),
        "domains": lambda one: one.domain or one.hostname.removeprefix("x."),
        "languages": lambda one: one.lang,
        "types": lambda one: one.content_type,
        "collections": lambda one: one.collection,
    }
    for name, value in values.items():
        table, expected = getattr(whole, name), Counter(filter(None, map(value, DOCUMENTS)))
        assert {row.value: row.count for row in table.values} == expected
        assert (table.others, table.total, getattr(cut, name).total) == (0, *[len(DOCUMENTS)] * 2)
    assert [row.value for row in cut.domains.values] == ["news.org", "m.org"]
    assert cut.years == whole.years


@pytest.mark.parametrize("place", SERVERS[3:], indirect=True)
def test_the_commands_show_captures_and_tables(place, warcdex):
    flags = [f"--{name}={value}" for name, value in place.items()]
    shown = warcdex("search", "charter", *flags).stdout
    assert "\n   2020-05-01, one of 4 captures from 2019-05-01 to 2022-05-01\n" in shown
    assert "\n   2017-05-01\n" in shown
    assert shown.endswith("6 matching captures, with each address and its copies shown once.\n")
    tables = [
        part.splitlines() for part in warcdex("report", "--top=1", *flags).stdout.split("\n\n")
    ]
    assert [row.split()[::2] for row in tables[-1]] == [
        ["Documents", "Collection"],
        ["1", "Vote"],
        ["1", "(others)"],
        [f"{len(DOCUMENTS) - 2:,}", "(none)"],
    ]
    assert json.loads(warcdex("report", "--top=1", "--json", *flags).stdout)["collections"] == {
        "values": [{"value": "Vote", "count": 1}],
        "others": 1,
        "none": len(DOCUMENTS) - 2,
    }
