"""Remote files are divided, and still fetched about once."""

import gzip
import random

import pytest

from indexer.common.errors import SetupError
from indexer.sources import splitting
from indexer.sources.inputs import find_shards
from indexer.sources.remote import Access
from tests.archives import page, record, response
from tests.sources.dividing import filled_parts, read_shards
from tests.sources.remote.s3_server import PUBLIC, put

RNG = random.Random(0)
RECORDS = [record(response(RNG.randbytes(50_000), "image/png"), name=n) for n in range(240)]
BY_RECORD = b"".join(gzip.compress(each, 0) for each in RECORDS)


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(splitting, "LEAST_SHARD_BYTES", 3_000_000)


def shards_of(url, access=Access()):  # noqa: B008
    return splitting.split(*find_shards([url]).shards, access)


def count_records(shards, access=Access()):  # noqa: B008
    return read_shards(shards, access=access)[1].records


def test_each_part_fetches_little_more_than_its_own_bytes(web):
    url = web.put("a.warc.gz", BY_RECORD)
    assert filled_parts(url) == 4
    web.sent = 0
    shards = shards_of(url)
    assert web.sent < 300_000
    assert count_records(shards) == len(RECORDS)
    assert web.sent < 1.25 * len(BY_RECORD)


def test_a_file_on_a_server_without_ranges_stays_whole(web):
    web.behave(ranges=False)
    assert [shard.part for shard in shards_of(web.put("a.warc.gz", BY_RECORD))] == [None]


def test_a_small_file_costs_no_further_request(web):
    shards_of(web.put("a.warc.gz", gzip.compress(page(1))))
    assert not web.gets


def test_a_file_that_cannot_be_looked_at_stops_the_plan(web):
    web.faults = [404]
    with pytest.raises(SetupError, match="answers 404"):
        shards_of(web.put("a.warc.gz", BY_RECORD))


@pytest.mark.parametrize("stored", [BY_RECORD, b"".join(RECORDS)], ids=["gzip", "plain"])
def test_the_parts_share_the_whole_files_place_in_the_cache(web, tmp_path, stored):
    access = Access(tmp_path)
    shards = shards_of(web.put("a", stored), access)
    web.sent = 0
    assert len(shards) == 4
    assert count_records(shards[::-1], access) == count_records([shards[0].whole], access) == 240
    assert web.sent == len(stored)


def test_a_file_is_not_fetched_twice_for_a_survey(web):
    assert len(shards_of(web.put("a.warc", b"".join(RECORDS)))) == 1


def test_objects_are_divided_by_their_names_alone(s3, tmp_path):
    whole = gzip.compress(plain := b"".join(RECORDS), 0)
    for name, stored in {"a.warc.gz": BY_RECORD, "b.warc.gz": whole, "c.warc": plain}.items():
        put(s3, PUBLIC, f"parts/{name}", stored)
    a, b, c = find_shards([f"s3://{PUBLIC}/parts/"]).shards
    assert [len(splitting.split(each)) for each in (a, b, c)] == [4, 4, 1]
    assert [filled_parts(each.path, access=Access(tmp_path)) for each in (b, c)] == [1, 4]
    assert filled_parts(a.path) == 4
    s3.delete_object(Bucket=PUBLIC, Key="parts/a.warc.gz")
    assert len(splitting.split(a)) == 4
