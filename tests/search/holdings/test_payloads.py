import base64
import gzip
import hashlib
import json
import os
from dataclasses import replace
from random import Random

import pytest

from indexer.common.errors import InputError, SetupError
from indexer.document.capture import Origin
from indexer.document.shard import Columns
from indexer.search.holdings.payloads import (
    OutsideRootsError,
    Places,
    RecordGoneError,
    read_payload,
)
from indexer.search.holdings.warc import as_warc
from tests import dumps, mapfiles, pages
from tests.archives import (
    arc_record,
    chunked,
    documents_in,
    gzipped,
    html,
    page,
    read,
    record,
    response,
    zipped,
)
from tests.search.holdings.warcs import checked_records
from tests.sources.files import every_form, segments

CRAWL = gzipped(map(page, range(3)))


def payload_of(document, **places):
    """Only a revisit needs the index."""
    return read_payload(None, document, Places(**places))


def last_document(path, content=CRAWL):
    path.parent.mkdir(parents=True, exist_ok=True)
    return documents_in(path, content)[0][-1]


def warc_of(document):
    (only,) = checked_records(as_warc(payload_of(document), None, gzip=False))
    return only


def test_every_source_gives_the_body_that_was_indexed_and_a_valid_record(tmp_path):
    random = Random(5)
    for name, content in every_form(random):
        bodies = {one.origin: one.body for one in read(tmp_path / name, content)[0]}
        for document in random.sample(documents_in(tmp_path / name)[0], 3):
            body = bodies[document.origin].removeprefix(b"\xef\xbb\xbf")
            assert payload_of(document).body == body
            headers, block = warc_of(document)
            assert block.endswith(body)
            assert headers["WARC-Target-URI"] == (document.url or f"urn:uuid:{document.uuid}")
            assert headers["WARC-Record-ID"].startswith("<urn:")
            assert headers["WARC-Date"].endswith("Z")


def test_encodings_are_undone_in_the_payload_and_kept_in_the_record(tmp_path):
    body, content_type = "<html><p>Größe</p></html>".encode("latin-1"), "text/html;charset=latin-1"
    encodings = {"Content_Encoding": "gzip", "Transfer_Encoding": "chunked", "x_odd": " é "}
    block = response(chunked(gzip.compress(body), 9), content_type, "203 Copy", **encodings)
    decoded = f"sha1:{base64.b32encode(hashlib.sha1(body).digest()).decode()}"
    whole = f"sha256:{hashlib.sha256(block).hexdigest()}"
    stored = record(block, WARC_Payload_Digest=decoded, WARC_Block_Digest=whole, own_Name="a")
    stored = stored.replace(b"own-Name: a", b"own-Name: a\r\nown-Name: b").replace(b"/1.0", b"/1.1")
    document = last_document(tmp_path / "a.warc", stored)
    payload = payload_of(document)
    assert (payload.body, payload.status, payload.media_type) == (body, 203, "text/html")
    assert payload.content_type == payload.headers["content-type"] == content_type
    headers, written = warc_of(document)
    assert (written, headers.protocol) == (block, "WARC/1.1")
    assert [value for name, value in headers.headers if name == "own-Name"] == ["a", "b"]
    assert (headers["WARC-Record-ID"], headers["WARC-Block-Digest"]) == ("<urn:test:page>", whole)
    assert headers["WARC-Stated-Payload-Digest"] == decoded != headers["WARC-Payload-Digest"]


def test_segments_are_written_as_one_record_and_a_cut_is_stated(tmp_path):
    headers, block = warc_of(last_document(tmp_path / "a.warc", b"".join(segments(1))))
    assert block == response(html(1))
    assert (headers["WARC-Segment-Number"], headers["WARC-Truncated"]) == (None, None)
    headers, _ = warc_of(last_document(tmp_path / "a.warc", page(1, 400)[:-300]))
    assert headers["WARC-Truncated"] == "unspecified"


def test_an_arc_record_keeps_its_date_and_its_server(tmp_path):
    headers, block = warc_of(last_document(tmp_path / "a.arc", arc_record(1)))
    assert (headers["WARC-Type"], block) == ("response", response(html(1)))
    assert headers["WARC-Date"] == "2008-04-30T20:48:25Z"
    assert headers["WARC-IP-Address"] == "192.0.2.1"


def test_the_text_of_a_mapfile_is_declared_as_the_utf_8_that_it_is(tmp_path):
    text = "<html><meta charset=latin-1><p>Größe</p></html>"
    pair = mapfiles.pair(1, text, Content_Type="text/html; charset=latin-1", Content_Length="47")
    document = last_document(tmp_path / "data", mapfiles.mapfile([pair]))
    payload = payload_of(document)
    assert (payload.body, payload.content_type) == (text.encode(), "text/html; charset=utf-8")
    again = last_document(tmp_path / "a.warc", as_warc(payload, None, gzip=True))
    assert (again.body, again.trec_id, again.truncated) == ("Größe", "doc-1", False)


def test_an_exported_document_leads_to_its_first_archive_or_else_to_its_text(tmp_path):
    fields = last_document(tmp_path / "a.warc.gz").fields()
    exported = last_document(tmp_path / "a.jsonl", json.dumps(fields).encode())
    assert payload_of(exported).body == html(2)
    lines = [json.dumps(fields | {"source_file": "", "warc_trec_id": name}) for name in "ab"]
    edited = last_document(tmp_path / "b.jsonl", "\n".join(lines).encode())
    headers, block = warc_of(edited)
    assert (headers["WARC-TREC-ID"], block.decode()) == ("b", edited.full_body)


def test_a_table_is_read_by_the_columns_of_its_run(tmp_path):
    (path := tmp_path / "a.csv").write_text('key,words\nk1,"One"\nk2,"Two"\n')
    columns = Columns(id="key", text="words")
    document = replace(pages.page(1, url="", trec_id="k2"), origin=Origin(str(path), 19))
    assert payload_of(document, columns=columns).body == b"Two"


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.warc.gz", CRAWL, gzipped(map(page, range(5, 9)))),
        ("a.warc.gz", CRAWL, CRAWL[:100]),
        ("a.warc", page(1), page(1).replace(b"urn:test", b"urn:else")),
        ("a.warc", page(1), b"password=hunter2"),
        ("a.arc", arc_record(1), arc_record(1).replace(b" 2008", b" 2009")),
        ("a.wacz", zipped({"a.warc.gz": CRAWL}), zipped({"b.warc.gz": CRAWL})),
        ("a.xml", dumps.dump(dumps.page(1)), dumps.dump(dumps.page(1)).replace(b"1001", b"1002")),
    ],
    ids=["others", "shrunk", "id", "no archive", "date", "member", "revision"],
)
def test_a_changed_archive_is_refused(tmp_path, name, before, after):
    document = last_document(tmp_path / name, before)
    (tmp_path / name).write_bytes(after)
    with pytest.raises(RecordGoneError, match="the archive has changed") as refusal:
        payload_of(document)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    "name", ["a.warc.gz", "wow!.wacz", "b!c.warc.gz", os.fsdecode(b"\xe9.warc")]
)
def test_a_moved_archive_is_found_among_its_namesakes(tmp_path, name):
    content = zipped({"archive/x!.warc.gz": CRAWL}) if name.endswith("wacz") else CRAWL
    old, new = tmp_path / "old/year=2024", tmp_path / "new"
    document = last_document(old / "may" / name, content)
    assert payload_of(document).body == html(2)
    last_document(new / "year=2024/may" / name, gzipped(map(page, range(5, 9))))
    (old / "may").rename(new / "may")
    with pytest.raises(RecordGoneError, match=r"no longer there\. Give `archives`"):
        payload_of(document)
    for typed in (new, new / "may", new / "may" / name, f"{old}={new}", f"{old}/={new}/"):
        assert payload_of(document, moved=(str(typed),)).body == html(2)
        assert payload_of(document, roots=(str(typed),), moved=(str(typed),)).body == html(2)
    with pytest.raises(RecordGoneError, match="has changed"):
        payload_of(document, moved=(str(new / "year=2024"),))
    with pytest.raises(RecordGoneError, match="nor is it in"):
        payload_of(document, moved=(f"{str(old)[:-1]}={new}",))


def test_only_files_under_the_roots_are_read(tmp_path):
    root = tmp_path / "crawl"
    inside = last_document(root / "a.warc.gz")
    outside = last_document(tmp_path / "crawl-private/b.warc.gz")
    (root / "link.warc.gz").symlink_to(outside.origin.file)
    (tmp_path / "alias").symlink_to(root)
    for allowed in (root, tmp_path / "alias"):
        assert payload_of(inside, roots=(str(allowed),)).body == html(2)
    for file in (outside.origin.file, "link.warc.gz", "../crawl-private/b.warc.gz", "/gone", "\0"):
        named = replace(outside, origin=outside.origin._replace(file=str(root / file)))
        with pytest.raises(OutsideRootsError):
            payload_of(named, roots=(str(root),), moved=(str(root),))
    for roots in ((), ("",)):
        with pytest.raises(OutsideRootsError):
            payload_of(inside, roots=roots)


def test_what_is_no_regular_file_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "a.warc")
    with pytest.raises(InputError, match="no longer there"):
        payload_of(pages.page(1, file=str(tmp_path / "a.warc")))


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("https://ARCHIVE.example:443/crawls/a%20b/c.warc", True),
        ("s3://bucket/crawls/a.warc", True),
        ("https://archive.example/crawls-private/a.warc", False),
        ("https://archive.example/crawls/../a.warc", False),
        ("https://archive.example/crawls/%2e%2e/a.warc", False),
        ("https://archive.example/crawls/..%2fa.warc", False),
        ("https://archive.example/crawls/..;/a.warc", False),
        ("https://archive.example/crawls\\..\\a.warc", False),
        ("https://archive.example@other.example/crawls/a.warc", False),
        ("https://archive.example.other.example/crawls/a.warc", False),
        ("https://archive.example:8443/crawls/a.warc", False),
        ("http://archive.example/crawls/a.warc", False),
        ("s3://bucket-2/crawls/a.warc", False),
        ("s3://bucket/crawls/../a.warc", False),
        ("/archive.example/crawls/a.warc", False),
    ],
)
def test_urls_are_compared_by_host_and_whole_names(url, allowed):
    places = Places(roots=("https://me:secret@archive.example/crawls?a=b", "s3://bucket/crawls/"))
    assert places.allows(url) is allowed
    assert "secret" not in repr(places)


def test_a_mistyped_folder_is_refused(tmp_path):
    Places(moved=(str(tmp_path), f"/gone={tmp_path}", "https://archive.example/a?b=/c")).check()
    for typed in (f"{tmp_path}/typo", f"/gone={tmp_path}/typo"):
        with pytest.raises(SetupError, match="typo, which does not exist"):
            Places(moved=(typed,)).check()
