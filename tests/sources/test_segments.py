import gzip
import random
from itertools import pairwise

import pytest

from indexer.sources import splitting
from indexer.sources.warc import segments
from tests.archives import documents_in, gzipped, html, page, read, record, response, zipped

BODY = html(1, 400)


def in_segments(block, count=3, name="whole", **last):
    bounds = pairwise(len(block) * number // count for number in range(count + 1))
    first, *others = (block[start:end] for start, end in bounds)
    records = [record(first, name=name, WARC_Segment_Number=1)]
    for number, part in enumerate(others, 2):
        fields = {"WARC_Segment_Number": number, "WARC_Segment_Origin_ID": f"<urn:test:{name}>"}
        fields |= {"WARC_Segment_Total_Length": len(block), **last} if number == count else {}
        records.append(record(part, kind="continuation", name=f"{name}-{number}", **fields))
    return records


ONE, TWO, THREE = in_segments(response(BODY))


@pytest.mark.parametrize(
    "stored",
    [
        ONE + TWO + THREE,
        gzipped([ONE, TWO, THREE]),
        ONE + THREE + TWO,
        ONE + record(b"", kind="request") + TWO + THREE,
        b"".join(in_segments(response(gzip.compress(BODY), Content_Encoding="gzip"), 40)),
        zipped({"archive/1.warc": ONE, "archive/2.warc": TWO + THREE}),
    ],
    ids=["plain", "gzip", "out of order", "apart", "cut in the head", "in a package"],
)
def test_a_record_in_segments_is_read_whole(tmp_path, stored):
    (capture,), tally = read(tmp_path / "archive", stored)
    assert (capture.id, capture.body, capture.origin.offset) == ("<urn:test:whole>", BODY, 0)
    assert (tally.damage, capture.truncated) == ([], False)


@pytest.mark.parametrize(
    ("records", "thirds"),
    [
        ([ONE], 1),
        ([ONE, TWO], 2),
        ([ONE, THREE], 1),
        ([ONE, TWO[:-9]], 2),
        (in_segments(response(BODY), WARC_Truncated="length"), 3),
    ],
    ids=["first", "two", "a gap", "cut off", "marked"],
)
def test_missing_segments_truncate_the_page(tmp_path, records, thirds):
    (capture,), tally = read(tmp_path / "archive", b"".join(records))
    assert BODY.startswith(capture.body)
    assert round(3 * len(capture.body) / len(BODY)) == thirds
    assert (len(tally.damage), capture.truncated) == (1, True)


def test_a_continuation_is_counted_under_its_own_reason(tmp_path):
    assert read(tmp_path / "archive", TWO + THREE)[1].skipped == {"continuation": 2}


def test_segments_are_held_within_the_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "MAX_SEGMENT_DISTANCE", 3)
    captures, _ = read(tmp_path / "archive", ONE + b"".join(map(page, range(4))) + TWO + THREE)
    assert [capture.truncated for capture in captures] == [False, False, True, False, False]
    monkeypatch.setattr(segments, "MAX_RECORD_BYTES", len(BODY) // 2)
    _, tally = read(tmp_path / "archive", ONE + TWO + THREE)
    assert tally.skipped == {"too_large": 1, "continuation": 2}


def test_segments_are_joined_across_the_shards_of_a_file(tmp_path, monkeypatch):
    monkeypatch.setattr(splitting, "LEAST_SHARD_BYTES", 150_000)
    rng = random.Random(0)
    texts = [rng.randbytes(60_000).hex() for _ in range(12)]
    parts = [in_segments(response(t.encode(), "text/plain"), 5, n) for n, t in enumerate(texts)]
    # Two records at a time are written side by side.
    pairs = zip(parts[::2], parts[1::2], strict=True)
    records = [each for pair in pairs for both in zip(*pair, strict=True) for each in both]
    documents, tally = documents_in(tmp_path / "a.warc.gz", gzipped(records))
    assert ([document.body for document in documents], tally.damage) == (texts, [])
