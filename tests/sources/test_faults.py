"""Valid archives of every kind, cut, spliced and corrupted by seed."""

import gzip
import random

import lz4.frame
import pytest

from indexer.common.errors import InputError
from indexer.sources.compression.codecs import zstd
from tests import mapfiles
from tests.archives import arc_record, gzipped, html, page, read, zipped


def stored_page(number, words):
    return mapfiles.pair(number, html(number, words).decode())


# A header that no fault touches, and what makes one record.
KINDS = {
    "WARC": (b"", page),
    "WARC gzip": (b"", lambda *a: gzip.compress(page(*a))),
    "WARC zstd": (b"", lambda *a: zstd.compress(page(*a))),
    "WARC LZ4": (b"", lambda *a: lz4.frame.compress(page(*a))),
    "ARC": (b"", arc_record),
    "ARC gzip": (b"", lambda *a: gzip.compress(arc_record(*a))),
    "MapFile blocks": (
        mapfiles.header("BZip2", True),
        lambda *a: mapfiles.block([stored_page(*a)]),
    ),
    "MapFile records": (
        mapfiles.header("Snappy", False),
        lambda *a: mapfiles.MARK + mapfiles.single(*stored_page(*a), "Snappy"),
    ),
}
SEEDS = range(300)


def spoil(stored, rng):
    """Returns the bytes with one fault, and the range of the original that it touched."""
    start = rng.randrange(len(stored))
    end = min(len(stored), start + rng.choice([1, 3, 40, 700]))
    match rng.choice(["cut", "behead", "delete", "overwrite", "zero", "insert", "restart"]):
        case "cut":
            return stored[:start], start, len(stored)
        case "behead":
            return stored[start:], 0, start
        case "delete":
            return stored[:start] + stored[end:], start, end
        case "overwrite":
            return stored[:start] + rng.randbytes(end - start) + stored[end:], start, end
        case "zero":
            return stored[:start] + bytes(end - start) + stored[end:], start, end
        case "restart":
            return stored[:start] + stored, 0, 0
    return stored[:start] + rng.randbytes(end - start) + stored[start:], start, start


def bodies_in(path, content):
    try:
        captures, _ = read(path, content)
    except InputError:
        return []
    return [capture.body.removeprefix(b"\xef\xbb\xbf") for capture in captures]


@pytest.mark.parametrize("kind", KINDS)
def test_every_untouched_record_survives_a_fault(tmp_path, kind):
    header, make = KINDS[kind]
    for seed in SEEDS:
        rng = random.Random(seed)
        sizes = [rng.choice([3, 80, 500]) + rng.randrange(40) for _ in range(6)]
        parts = [make(number, words) for number, words in enumerate(sizes)]
        spoilt, start, end = spoil(b"".join(parts), rng)
        bodies, offset = bodies_in(tmp_path / "archive", header + spoilt), 0
        for number, part in enumerate(parts):
            if offset + len(part) <= start or offset >= end:
                assert html(number, sizes[number]) in bodies, (seed, number)
            offset += len(part)


WARC = b"".join(map(page, range(5)))
WHOLES = {
    "gzip": gzip.compress(WARC),
    "WACZ": zipped({"a.wacz": zipped({"archive/a.warc.gz": gzipped(map(page, range(5)))})}),
    "deflated WACZ": zipped({"a.wacz": zipped({"archive/a.warc": WARC}, 8)}, 8),
    "MapFile": mapfiles.mapfile([stored_page(n, 40) for n in range(5)], "Lz4"),
}


# Only a fault in so many bytes at either end may keep a file from being told and opened.
VITAL_BYTES = {
    "gzip": (512, 0),
    "WACZ": (4, 80),
    "deflated WACZ": (4, 80),
    "MapFile": (len(mapfiles.header("Lz4", True)), 0),
}


@pytest.mark.parametrize("kind", WHOLES)
def test_a_page_is_never_lost_in_silence(tmp_path, kind):
    whole, (head, tail) = WHOLES[kind], VITAL_BYTES[kind]
    pages = [html(number) for number in range(5)]
    assert bodies_in(tmp_path / "archive", whole) == pages
    reported = 0
    for seed in SEEDS:
        spoilt, start, end = spoil(whole, random.Random(seed))
        try:
            captures, tally = read(tmp_path / "archive", spoilt)
        except InputError:
            assert start < head or end > len(whole) - tail, seed
            continue
        # A MapFile that is cut between two blocks is a valid shorter one.
        cut_cleanly = kind == "MapFile" and whole[len(spoilt) :].startswith(mapfiles.MARK)
        if len(captures) < len(pages) and not cut_cleanly:
            assert tally.damage or tally.skipped, seed
            reported += 1
    assert reported
