from random import Random

import pytest

from indexer.document.shard import Shard
from tests.archives import gzipped, record, zipped
from tests.sources.files import every_form, looked_up, scanned
from tests.sources.remote.reads import MB, noise, shard_of

RECORDS = [record(noise(20_000, number), name=number) for number in range(400)]


@pytest.fixture(params=["a.warc", "a.warc.gz", "a.wacz"])
def crawl(request, web):
    content = b"".join(RECORDS) if request.param == "a.warc" else gzipped(RECORDS)
    content = zipped({"archive/a.warc.gz": content}) if request.param == "a.wacz" else content
    shard = shard_of(web.put(request.param, content))
    records = scanned(shard)
    web.behave(sent=0, requests=[])
    return shard, records


def test_about_the_record_is_fetched(web, crawl):
    shard, records = crawl
    wanted = list(records)[300]
    assert looked_up(Shard(shard.path, 0, ""), [wanted], sparing=True) == {wanted: records[wanted]}
    assert web.sent < MB / 4


def test_near_neighbours_share_a_download_and_the_rest_is_left(web, crawl):
    shard, records = crawl
    wanted = list(records)[100:180:8] + list(records)[350:355]
    assert looked_up(shard, wanted) == {origin: records[origin] for origin in wanted}
    assert len(web.gets) <= (7 if shard.path.endswith("wacz") else 4)
    assert web.sent < 3 * MB


def test_a_long_record_takes_few_requests(web):
    records = [RECORDS[0], record(noise(5 * MB)), *RECORDS]
    shard = shard_of(web.put("a.warc", b"".join(records)))
    wanted = list(scanned(shard))[1]
    web.behave(sent=0, requests=[])
    assert looked_up(shard, [wanted], sparing=True)[wanted].block == noise(5 * MB)
    assert len(web.gets) < 12
    assert web.sent < 10 * MB


@pytest.mark.parametrize("server", [{}, {"ranges": False}, {"total": False, "stamps": False}])
def test_every_form_on_any_server(web, server):
    web.behave(**server)
    random = Random(1)
    for name, content in every_form(random):
        shard = Shard(web.put(name, content), 0, "")
        records = scanned(shard)
        wanted = random.sample(list(records), 3)
        assert looked_up(shard, wanted, sparing=True) == {one: records[one] for one in wanted}
