import bz2
import gzip
import lzma
import tracemalloc

import lz4.frame
import pytest

from indexer.common.errors import InputError
from indexer.sources.compression.codecs import zstd
from indexer.sources.limits import MAX_HEADER_BYTES, MAX_RECORD_BYTES
from tests.archives import gzipped, html, page, read, record, response

PACKINGS = {
    "plain": b"".join,
    "by record": gzipped,
    "zstd": lambda records: b"".join(map(zstd.compress, records)),
    "LZ4": lambda records: b"".join(map(lz4.frame.compress, records)),
    "bzip2": lambda records: bz2.compress(b"".join(records)),
    "xz": lambda records: lzma.compress(b"".join(records)),
    "as a whole": lambda records: gzip.compress(b"".join(records)),
}
packings = pytest.mark.parametrize("pack", PACKINGS.values(), ids=PACKINGS)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "crawl.warc"


def ids(captures):
    return [capture.id for capture in captures]


@packings
@pytest.mark.parametrize("version", [b"0.17", b"0.18", b"1.0", b"1.1"])
def test_each_version_and_packing_gives_the_same_bodies(path, pack, version):
    records = [page(n).replace(b"WARC/1.0", b"WARC/" + version) for n in range(3)]
    captures, tally = read(path, pack(records))
    assert [capture.body for capture in captures] == [html(n) for n in range(3)]
    assert not tally.damage


@pytest.mark.parametrize("pack", [PACKINGS[name] for name in ["plain", "by record", "as a whole"]])
def test_offset_and_skip_lead_back_to_the_record(path, pack):
    records = [page(n, words=30_000 * (n % 3) ** 4) for n in range(6)]
    stored = pack(records)
    captures, _ = read(path, stored)
    for capture, expected in zip(captures, records, strict=True):
        rest = stored[capture.origin.offset :]
        decoded = rest if pack is PACKINGS["plain"] else gzip.decompress(rest)
        assert decoded[capture.origin.skip :].startswith(expected)


@packings
def test_an_archive_inside_a_page_starts_no_record(path, pack):
    body = b"<title>About WARC</title><pre>\r\n\r\n" + page(7) + b"</pre>"
    captures, tally = read(path, pack([record(response(body)), page(1)]))
    assert [capture.body for capture in captures] == [body, html(1)]
    assert not tally.damage


@packings
@pytest.mark.parametrize("length", [0, 100, 1000, 10**8, 10**20, "-5", "many", ""])
def test_a_wrong_length_is_reported_and_costs_no_page(path, pack, length):
    captures, tally = read(path, pack([page(0), page(1, length=length), *map(page, range(2, 6))]))
    assert [capture.body for capture in captures] == [html(n) for n in range(6)]
    assert [damage.origin for damage in tally.damage] == [captures[1].origin]


def test_a_corrupt_member_costs_its_record_alone(path):
    members = [bytearray(gzipped([page(n)])) for n in range(3)]
    members[1][len(members[1]) // 2] ^= 0xFF
    captures, tally = read(path, b"".join(members))
    assert ids(captures) == ["doc-0", "doc-2"]
    assert tally.skipped == {"damaged": 1}
    assert [damage.origin.offset for damage in tally.damage] == [len(members[0])]


def test_a_large_record_with_a_wrong_checksum_is_not_indexed(path):
    large = bytearray(gzipped([page(1, words=600_000)]))
    large[-6] ^= 1
    captures, tally = read(path, gzipped([page(0)]) + large + gzipped([page(2)]))
    assert ids(captures) == ["doc-0", "doc-2"]
    assert tally.skipped == {"damaged": 1}


@pytest.mark.parametrize("pack", [PACKINGS[name] for name in ["plain", "by record", "as a whole"]])
def test_a_cut_off_file_keeps_its_whole_records_and_the_start_of_the_last(path, pack):
    captures, tally = read(path, pack([page(0), page(1), page(2, words=5000)])[:-500])
    assert [capture.body for capture in captures[:2]] == [html(0), html(1)]
    assert html(2, 5000).startswith(captures[2].body)
    assert len(tally.damage) == 1
    assert "cut off" in tally.damage[0].reason


def test_rubbish_between_records_is_counted_and_joins_no_page(path):
    captures, tally = read(path, page(0) + b"rubbish\r\n" + page(1))
    assert [capture.body for capture in captures] == [html(0), html(1)]
    assert tally.skipped == {"damaged": 1}


def test_empty_members_and_padding_are_no_damage(path):
    captures, tally = read(path, gzipped([b"", page(0), b"", b"", page(1)]) + bytes(5000))
    assert (ids(captures), tally.damage) == (["doc-0", "doc-1"], [])


def test_an_endless_header_is_skipped_as_too_large(path):
    captures, tally = read(path, page(0) + page(1, Note="x" * MAX_HEADER_BYTES) + page(2))
    assert (ids(captures), tally.skipped) == (["doc-0", "doc-2"], {"too_large": 1})


@pytest.mark.parametrize(
    ("content_type", "reason"), [("video/mp4", "media_type"), ("text/html", "too_large")]
)
def test_a_huge_record_between_two_pages_is_never_held(path, content_type, reason):
    huge = record(response(b"frame " * (MAX_RECORD_BYTES // 5), content_type))
    path.write_bytes(gzipped([page(0)]) + gzip.compress(huge, 1) + gzipped([page(1)]))
    tracemalloc.start()
    captures, tally = read(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (ids(captures), tally.skipped) == (["doc-0", "doc-1"], {reason: 1})
    assert peak < MAX_RECORD_BYTES / 4


@pytest.mark.parametrize(
    "content",
    [b"", b"<?xml version='1.0'?><Error/>", gzip.compress(b"A word on WARC/1.0\n", mtime=0)],
)
def test_a_file_that_is_no_archive_is_an_error(path, content):
    with pytest.raises(InputError, match=r"crawl\.warc is not a web archive"):
        read(path, content)


def test_clueweb09_has_bare_line_feeds_and_lengths_that_include_them(path):
    blocks = [response(html(n)).replace(b"\r\n", b"\n") + b"\n\n" for n in range(3)]
    records = [
        record(block, length=len(block) + n).removesuffix(b"\r\n\r\n").replace(b"\r\n", b"\n")
        for n, block in zip([0, 1, -1], blocks, strict=True)
    ]
    captures, _ = read(path, b"".join(records))
    assert [capture.body.strip() for capture in captures] == [html(n) for n in range(3)]


def test_a_warcinfo_without_a_length_is_no_damage(path):
    info = b"WARC/1.0\r\nWARC-Type: warcinfo\r\n\r\nsoftware: x\r\n\r\n"
    captures, tally = read(path, info + page(0))
    assert (ids(captures), tally.records, tally.damage) == (["doc-0"], 2, [])


def test_in_a_file_compressed_by_record_the_members_settle_a_wrong_length(path):
    block = response(b"<pre>" + page(7) + b"</pre>")
    swallowing = page(1, length=len(response(html(1))) + len(page(2)))
    captures, tally = read(
        path, gzipped([record(block, length=len(block) - 3), swallowing, page(2)])
    )
    assert ids(captures) == ["<urn:test:page>", "doc-1", "doc-2"]
    assert len(tally.damage) == 2


def test_a_blank_line_inside_an_address_does_not_end_the_header(path):
    captures, tally = read(path, b"\xef\xbb\xbf" + page(0, url="http://example.org/\n\n") + page(1))
    assert ([capture.body for capture in captures], tally.damage) == ([html(0), html(1)], [])
