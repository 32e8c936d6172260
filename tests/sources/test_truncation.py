"""Text that is known to be missing counts as damage, once, and marks its document."""

import gzip
import random
import zlib

import brotli
import pytest

from indexer.extract.limits import MAX_TAGS
from indexer.extract.pdf import MAX_PDF_PAGES
from indexer.sources.compression.codecs import zstd
from tests import mapfiles
from tests.archives import arc_record, chunked, documents_in, gzipped, html, pdf, record, response

BODY = html(1, words=60_000)
SIZE, HALF = len(BODY), BODY[: len(BODY) // 2]
GZIP = gzip.compress(BODY, mtime=0)
TEXT = b"Only a few words."
PARTIAL = "206 Partial Content"


def served(body, *arguments, **headers):
    return record(response(body, *arguments, **headers))


def halved(stored):
    return stored[: len(stored) * 3 // 4]


def in_mapfile(body, **headers):
    return mapfiles.mapfile([mapfiles.pair(1, body.decode(), **headers)], "Lz4")


CUT = {
    "short body": served(HALF, Content_Length=SIZE),
    "short text": served(TEXT, "text/plain", Content_Length=len(TEXT) + 1),
    "short body, sent as it is": served(HALF, Content_Length=SIZE, Transfer_Encoding="identity"),
    "short body, length twice": served(HALF, Content_Length=f"{SIZE}, {SIZE}"),
    "short deflate of a text": served(
        halved(zlib.compress(BODY[50:-20])), "text/plain", Content_Encoding="deflate"
    ),
    "short chunk": served(halved(chunked(BODY)), Transfer_Encoding="chunked"),
    "no last chunk": served(chunked(HALF)[:-5], Transfer_Encoding="chunked"),
    "short gzip": served(halved(GZIP), Content_Encoding="gzip"),
    "short gzip in chunks": served(chunked(halved(GZIP)), Transfer_Encoding="chunked"),
    "short deflate": served(halved(zlib.compress(BODY)), Content_Encoding="deflate"),
    "short brotli": served(halved(brotli.compress(BODY, quality=1)), Content_Encoding="br"),
    "short zstd": served(
        halved(zstd.compress(BODY * 2 + html(2, 60_000))), Content_Encoding="zstd"
    ),
    "corrupt gzip": served(GZIP[:-4000] + b"\xff" * 100 + GZIP[-3900:], Content_Encoding="gzip"),
    "wrong checksum": served(GZIP[:-8] + bytes(8), Content_Encoding="gzip"),
    "WARC-Truncated": record(response(HALF), WARC_Truncated="length"),
    "every sign at once": record(response(HALF, Content_Length=SIZE), WARC_Truncated="time")[:-99],
    "206, the start": served(HALF, status=PARTIAL, Content_Range=f"bytes 0-{len(HALF) - 1}/{SIZE}"),
    "206, the end": served(BODY[9:], status=PARTIAL, Content_Range=f"bytes 9-{SIZE - 1}/{SIZE}"),
    "206, of unknown size": served(HALF, status=PARTIAL, Content_Range="bytes 0-99/*"),
    "file cut off": halved(served(BODY)),
    "gzip file cut off": halved(gzipped([served(BODY)])),
    "ARC cut off": halved(arc_record(1, 400)),
    "record cut off": served(BODY)[:-99] + record(b"", kind="request"),
    "member cut off": gzipped([halved(served(BODY)), record(b"", kind="request")]),
    "MapFile, short body": in_mapfile(HALF, Content_Length=str(SIZE)),
    "MapFile, short chunk": in_mapfile(halved(chunked(BODY)), Transfer_Encoding="chunked"),
    "too many tags": served(b"a<br>" * (MAX_TAGS + 1)),
    "title that is never closed": served(BODY.replace(b"</title>", b"")),
    "too many PDF pages": served(pdf("Words", MAX_PDF_PAGES + 1), "application/pdf"),
    "broken PDF page": served(pdf("Words", 2).replace(b"R 3 0 R", b"R 9 0 R"), "application/pdf"),
}
WHOLE = {
    "right length": served(BODY, Content_Length=SIZE),
    "length of the encoded body": served(GZIP, Content_Encoding="gzip", Content_Length=len(GZIP)),
    "length of the decoded body": served(GZIP, Content_Encoding="gzip", Content_Length=SIZE),
    "stored decoded": served(BODY, Content_Encoding="gzip", Content_Length=len(GZIP)),
    "tiny, stored decoded": served(
        TEXT, "text/plain", Content_Encoding="gzip", Content_Length=len(gzip.compress(TEXT))
    ),
    "stored without chunks": served(
        TEXT, "text/plain", Transfer_Encoding="chunked", Content_Length=len(chunked(TEXT, 2))
    ),
    "line ends changed": served(BODY, Content_Length=SIZE + 300),
    "length that is no number": served(HALF, Content_Length="²"),
    "chunks": served(chunked(HALF), Transfer_Encoding="chunked"),
    "whole page, no last chunk": served(chunked(BODY)[:-5], Transfer_Encoding="chunked"),
    "whole page, no checksum": served(GZIP[:-8], Content_Encoding="gzip"),
    "bytes after gzip": served(gzip.compress(HALF) + b"<!-- 3 ms -->", Content_Encoding="gzip"),
    "206, all": served(BODY, status=PARTIAL, Content_Range=f"bytes 0-{SIZE - 1}/{SIZE}"),
    "comment after the end": served(BODY + b"\n<!-- cached -->", Content_Length=SIZE + 18),
    "long title": served(b"<title>" + b"word " * 999 + b"</title><p>Text."),
    "long heading": served(b"<h1>" + b"word " * 999),
    "PDF at the limit": served(pdf("Words", MAX_PDF_PAGES), "application/pdf"),
}


@pytest.mark.parametrize("stored", CUT.values(), ids=CUT)
def test_a_page_with_missing_text_says_so(tmp_path, stored):
    (document,), tally = documents_in(tmp_path / "archive", stored)
    assert [damage.origin for damage in tally.damage] == [document.origin]
    assert document.truncated


@pytest.mark.parametrize("stored", WHOLE.values(), ids=WHOLE)
def test_a_whole_page_raises_no_alarm(tmp_path, stored):
    (document,), tally = documents_in(tmp_path / "archive", stored)
    assert (tally.damage, document.truncated) == ([], False)


@pytest.mark.parametrize("error", [-9, 9])
def test_a_miscounted_record_is_damage_with_all_of_its_text(tmp_path, error):
    block = response(HALF)
    stored = record(block, length=len(block) + error) + record(b"", kind="request")
    (document,), tally = documents_in(tmp_path / "archive", stored)
    assert (len(tally.damage), document.truncated) == (1, False)


@pytest.mark.parametrize(
    ("stored", "reason", "damaged"),
    [
        (served(GZIP[:10] + b"\xff" * 99, Content_Encoding="gzip"), "damaged", 1),
        (served(GZIP[:12], Content_Encoding="gzip"), "damaged", 1),
        (served(b"<html><head><scr", Content_Length=SIZE), "no_text", 1),
        (served(b"", Content_Length=SIZE), "no_text", 0),
        (record(response(b"GIF89a", "image/gif"), WARC_Truncated="length"), "media_type", 0),
    ],
    ids=["corrupt", "short", "short head", "answer to HEAD", "picture"],
)
def test_a_page_of_which_nothing_is_left_is_damage(tmp_path, stored, reason, damaged):
    _, tally = documents_in(tmp_path / "archive", stored)
    assert (tally.skipped, len(tally.damage)) == ({reason: 1}, damaged)


def test_a_body_that_is_cut_anywhere_is_whole_or_reported(tmp_path):
    body = html(1, 300)
    (whole,), _ = documents_in(tmp_path / "archive", served(body))
    forms = [
        (body, {"Content_Length": len(body)}),
        (chunked(body), {"Transfer_Encoding": "chunked"}),
        (gzip.compress(body), {"Content_Encoding": "gzip"}),
        (
            chunked(gzip.compress(body)),
            {"Transfer_Encoding": "chunked", "Content_Encoding": "gzip"},
        ),
        (zstd.compress(body), {"Content_Encoding": "zstd"}),
    ]
    for seed in range(300):
        sent, headers = forms[seed % len(forms)]
        kept = sent[: random.Random(seed).randrange(8, len(sent))]
        documents, tally = documents_in(tmp_path / "archive", served(kept, **headers))
        if [document.full_body for document in documents] != [whole.full_body]:
            assert len(tally.damage) == 1, seed
            assert all(document.truncated for document in documents), seed
