import gzip
import io
import zipfile
from dataclasses import replace
from random import Random

import pytest

from indexer.document.capture import Origin
from indexer.document.shard import Part
from indexer.sources import reading
from indexer.sources.inputs import find_shards
from tests import dumps
from tests.archives import gzipped, page, record, zipped
from tests.sources.files import every_form, looked_up, scanned


def shard_with(path, content):
    path.write_bytes(content)
    (shard,) = find_shards([str(path)]).shards
    return shard


@pytest.mark.parametrize("seed", range(3))
def test_records_at_their_origins_are_those_of_a_scan(tmp_path, seed):
    random = Random(seed)
    for name, content in every_form(random):
        shard = shard_with(tmp_path / name, content)
        records = scanned(shard)
        assert len(records) >= 9
        for count in (1, 5, len(records)):
            wanted = random.sample(list(records), count)
            assert looked_up(shard, wanted) == {origin: records[origin] for origin in wanted}


def test_places_where_no_record_begins_are_left_out(tmp_path):
    random = Random(0)
    for name, content in every_form(random):
        shard = shard_with(tmp_path / name, content)
        records = scanned(shard)
        last = max(records)
        wrong = [
            last._replace(offset=last.offset + 3),
            last._replace(skip=last.skip + 10**6),
            last._replace(offset=len(content) + 10**6),
            last._replace(offset=-1),
            last._replace(file=f"{last.file}!other"),
        ]
        assert looked_up(shard, [*wrong, min(records)]) == {min(records): records[min(records)]}


def test_origins_may_lie_outside_the_part_of_the_shard(tmp_path):
    shard = shard_with(tmp_path / "a.warc.gz", gzipped(map(page, range(9))))
    records = scanned(shard)
    assert looked_up(replace(shard, part=Part(1, 900, 1000)), list(records)) == records


@pytest.fixture
def bytes_read(monkeypatch):
    counts = []

    class Counting(io.FileIO):
        def read(self, size=-1):
            counts.append(len(data := super().read(size)))
            return data

    monkeypatch.setattr(reading, "open_stored", lambda shard, access: Counting(shard.path))
    return counts


def noisy(count, size):
    return [record(Random(number).randbytes(size), name=number) for number in range(count)]


@pytest.mark.parametrize("pack", [gzipped, b"".join, lambda r: zipped({"a.warc": b"".join(r)})])
def test_little_of_a_large_neighbour_is_read(tmp_path, bytes_read, pack):
    large = noisy(1, 2**21)
    shard = shard_with(tmp_path / "a.warc", pack([page(0), *large, page(1), *large]))
    wanted = list(scanned(shard))[2]
    bytes_read.clear()
    assert looked_up(shard, [wanted])[wanted].url == "http://example.org/1"
    assert sum(bytes_read) < 2**18


@pytest.mark.parametrize(
    "pack",
    [
        lambda records: gzip.compress(b"".join(records), 1),
        lambda records: zipped({"a.warc.gz": gzipped(records)}, zipfile.ZIP_DEFLATED),
    ],
)
def test_a_file_that_is_compressed_as_a_whole_is_read_once(tmp_path, bytes_read, pack):
    shard = shard_with(tmp_path / "a.warc.gz", pack(noisy(500, 4000)))
    records = scanned(shard)
    bytes_read.clear()
    assert looked_up(shard, list(records)) == records
    assert sum(bytes_read) < 1.2 * shard.size


def test_one_stream_of_a_dump_is_read(tmp_path, bytes_read):
    pages = [dumps.page(n, text=Random(n).randbytes(10000).hex()) for n in range(1, 101)]
    shard = shard_with(tmp_path / "a.xml.bz2", dumps.multistream(pages, 2))
    wanted = Origin(*list(scanned(shard))[-3])
    bytes_read.clear()
    assert looked_up(shard, [wanted])[wanted].page_id == "dewiki:98"
    assert sum(bytes_read) < shard.size / 4
