from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from indexer.common.errors import QueryError, SetupError
from indexer.document.capture import Origin
from indexer.document.field_style import FieldStyle
from indexer.extract.address import split_address
from indexer.search.holdings.api import Captured, open_holdings
from indexer.search.holdings.moments import Period
from indexer.search.holdings.payloads import Places, RecordGoneError, read_payload
from tests import archives
from tests.node import unused_index
from tests.pages import later_values, load, page
from tests.solr import collection_name, delete_collection, load_solr


def capture(name, url, date="2024-01-01T00:00:00Z", **fields):
    return page(name, url=url, warc_date=date, **split_address(url)._asdict() | fields)


HISTORY = [
    capture("a", "http://example.org/news", "2022-12-31T23:00:00Z", title="First"),
    capture("b", "https://www.example.org/news", "2023-07-01T10:00:00Z"),
    replace(capture("c", "https://EXAMPLE.org:443/news#top", ""), date="2023-09-01T00:00:00Z"),
    capture("d", "https://example.org/news", "2025-02-03T04:05:06Z"),
]
ODD = [
    *("http://example.org/news/", "http://example.org/News", "http://example.org/news?page=2"),
    *("http://example.org:8080/news", "http://sub.example.org/news", "http://example.org"),
    *("http://bücher.example/größe?a b", "http://example.org:99999/a", "http://[::1]/a"),
    "http://example.org/*?q={!terms}' OR \"${a}\\",
    *(
        f"http://example.org/{part * size}{end}"
        for part in "a?"
        for size in (8189, 9000)
        for end in "12"
    ),
]
FULL = capture(
    "full",
    "http://example.org/full",
    lang="ja",
    title="容量",
    headings=["One", "Two"],
    record_id="<urn:uuid:0b0c5a5e-1111-4222-8333-444455556666>",
    trec_id="clueweb09-en0000-00-00001",
    entities=[{"text": "Ada", "type": "PERSON"}],
    extra={"shelf": [1, 2]},
    page_rank=0.25,
    **later_values() | {"revisit_of": HISTORY[0].uuid},
)
MANY = [
    capture(
        f"many-{n}", "http://busy.example/", f"{datetime(2020, 1, 1) + timedelta(hours=n):%FT%TZ}"
    )
    for n in range(10_050)
]


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    records = [archives.page(n, WARC_Payload_Digest="sha1:SAME") for n in range(2)]
    return archives.documents_in(tmp_path_factory.mktemp("crawl") / "a.warc", b"".join(records))[0]


@contextmanager
def loaded(request, documents):
    if request.param == "solr":
        url, name = request.getfixturevalue("solr"), collection_name()
        load_solr(url, name, documents)
        yield (), url, name
        delete_collection(url, name)
    elif request.param == "elasticsearch":
        with request.getfixturevalue("elastic").trusted() as url, unused_index(url) as name:
            load(url, name, documents)
            yield url, None, name
    else:
        with unused_index(url := request.getfixturevalue("local_url")) as name:
            load(url, name, documents, style=FieldStyle.UNDERSCORE)
            yield url, None, name


@pytest.fixture(
    scope="module",
    params=[
        pytest.param("opensearch", marks=pytest.mark.node),
        pytest.param("elasticsearch", marks=pytest.mark.elasticsearch),
        pytest.param("solr", marks=pytest.mark.solr),
    ],
)
def place(request, originals):
    odd = [capture(f"odd-{number}", url) for number, url in enumerate(ODD)]
    renamed = capture("renamed", "http://example.org/renamed", hostname="other.example")
    with loaded(request, [*HISTORY, *odd, renamed, FULL, *MANY, *originals]) as found:
        yield found


@pytest.fixture
def holdings(place):
    with open_holdings(*place, None) as opened:
        yield opened


def test_the_captures_of_an_address_come_oldest_first_however_it_is_typed(holdings):
    typed = ["example.org/news", " HTTPS://www.Example.org/news#a", "http://example.org:80/news"]
    with ThreadPoolExecutor(3) as threads:
        for found in threads.map(holdings.captures, typed):
            assert [one.uuid for one in found] == [one.uuid for one in HISTORY]
    first = HISTORY[0]
    assert found[0] == Captured(first.uuid, first.warc_date, first.url, "First", *[""] * 5)
    assert found[2].warc_date == "2023-09-01T00:00:00Z"


def test_each_address_has_only_its_own(holdings):
    for url in (*ODD, "http://example.org/renamed"):
        assert [one.url for one in holdings.captures(url)] == [url]
    assert len(holdings.captures("xn--bcher-kva.example/gr%C3%B6%C3%9Fe?a%20b")) == 1
    for typed in ("", " ", "*", "://", "/news", "example.org/new", "\0\udce9", "é" * 40_000):
        assert (holdings.captures(typed), holdings.find(typed)) == ([], None)


def test_there_may_be_more_captures_than_a_search_can_reach(holdings):
    assert [one.uuid for one in holdings.captures("busy.example")] == [one.uuid for one in MANY]


def test_a_document_comes_back_whole_by_each_of_its_names(holdings):
    uuids = (FULL.uuid, FULL.uuid.upper(), FieldStyle.UNDERSCORE.uuid(FULL.uuid))
    record_ids = (FULL.record_id, FULL.record_id[1:-1], FULL.record_id[10:-1])
    for name in (*uuids, *record_ids, FULL.trec_id, FULL.url, "example.org/full"):
        assert holdings.find(name).flat() == FULL.flat()
    assert holdings.find(FULL.uuid).origin == Origin("/crawl/a.warc.gz", 0)
    assert holdings.captures(FULL.url)[0].revisit_of == HISTORY[0].uuid


@pytest.mark.parametrize(
    ("at", "number"),
    [
        *((None, 3), ("1999", 0), ("2022", 0), ("2023", 2), ("2023-07", 1), ("2023-01-01", 0)),
        *(("2024", 3), ("20230701100000", 1), ("202307", 1), ("2023-08-01T20:00:00+05:00", 2)),
    ],
)
def test_a_time_chooses_among_captures(holdings, at, number):
    assert holdings.find("example.org/news", at).uuid == HISTORY[number].uuid


@pytest.mark.parametrize("at", ["May", "2024-13", "2024-02-30", "20245", "0000", "٢٠٢٤"])
def test_what_is_no_time_is_refused(at):
    with pytest.raises(QueryError, match="is not a date"):
        Period.typed(at)


def test_a_revisit_gives_the_payload_of_its_original_or_of_an_equal_one(holdings, originals):
    def source_for(**fields):
        return read_payload(holdings, page("revisit", **fields), Places())

    for number, original in enumerate(originals):
        payload = source_for(revisit_of=original.uuid, payload_digest="sha1:SAME")
        assert (payload.document.uuid, payload.body) == (original.uuid, archives.html(number))
    for absent in (page("absent").uuid, FULL.uuid, HISTORY[0].uuid):
        found = source_for(revisit_of=absent, payload_digest="sha1:SAME").document
        assert found.uuid in [one.uuid for one in originals]
    with pytest.raises(RecordGoneError, match="holds neither"):
        source_for(revisit_of=page("absent").uuid, payload_digest=FULL.payload_digest)


@pytest.mark.parametrize("has_digest", [True, False])
def test_a_later_version_under_the_id_of_the_original_is_not_taken_for_it(
    holdings, originals, tmp_path, has_digest
):
    stored = archives.page(7, WARC_Payload_Digest="sha1:FIRST")
    (first,) = archives.documents_in(tmp_path / "first.warc", stored)[0]
    revisit = page(
        "revisit",
        url=first.url,
        revisit_of=originals[0].uuid,
        revisit_source=first.source.as_text(),
        payload_digest="sha1:FIRST" * has_digest,
        content_hash=first.content_hash,
    )
    assert read_payload(holdings, revisit, Places()).body == archives.html(7)


def test_a_missing_index_is_named(place):
    with open_holdings(*place[:2], "absent", None) as holdings:
        for ask in (holdings.captures, holdings.find):
            with pytest.raises(SetupError, match=r"There is no .* 'absent'"):
                ask("example.org")
