import random

import orjson
import pytest
from ada_url import normalize_url
from hypothesis import given, settings
from hypothesis import strategies as st
from xxhash import xxh3_128_hexdigest

from indexer.document.capture import Origin, TableRows
from indexer.extract.address import _parse, is_normal, split_address


@pytest.mark.parametrize(
    ("prefix", "page_id", "uuid"),
    [
        ("clueweb12", "clueweb12-0200wb-93-16911", "7f476110-58fd-5698-b104-8b29c3ac6d55"),
        ("clueweb09", "clueweb09-enwp03-01-23789", "eacbde3d-edcf-5ed7-8378-63e4d57a932c"),
        (
            "commoncrawl",
            "<urn:uuid:177caa19-fd12-48dd-b85f-aa9151e1048e>",
            "92105ce9-2938-5b89-a191-7a82fe5d8816",
        ),
    ],
)
def test_published_uuids_come_out(page, prefix, page_id, uuid):
    assert page(prefix=prefix, id=page_id).uuid == uuid


@pytest.mark.parametrize(
    ("url", "parts"),
    [
        ("https://me:pw@Example.ORG:8080/a/b?q=1&r=2#top", ("example.org", "/a/b", "q=1&r=2")),
        ("http://example.org", ("example.org", "/", "")),
        ("http://bücher.example/ä", ("xn--bcher-kva.example", "/%C3%A4", "")),
        ("http://Example.org:99999/a?b", ("example.org", "/a", "b")),
        ("http://example.org:port?b", ("example.org", "/", "b")),
        ("http://[::1]:99999/a", ("[::1]", "/a", "")),
        ("http://bad host/a b", ("bad host", "/a%20b", "")),
        ("http://example.org/a\x01b", ("example.org", "/a%01b", "")),
    ],
)
def test_addresses_are_split_even_when_browsers_refuse_them(page, url, parts):
    document = page(url=url)
    assert (document.url, document.hostname, document.path, document.query_string) == (url, *parts)


def test_an_address_that_is_not_parsed_is_one_that_the_parser_would_leave():
    chance, taken = random.Random(0), 0
    hosts = ["a.org", "www.a-b.co.uk", "A.org", "xn--a.org", "1.2.3.4", "a.0x1", "a.org:80", "-.a"]
    pieces = [*"////a0._~%+,:;=@-?&#'\\^| ä", "..", "%2e", "%2E", "page", "xn--"]
    for _ in range(20_000):
        url = f"http://{chance.choice(hosts)}/{''.join(chance.choices(pieces, k=4))}"
        if is_normal(url):
            taken += 1
            assert (normalize_url(url), split_address(url)) == (url, _parse(url))
    assert taken > 1000


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("2020-02-03T04:05:06Z", "2020-02-03T04:05:06Z"),
        ("2020-02-03T04:05:06.123456789Z ", "2020-02-03T04:05:06Z"),
        ("2009-03-05T20:43:19-0800", "2009-03-06T04:43:19Z"),
        ("Sun, 06 Nov 1994 08:49:37 GMT", "1994-11-06T08:49:37Z"),
        ("Sunday, 06-Nov-94 08:49:37 EST", "1994-11-06T13:49:37Z"),
        ("Sun Nov  6 08:49:37 1994", "1994-11-06T08:49:37Z"),
        ("2009-03-67T08:43:19-0800", ""),
        ("2009-04-119T08:43:19-0800", ""),
        ("Mon, 31 Feb 2020 00:00:00 GMT", ""),
        ("0001-01-01T00:00:00+01:00", ""),
        ("null", ""),
    ],
)
def test_dates_are_utc_and_left_out_when_impossible(page, written, stored):
    assert page(warc_date=written).warc_date == stored
    assert page(http_date=written).date == stored


CAPTURED = "2024-05-06T07:08:09Z"


@pytest.mark.parametrize(
    ("http_date", "warc_date", "dates"),
    [
        ("Mon, 06 May 2024 07:08:00 GMT", CAPTURED, ("2024-05-06T07:08:00Z", CAPTURED)),
        ("Mon, 06 May 2024 21:00:00 GMT", CAPTURED, ("2024-05-06T21:00:00Z", CAPTURED)),
        ("Thu, 01 Jan 1970 00:04:11 GMT", CAPTURED, (CAPTURED, CAPTURED)),
        ("Mon, 29 Apr 2024 07:08:09 GMT", CAPTURED, (CAPTURED, CAPTURED)),
        ("Tue, 06 May 2025 07:08:09 GMT", CAPTURED, (CAPTURED, CAPTURED)),
        ("soon", CAPTURED, (CAPTURED, CAPTURED)),
        ("Mon, 06 May 2024 07:08:09 GMT", "1970-01-01T00:00:00Z", (CAPTURED, "")),
        ("Thu, 01 Jan 1970 00:04:11 GMT", "2009-03-67T08:43:19-0800", ("", "")),
        ("Fri, 31 Dec 9999 23:59:59 GMT", "", ("", "")),
        ("", "1114-12-26T20:15:00Z", ("", "")),
    ],
)
def test_a_wrong_clock_does_not_date_a_page(page, http_date, warc_date, dates):
    document = page(http_date=http_date, warc_date=warc_date)
    assert (document.date, document.warc_date) == dates


def test_a_tables_row_may_be_older_than_the_web(page):
    document = page(b"Text", rows=TableRows("", [], {}), http_date="1851-09-18")
    assert document.date == "1851-09-18T00:00:00Z"


def test_plain_text_is_not_read_as_markup(page):
    document = page(b"Use <b> for bold.\r\n\r\nDone.\r\n", media_type="text/plain")
    assert document.body == document.full_body == "Use <b> for bold.\n\nDone."
    assert document.content_type == "text/plain"


@pytest.mark.parametrize("media_type", ["text/html", "text/plain"])
def test_no_surrogate_or_nul_reaches_a_document(run_extract, media_type):
    bad = "a\udc80\0b"
    (document,), _ = run_extract(
        f"<title>{bad}&#xD800;</title><meta name=keywords content={bad}><h1>{bad}&#0;<pre>{bad}",
        media_type=media_type,
        origin=Origin(bad, 0),
        **dict.fromkeys(("id", "url", "record_id", "trec_id", "warc_date", "http_date"), bad),
    )
    assert b"\\u0000" not in orjson.dumps(document.fields())


def test_a_page_with_neither_title_nor_text_is_skipped(run_extract):
    documents, tally = run_extract(b"", "<body> &nbsp; <img src=a.png><script>go()</script>")
    assert (documents, tally.skipped) == ([], {"no_text": 2})


def test_an_error_costs_its_record_alone(run_extract):
    documents, tally = run_extract("<p>One", None, "<p>Three")
    assert [document.body for document in documents] == ["One", "Three"]
    assert [failure.origin.offset for failure in tally.failures] == [1]


def test_an_error_leaves_its_traceback_in_the_log(run_extract, caplog):
    caplog.set_level("DEBUG", "indexer")
    run_extract("<p>One", None)
    (logged,) = [each for each in caplog.records if each.exc_info]
    assert "a.warc at offset 1" in logged.getMessage()


def test_copies_share_a_content_hash(page):
    one = page("<nav>Home</nav><p>Café  OPEN</p><p>today</p>")
    other = page("<p>Cafe\u0301 OPEN today</p><footer>Imprint</footer>", url="http://b.example/")
    # The format version fixes this value.
    assert one.content_hash == other.content_hash == "ed55753b02f7b2137d14a6895fed2d64"
    assert page("<p>Café closed today").content_hash != one.content_hash


@pytest.mark.parametrize("notice", ["Sold out", "该商品已售完", "This item is unavailable. " * 8])
def test_a_notice_makes_copies_only_of_pages_with_one_title(page, notice):
    def hashed(title):
        return page(f"<title>{title}</title><p>{notice}").content_hash

    assert hashed("Kettle") == hashed(" Kettle") != hashed("Toaster")


@pytest.mark.parametrize("body", ["word " * 50, "水" * 134])
def test_a_longer_text_has_its_released_hash_under_any_title(page, body):
    released = xxh3_128_hexdigest(body.replace(" ", "").encode())
    assert page(f"<title>Kettle</title><p>{body}").content_hash == released


def test_marks_are_hashed_in_their_canonical_order_up_to_the_limit(page):
    def hashed(marks):
        return page(f"<p>e{marks} e\u0301").content_hash

    above, below = "\u0301", "\u0316"
    assert hashed((above + below) * 32) == hashed(below * 32 + above * 32)
    # Past it, each piece is sorted alone.
    assert hashed((above + below) * 64) == hashed((below * 32 + above * 32) * 2)
    assert hashed((above + below) * 64) != hashed(below * 64 + above * 64)


def test_pages_without_text_are_hashed_by_title_and_address(page):
    hashes = {page("<title>App</title>", url=f"http://a.example/{n}").content_hash for n in "aba"}
    assert len(hashes) == 2


TAGS = "a b br div frameset h1 li math noframes noscript p pre select svg table td template title"
MARKUP = st.builds(
    str.format,
    st.sampled_from(["<{}>", "</{}>", "<{}/>", "<{} hidden>", "<{} class style role href>"]),
    st.sampled_from([*TAGS.split(), "body", "html", "meta", "meta name=keywords content"]),
)
ANY_TEXT = st.text(st.characters(exclude_categories=()), max_size=20)


@settings(derandomize=True, deadline=None, max_examples=400, database=None)
@given(st.lists(MARKUP | ANY_TEXT, max_size=40), ANY_TEXT, st.booleans())
def test_any_markup_gives_one_storable_document_or_a_skip(run_extract, parts, odd, as_bytes):
    html = "".join(parts)
    body = html.encode("utf-8", "surrogatepass") if as_bytes else html
    documents, tally = run_extract(body, url=f"http://{odd}", http_date=odd, content_type=odd)
    assert tally.failures == []
    assert len(documents) + tally.skipped.total() == 1
    for document in documents:
        assert "\0" not in "".join(map(str, orjson.loads(orjson.dumps(document.fields())).values()))
        assert set(document.body.split()) <= set(document.full_body.split())
