import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.document.capture import Origin

RUSSIAN = "Съешь же ещё этих мягких французских булок, да выпей чаю."
JAPANESE = "今日は天気が良いので、公園まで散歩に行きました。"
GERMAN = "Größere Bäume wachsen über die Straße – für 5 €."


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
    assert page(http_date=written, warc_date="2021-01-01").date == (
        stored or "2021-01-01T00:00:00Z"
    )


@pytest.mark.parametrize(
    ("text", "codec", "header", "head"),
    [
        (RUSSIAN, "utf-8", "", ""),
        (RUSSIAN, "koi8-r", "text/html; charset=KOI8-R", "<meta charset=utf-8>"),
        (RUSSIAN, "cp1251", "text/html; charset=nonsense", ""),
        (RUSSIAN, "utf-16", "text/html; charset=latin1", ""),
        (JAPANESE, "shift_jis", "", ""),
        (JAPANESE, "euc_jp", "text/html", "<meta charset=euc-jp>"),
        (GERMAN, "cp1252", "text/html; charset=iso-8859-1", ""),
        (GERMAN, "utf-8-sig", "", ""),
    ],
)
def test_text_is_the_same_in_any_charset(page, text, codec, header, head):
    assert page(f"{head}<p>{text}".encode(codec), content_type=header).body == text


def test_a_byte_order_mark_overrides_the_declared_charset(page):
    assert page(f"<meta charset=koi8-r><p>{RUSSIAN}").body == RUSSIAN


def test_a_byte_that_breaks_the_declared_charset_costs_one_character(page):
    document = page(b"<title>Caf\xe9 one</title><p>Caf\xe9 two", content_type="a/b; charset=utf-8")
    assert (document.title, document.body) == ("Caf\ufffd one", "Caf\ufffd two")


def test_plain_text_is_not_read_as_markup(page):
    document = page(b"Use <b> for bold.\r\n\r\nDone.\r\n", media_type="text/plain")
    assert document.body == document.full_body == "Use <b> for bold.\n\nDone."
    assert document.content_type == "text/plain"


@pytest.mark.parametrize("media_type", ["text/html", "text/plain"])
def test_no_surrogate_or_nul_reaches_a_document(page, media_type):
    bad = "a\udc80\0b"
    document = page(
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


def test_copies_share_a_content_hash(page):
    one = page("<nav>Home</nav><p>Café  OPEN</p><p>today</p>")
    other = page("<p>Cafe\u0301 OPEN today</p><footer>Imprint</footer>", url="http://b.example/")
    # The format version fixes this value.
    assert one.content_hash == other.content_hash == "ed55753b02f7b2137d14a6895fed2d64"
    assert page("<p>Café closed today").content_hash != one.content_hash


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
