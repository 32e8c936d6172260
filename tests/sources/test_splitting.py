import bz2
import gzip
import random

import pytest

from indexer import RunOptions, export_archives
from indexer.document.tally import Tally
from indexer.sources import splitting
from indexer.sources.compression.codecs import zstd
from indexer.sources.inputs import find_shards, open_archive
from indexer.sources.remote import Access
from tests import mapfiles
from tests.archives import exported, gzipped, page, record, response
from tests.sources.test_faults import spoil

COMPRESSORS = {
    "gzip": lambda data: gzip.compress(data, 1),
    # Level 0 leaves an archive inside a record as it is, which is the hardest case.
    "gzip, stored": lambda data: gzip.compress(data, 0),
    "zstd": zstd.compress,
}


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(splitting, "LEAST_SHARD_BYTES", 150_000)


def noise(rng, name, most=30_000):
    return record(response(rng.randbytes(rng.randrange(most)), "image/png"), name=name)


def crawl(rng, compress):
    """Images, and among them whole archives in the same compression."""
    records = []
    for number in range(60):
        if rng.random() < 0.1:
            inner = [compress(noise(rng, "inner", 4000)) for _ in range(rng.choice([3, 200]))]
            records.append(record(response(b"".join(inner), "application/warc"), name=number))
        else:
            records.append(noise(rng, number))
    return b"".join(map(compress, records))


def records_of(shards):
    tally, found = Tally(), []
    for shard in shards:
        with open_archive(shard, Access()) as archive:
            found.append(
                [(r.origin, r.page_id, len(r.block)) for r in archive.records(tally, None)]
            )
    return found, tally


def assert_parts_equal_the_whole(path, seed):
    (whole,) = find_shards([str(path)]).shards
    (expected,), expected_tally = records_of([whole])
    parts, tally = records_of(splitting.split(whole))
    assert [each for part in parts for each in part] == expected, seed
    assert tally.records == expected_tally.records, seed
    return sum(map(bool, parts))


@pytest.mark.parametrize("compress", COMPRESSORS.values(), ids=COMPRESSORS)
@pytest.mark.parametrize("damaged", [False, True])
def test_each_record_is_in_exactly_one_shard(tmp_path, compress, damaged):
    for seed in range(8):
        rng = random.Random(seed)
        stored = crawl(rng, compress)
        if damaged:
            middle = len(stored) // 2
            stored = stored[:middle] + spoil(stored[middle:], rng)[0]
        (tmp_path / "a.warc.gz").write_bytes(stored)
        assert assert_parts_equal_the_whole(tmp_path / "a.warc.gz", seed) > 1


@pytest.mark.parametrize("in_blocks", [True, False])
def test_a_mapfile_is_split_at_its_sync_marks(tmp_path, in_blocks):
    for seed in range(5):
        rng = random.Random(seed)
        pairs = [mapfiles.pair(n, rng.randbytes(rng.randrange(40_000)).hex()) for n in range(50)]
        (tmp_path / "data").write_bytes(mapfiles.mapfile(pairs, "ZStandard", in_blocks))
        assert assert_parts_equal_the_whole(tmp_path / "data", seed) > 1


@pytest.mark.parametrize(
    "pack",
    [
        lambda records: gzip.compress(b"".join(records), 1),
        lambda records: b"".join(map(bz2.compress, records)),
    ],
)
def test_one_stream_or_a_slow_compression_leaves_a_file_whole(tmp_path, pack):
    rng = random.Random(0)
    (tmp_path / "a.warc").write_bytes(pack([noise(rng, number) for number in range(60)]))
    (whole,) = find_shards([str(tmp_path)]).shards
    assert splitting.split(whole) == [whole]


def test_an_export_keeps_no_part_of_a_file_that_has_shrunk(tmp_path):
    rng, path = random.Random(0), tmp_path / "a.warc.gz"
    (tmp_path / "spam").write_text("".join(f"{n} doc-{n}\n" for n in range(60)))
    options = RunOptions(spamranks=tmp_path / "spam")
    for pages in (60, 2):
        path.write_bytes(gzipped(each for n in range(pages) for each in (page(n), noise(rng, "x"))))
        summary = export_archives(path, tmp_path / "out", options=options)
        assert (summary.shards_done > 1) == (pages == 60)
        assert [each["spam_rank"] for each in exported(tmp_path / "out")] == list(range(pages))
