"""The routes of captures, on an index of real archives."""

import shutil

import pytest

from indexer.common.errors import SetupError
from indexer.document.field_style import FieldStyle
from indexer.search.holdings.api import Holdings
from tests.pages import load
from tests.search.web.crawl import (
    BUSY,
    BUSY_CAPTURES,
    CHARTER,
    REPORT,
    RUSSIAN,
    STAFF,
    loaded_crawl,
)
from tests.search.web.site import serving


@pytest.fixture(scope="module")
def folder(es_url, tmp_path_factory):
    return tmp_path_factory.mktemp("archives")


@pytest.fixture(scope="module")
def loaded(es_url, folder):
    with loaded_crawl(es_url, folder) as loaded:
        yield loaded


@pytest.fixture(scope="module")
def site(es_url, folder, loaded):
    with serving(es_url, loaded[0], [folder / "allowed"]) as site:
        yield site


@pytest.fixture(scope="module")
def path(loaded):
    return {name: f"/captures/{one.uuid}" for name, one in loaded[1].items()}


def frame_of(site, answer):
    (frame,) = answer.all("iframe[sandbox]")
    return site.get(frame.attributes["src"])


def test_a_hit_stands_for_its_captures_and_lists_them(site, path):
    hits = site.get(q="charter")
    assert hits.texts(".hit .all") == ["3 captures, 2014-03-01 to 2019-07-01"]
    assert hits.texts("h1") == ["3 matching captures"]
    listed = site.get(*hits.links(".hit .all"))
    assert listed.links(".captures a") == [
        f"{path[f'charter-{n}']}?q=charter" for n in (2014, 2016, 2019)
    ]
    assert ["changed" in one for one in listed.texts(".captures li")] == [False, True, False]


def test_a_capture_is_framed_under_its_date_address_and_neighbours(site, path):
    answer = site.get(path["charter-2016"], q="charter", sort="oldest")
    assert answer.texts(".when span")[:2] == ["Captured 2016-05-01 12:00:00 UTC", CHARTER]
    assert answer.texts(".years a") == ["2014 1", "2016 1", "2019 1"]
    assert answer.texts(".years [aria-current]") == ["2016 1"]
    others = [f"{path[name]}?q=charter&sort=oldest" for name in ("charter-2014", "charter-2019")]
    assert answer.links(".bar [rel=prev], .bar [rel=next]") == others
    assert answer.links(".views a")[0] == "/?q=charter&sort=oldest"
    frame = frame_of(site, answer)
    assert frame.texts("p")[0] == "The charters were renewed."
    assert frame.texts("mark") == ["charter", "charters"]
    policy = frame.headers["content-security-policy"]
    assert policy.startswith("sandbox allow-top-navigation-by-user-activation; default-src 'none';")


def test_a_revisit_shows_its_original_under_its_own_date(site, path):
    answer = site.get(path["charter-2019"])
    assert (answer.texts("time"), answer.all("[rel=next]")) == (["2019-07-01 12:00:00 UTC"], [])
    assert "renewed" in frame_of(site, answer).text


def test_a_page_is_shown_in_its_charset_and_plain_text_as_text(site, path):
    assert frame_of(site, site.get(path["russian"])).texts("p") == [RUSSIAN]
    assert frame_of(site, site.get(path["notes"])).texts("pre") == ["Storks <b> nest"]


@pytest.mark.parametrize(("start", "staff"), [("charter-2014", 2013), ("charter-2016", 2017)])
def test_a_link_leads_to_the_capture_nearest_in_time(site, path, start, staff):
    inner, outer, _ = map(site.get, site.get(f"{path[start]}/page").links("a"))
    assert (inner.status, inner.headers["location"]) == (302, path[f"staff-{staff}"])
    assert (outer.status, outer.texts("h1")) == (404, ["This page is not in the index"])
    assert outer.links("a[href^=http]") == outer.links(".live") == ["https://gone.example/x"]


def test_a_file_is_a_download_beside_its_text(site, path):
    answer = site.get(path["report"], q="stork")
    assert (answer.all("iframe"), answer.texts("article > .text mark")) == ([], ["storks"])
    file = site.get(*answer.links(".why a"))
    assert (file.body, file.headers["content-type"]) == (REPORT, "application/octet-stream")
    assert file.headers["content-disposition"] == "attachment; filename*=UTF-8''a-%C3%B6.pdf"
    assert file.headers["x-content-type-options"] == "nosniff"
    assert site.get(f"{path['report']}/page").status == 404
    page = site.get(f"{path['restless']}/download")
    assert page.headers["content-disposition"] == 'attachment; filename="restless.txt"'


@pytest.mark.parametrize(("name", "why"), [("gone", "cannot be read"), ("closed", "may read")])
def test_without_its_record_a_capture_shows_its_text_and_no_path(site, path, folder, name, why):
    answers = [site.get(path[name] + part) for part in ("", "/page", "/download")]
    assert [one.status for one in answers] == [200, 404, 404]
    assert "egret" in answers[0].texts(".text")[0]
    assert answers[0].texts("time") == ["2014-01-01 12:00:00 UTC"]
    for answer in answers:
        assert why in answer.text
        assert folder.name not in answer.text
        assert ".warc.gz" not in answer.text


def test_without_archives_no_record_is_read(es_url, loaded, path):
    with serving(es_url, loaded[0]) as site:
        assert "without access to the archives" in site.get(path["notes"]).texts(".why")[0]
        assert {site.get(path["notes"] + part).status for part in ("/page", "/download")} == {404}


def test_a_capture_is_shown_even_if_the_others_cannot_be_listed(site, path, monkeypatch):
    def partly_answered(*_):
        raise SetupError("Part of the index did not answer.")

    monkeypatch.setattr(Holdings, "captures", partly_answered)
    answer = site.get(path["charter-2014"])
    assert "cannot be listed" in answer.texts(".bar [role=alert]")[0]
    assert "granted" in frame_of(site, answer).text
    assert site.get("/captures", url=CHARTER).status == 503


def test_archives_that_have_moved_are_found(es_url, loaded, path, folder, tmp_path):
    shutil.copy(folder / "allowed/old.warc.gz", tmp_path)
    with serving(es_url, loaded[0], [tmp_path]) as site:
        assert "granted" in frame_of(site, site.get(path["charter-2014"])).text


def test_ids_in_the_underscore_style_lead_from_capture_to_capture(
    es_url, loaded, folder, index_name
):
    load(es_url, index_name, loaded[1].values(), style=FieldStyle.UNDERSCORE)
    with serving(es_url, index_name, [folder]) as site:
        first = site.get(*site.get(q="granted").links(".hit h2 a"))
        last = site.get(*site.get(*first.links("[rel=next]")).links("[rel=next]"))
        assert last.texts(".years [aria-current]") == ["2019 1"]
        assert "renewed" in frame_of(site, last).text


def test_many_captures_make_a_short_bar_and_a_list_in_pages(site):
    pages = [site.get("/captures", url=BUSY)]
    while following := pages[-1].links("[rel=next]"):
        pages.append(site.get(*following))
    links = [link for one in pages for link in one.links(".captures a")]
    assert (len(pages), len(set(links))) == (6, BUSY_CAPTURES)
    bar = site.get(links[700])
    assert bar.links(".bar [rel=prev], .bar [rel=next]") == [links[699], links[701]]
    assert bar.links(".years a") == links[::48]
    year, _, anchor = pages[0].links(".filter a")[10].partition("#")
    assert site.get(year).texts(f"#{anchor}") == ["2010"]


def test_the_timeline_filters_and_keeps_the_other_years(site):
    answer = site.get(q="charter")
    assert answer.texts(".timeline li") == ["1 2014", "2015", "1 2016", "2017", "2018", "1 2019"]
    narrowed = site.get(answer.links(".timeline a")[0])
    assert narrowed.texts(".ways b") == ["2014-03-01"]
    assert narrowed.links(".timeline a") == ["/?q=charter", *answer.links(".timeline a")[1:]]


def test_hits_are_sorted_by_date_on_request(site):
    _, newest, oldest = map(site.get, site.get(q="works").links(".sort a"))
    assert (newest.texts(".ways b"), oldest.texts(".ways b")) == (["2017-01-01"], ["2013-01-01"])
    assert oldest.texts(".sort [aria-current]") == ["Oldest"]


@pytest.mark.parametrize(
    ("name", "label", "pages"),
    [("type", "PDF", 1), ("domain", "example.org", 1), ("collection", "crawl 2016", 3)],
)
def test_type_domain_and_collection_narrow_a_search(site, name, label, pages):
    answer, filters = site.get(q="date:2016 -front"), f"[aria-labelledby=by-{name}] a"
    if name == "collection":
        answer = site.get(q="after:2014 -front")
    offered = dict(zip(answer.texts(filters), answer.links(filters), strict=True))
    narrowed = site.get(offered[f"{label} {pages}"])
    assert len(narrowed.all(".hit")) == pages
    assert label in narrowed.texts(".chosen")[0]
    assert narrowed.all(f"form [name={name}]")


def test_the_api_gives_an_address_s_captures(site, loaded):
    found = site.get("/api/captures", url=CHARTER.removeprefix("http://www."), size=2, page=2).json
    (last,) = found["captures"]
    assert (found["total"], last["warc_date"]) == (3, "2019-07-01T12:00:00Z")
    assert last["revisit_of"] == loaded[1]["charter-2016"].uuid
    assert site.get("/api/captures", url=f"{STAFF}/none").json == {"total": 0, "captures": []}
    (hit,) = site.get("/api/search", q="charter", year=2016).json["hits"]
    assert (hit["captures"], hit["collection"], hit["content_type"]) == (
        3,
        "crawl 2016",
        "text/html",
    )
    assert (hit["first_capture"][:4], hit["last_capture"][:4]) == ("2014", "2019")


@pytest.mark.parametrize(
    ("target", "status"),
    [
        ("/captures", 400),
        ("/api/captures?url=+", 400),
        ("/api/captures?url=a&size=10001", 400),
        ("/captures?url=a.example&start=-1", 400),
        (f"/captures?url={STAFF}&start=999", 200),
        ("/nearest?url=a.example&at=then", 400),
        (f"/nearest?url={STAFF}&at=0001-01-01T00:00:00%2B14:00", 400),
        (f"/nearest?url={STAFF}", 302),
        ("/nearest?url=%FF%00*", 404),
        (f"/captures?url={'w' * 40_000}", 404),
        ("/captures/unknown/page", 404),
        ("/captures/..%2F..%2Fold.warc.gz/download", 404),
    ],
    ids=lambda value: str(value)[:40],
)
def test_odd_requests_get_a_plain_answer(site, target, status):
    assert site.get(target).status == status
