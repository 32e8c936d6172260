import gzip
import random
import zlib

import brotli
import pytest

from indexer.sources.compression.codecs import zstd
from indexer.sources.limits import MAX_INFLATED_BYTES
from tests.archives import chunked, html, page, read, record, response

BODY = html(1, words=300)


@pytest.fixture
def outcome(tmp_path):
    """The capture of a record, or the reason that it was skipped for."""

    def of(stored):
        captures, tally = read(tmp_path / "crawl.warc", stored)
        (result,) = [*captures, *tally.skipped]
        return result

    return of


ENCODED = {
    "plain": BODY,
    "gzip": gzip.compress(BODY),
    "gzip twice": gzip.compress(gzip.compress(BODY)),
    "gzip in two members": gzip.compress(BODY[:99]) + gzip.compress(BODY[99:]),
    "gzip after a blank line": b"\r\n" + gzip.compress(BODY),
    "gzip after a line feed": b"\n" + gzip.compress(BODY),
    "gzip with a wrong checksum": gzip.compress(BODY)[:-8] + bytes(8),
    "brotli after a blank line": b"\r\n" + brotli.compress(BODY),
    "zlib": zlib.compress(BODY),
    "chunks inside gzip": gzip.compress(chunked(BODY)),
    "chunks with wrong sizes": chunked(BODY)
    .replace(b"64\r\n", b"62\r\n", 2)
    .replace(b"64\r", b"69\r"),
    "zstd": zstd.compress(BODY),
    "chunked": chunked(BODY),
    "chunked gzip": chunked(gzip.compress(BODY)),
}


@pytest.mark.parametrize("body", ENCODED.values(), ids=ENCODED)
@pytest.mark.parametrize("encoding", ["identity", "gzip", "br", "deflate", "zstd", "UTF-8"])
@pytest.mark.parametrize("transfer", ["identity", "chunked"])
def test_headers_that_lie_about_the_encoding_do_no_harm(outcome, body, encoding, transfer):
    block = response(body, Content_Encoding=encoding, Transfer_Encoding=transfer)
    assert outcome(record(block)).body == BODY


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("br", brotli.compress(BODY)),
        ("deflate", zlib.compress(BODY)),
        ("deflate", zlib.compress(BODY, wbits=-15)),
        ("gzip, br", brotli.compress(gzip.compress(BODY))),
    ],
)
def test_encodings_without_a_magic_number_follow_the_header(outcome, encoding, body):
    assert outcome(record(response(body, Content_Encoding=encoding))).body == BODY


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (chunked(BODY)[:-200], {"Transfer_Encoding": "chunked"}),
        (gzip.compress(BODY)[:-60], {"Content_Encoding": "gzip"}),
    ],
)
def test_a_body_that_the_crawler_cut_short_keeps_its_start(outcome, body, headers):
    start = outcome(record(response(body, **headers))).body
    assert len(start) > len(BODY) / 2
    assert BODY.startswith(start)


@pytest.mark.parametrize(
    "text", [b"12\nmonths make a year, and so on\n", b"2024\nA year\n", b"0\nto 9"]
)
def test_a_text_that_starts_with_a_number_is_not_chunked(outcome, text):
    assert outcome(record(response(text, "text/plain", Transfer_Encoding="chunked"))).body == text


@pytest.mark.parametrize(
    ("encoding", "compress"),
    [
        ("gzip", gzip.compress),
        ("zstd", zstd.compress),
        ("br", lambda b: brotli.compress(b, quality=1)),
    ],
)
def test_a_body_that_inflates_past_the_limit_is_skipped(outcome, encoding, compress):
    body = compress(b"a" * (MAX_INFLATED_BYTES + 1))
    assert outcome(record(response(body, Content_Encoding=encoding))) == "too_large"


@pytest.mark.parametrize(
    ("stored", "reason"),
    [
        (record(b"GET / HTTP/1.1\r\n\r\n", kind="request"), "not_a_response"),
        (record(response(b""), kind="revisit"), "revisit"),
        (record(b"a log", kind="resource", url="metadata://wget/log"), "not_a_web_address"),
        (record(response(BODY, status="301 Moved")), "redirect"),
        (record(response(BODY, status="404 Not Found")), "http_status"),
        (record(response(b"p { color: red }", "text/css")), "media_type"),
        (record(response(b"write('<html><p>')", "text/javascript")), "media_type"),
        (record(response(b"\x89PNG\r\n" + bytes(50), "text/html")), "binary"),
        (record(response(random.Random(1).randbytes(900), Content_Encoding="br")), "binary"),
    ],
)
def test_what_is_no_page_has_a_named_reason(outcome, stored, reason):
    assert outcome(stored) == reason


@pytest.mark.parametrize(
    ("content_type", "body", "media_type"),
    [
        ("", BODY, "text/html"),
        ("", b"Only words.", "text/plain"),
        ("TEXT/HTML;charset=x", b"Only words.", "text/html"),
        ("application/octet-stream", b"<p>A fragment", "text/html"),
        ("image/jpeg", b"\n<!-- x --><!DOCTYPE html>\n<p>Gone", "text/html"),
        ("text/plain", BODY, "text/html"),
        ("text/plain", b"Write <p> for a paragraph.", "text/plain"),
        ("text/html", BODY.decode().encode("utf-16"), "text/html"),
        ("application/xhtml+xml", BODY, "application/xhtml+xml"),
    ],
)
def test_the_body_decides_where_its_label_is_missing_or_wrong(
    outcome, content_type, body, media_type
):
    assert outcome(record(response(body, content_type))).media_type == media_type


@pytest.mark.parametrize(
    "head",
    [
        b"HTTP/1.1 100 Continue\r\n\r\nHTTP/2 103\r\n\r\nHTTP/1.1 200 OK\r\nServer: x\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n \r\n",
        b"HTTP/1.1 200 OK\r\r\nContent-Type: text/html\r\r\n\r\r\n",
        b"HTTP/1.1 200 OK\rContent-Type: text/html\r\r",
        b"HTTP/1.1 200 OK\r\nLink: </a>,\r\n<http://example.org/b>\r\nno colon\r\n\r\n",
        b"Server: x\r\nContent-Type: text/html\r\n\r\n",
    ],
)
def test_an_odd_head_ends_where_the_page_begins(outcome, head):
    assert outcome(record(head + BODY + b"\n\nMore")).body == BODY + b"\n\nMore"


def test_a_page_may_be_a_resource_record(outcome):
    assert outcome(record(BODY, kind="resource", Content_Type="text/html")).body == BODY


@pytest.mark.parametrize("line", [b"Content-Type:text/plain", b"content-type : text/plain  "])
def test_spaces_round_the_colon_do_not_matter(outcome, line):
    capture = outcome(record(b"HTTP/1.0 200 OK\n" + line + b"\n\n<p> is a tag"))
    assert (capture.media_type, capture.body) == ("text/plain", b"<p> is a tag")


def test_brackets_and_spaces_round_the_address_are_removed(outcome):
    assert outcome(page(1, url="<http://example.org/a b> ")).url == "http://example.org/a b"


def test_bytes_in_an_address_that_are_no_utf_8_are_escaped(outcome):
    stored = page(1, url="http://example.org/caf?/é").replace(b"?", b"\xe9", 1)
    assert outcome(stored).url == "http://example.org/caf%E9/é"


def test_clueweb22_stores_bare_html_under_its_own_id(outcome):
    capture = outcome(record(b"<span>Words</span>", ClueWeb22_ID="clueweb22-en0000-00-00001"))
    assert (capture.id, capture.media_type) == ("clueweb22-en0000-00-00001", "text/html")


def test_the_text_of_a_wet_file_is_a_page(outcome):
    capture = outcome(record(b"HTTP/1.1 explained", kind="conversion", Content_Type="text/plain"))
    assert (capture.media_type, capture.body) == ("text/plain", b"HTTP/1.1 explained")


def test_the_id_is_the_trec_id_or_else_the_record_id(outcome):
    assert outcome(page(1)).id == "doc-1"
    assert outcome(record(response(BODY), name="x")).id == "<urn:test:x>"
