from dataclasses import replace
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.common.errors import SetupError
from indexer.document.document import webis_uuid
from indexer.document.field_style import FieldStyle
from indexer.sinks.elasticsearch import bulk
from indexer.sinks.elasticsearch.newest import address_uuid, capture_version
from tests.pages import client_for, count_missing, load, page, prepared_sink, write_all


def capture(name, year=None, url="https://example.org/"):
    return page(name, url=url, record_id=name, warc_date=year and f"{year}-01-01T00:00:00Z")


def kept(url, index):
    hits = client_for(url).search(index=index, size=100)["hits"]["hits"]
    assert all(hit["_id"] == hit["_source"]["uuid"] for hit in hits)
    return [hit["_source"]["warc_record_id"] for hit in hits]


@pytest.mark.parametrize(
    ("captures", "winner"),
    [
        ([("undated", None), ("old", 1999), ("new", 2020)], "new"),
        ([("a", 2020), ("b", 2020), ("c", 2020)], "a"),
        ([("b", None), ("c", None), ("d", None)], "b"),
    ],
)
def test_every_order_keeps_the_same_capture_with_the_same_counts(
    es_url, index_name, captures, winner
):
    sink = prepared_sink(es_url, index_name, id_from="url")
    for number, order in enumerate(permutations(captures)):
        tally = write_all(sink, [capture(*one, f"http://example.org/{number}") for one in order])
        assert (tally.indexed, tally.replaced, tally.skipped) == (1, 0, {"superseded": 2})
    sink.finish(True)
    assert kept(es_url, index_name) == [winner] * 6


@pytest.mark.parametrize("understood", [True, False])
def test_a_shard_done_again_rewrites_its_own_documents_only(
    es_url, index_name, understood, monkeypatch
):
    if not understood:
        monkeypatch.setattr(bulk, "newer_is_stored", lambda *_: False)
    old, new = capture("old", 1999), capture("new", 2020)
    load(es_url, index_name, [old, new], id_from="url")
    again = [replace(new, record_id="rewritten"), old]
    tally = load(es_url, index_name, again, id_from="url")
    assert (tally.indexed, tally.replaced, tally.skipped) == (1, 1, {"superseded": 1})
    assert kept(es_url, index_name) == ["rewritten"]


def test_a_later_crawl_counts_as_indexed_over_a_finished_one(es_url, index_name):
    options = {"id_from": "url", "style": FieldStyle.UNDERSCORE}
    load(es_url, index_name, [capture("old", 1999)], **options)
    sink = prepared_sink(es_url, index_name, **options)
    tally = write_all(sink, [capture("new", 2020)])
    assert (tally.indexed, tally.replaced, tally.skipped) == (1, 1, {})
    assert (len(tally.ids), count_missing(sink, tally.ids)) == (16, 0)
    assert kept(es_url, index_name) == ["new"]


def test_a_capture_without_a_readable_date_or_any_id_costs_only_itself(es_url, index_name):
    odd = ["last spring", "2020-13-01"]
    bad = [*(page(date, warc_date=date) for date in odd), replace(page("row", url=""), uuid="7")]
    # Its address gives it another id.
    good = replace(capture("good", 2020), uuid="my-page")
    tally = load(es_url, index_name, [*bad, good], id_from="url")
    assert [one.id for one in tally.failures] == [one.id for one in bad]
    assert all("date or UUID is not valid" in one.reason for one in tally.failures)
    assert kept(es_url, index_name) == ["good"]


@pytest.mark.parametrize(("first", "second"), [("url", "record"), ("record", "url")])
def test_an_index_keeps_its_id_scheme(es_url, index_name, first, second):
    prepared_sink(es_url, index_name, id_from=first)
    with pytest.raises(SetupError, match=f"Give `id_from={first}`"):
        prepared_sink(es_url, index_name, id_from=second)


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("HTTP://Example.ORG:80", "http://example.org/"),
        ("https://example.org:443/A?b=C#part", "https://example.org/A?b=C"),
        ("https://example.org:80?q", "https://example.org:80/?q"),
        ("http://example.org//a/../%7e", "http://example.org//a/../%7e"),
    ],
)
def test_the_id_is_the_webis_uuid_of_the_address(url, address):
    assert address_uuid("crawl", url) == webis_uuid("crawl", address)


def test_stored_versions_stay_as_they_are():
    # The second, and the first 29 bits of SHA-256("a") = ca978112...
    assert capture_version(capture("a", 2020)) == 1577836800 << 29 | 0xCA978112 >> 3


@settings(derandomize=True)
@given(st.lists(st.tuples(st.datetimes(), st.text()), min_size=2, max_size=2))
def test_any_date_has_a_version_that_fits_and_keeps_the_order(pairs):
    dated = sorted((moment.isoformat(timespec="seconds") + "Z", name) for moment, name in pairs)
    early, late = (capture_version(replace(page(0), id=x, warc_date=date)) for date, x in dated)
    assert 0 < early < 2**63 > late
    if "1971" < dated[0][0] < dated[1][0] < "2514":
        assert early < late
