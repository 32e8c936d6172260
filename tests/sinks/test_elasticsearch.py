import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from indexer.document.errors import SinkError
from indexer.document.tally import Tally
from indexer.engine import node
from indexer.sinks.elasticsearch import BulkLimits
from tests.pages import client_for, count, load, page, prepared_sink, write_all
from tests.proxy import DROP, proxy

IMPATIENT = BulkLimits(patience=0.3)


def pages(number, words=10, first=0):
    return [page(n, "größe " * words) for n in range(first, first + number)]


def block_writes(url, index, block, on=True):
    client_for(url).indices.put_settings(index=index, settings={f"index.blocks.{block}": on})


def test_writing_again_replaces_and_adds_nothing(es_url, index_name):
    sink = pickle.loads(pickle.dumps(prepared_sink(es_url, index_name)))
    assert write_all(sink, pages(5)) == Tally(indexed=5)
    assert load(es_url, index_name, pages(7)) == Tally(indexed=7, replaced=5)
    assert count(es_url, index_name) == 7
    stored = client_for(es_url).get(index=index_name, id=pages(1)[0].uuid)
    assert stored["_source"] == pages(1)[0].fields()


def test_requests_keep_to_both_bounds_and_a_larger_document_goes_alone(es_url, index_name):
    seen = []
    documents = [*pages(25, 1), *pages(9, 200, 25), *pages(1, 5000, 34), *pages(3, 1, 35)]
    with proxy(es_url, seen.append) as url:
        load(url, index_name, documents, bulk=BulkLimits(docs=10, bytes=10_000))
    sent = [(one.body.count(b"\n") // 2, len(one.body)) for one in seen if "_bulk" in one.path]
    assert max(docs for docs, _ in sent) == 10
    assert [docs for docs, size in sent if size > 10_000] == [1]
    assert sum(docs for docs, _ in sent) == count(es_url, index_name) == 38


def test_a_bad_document_costs_only_itself(es_url, index_name):
    documents = [page(0), page(1, "\ud800"), page(2), page(3, spam_rank="high"), page(4)]
    tally = load(es_url, index_name, documents)
    assert tally.indexed == count(es_url, index_name) == 3
    reasons = {failure.id: failure.reason for failure in tally.failures}
    assert reasons.keys() == {"1", "3"}
    assert "JSON" in reasons["1"]
    assert "spam_rank" in reasons["3"]


def test_gateway_errors_and_dropped_connections_are_waited_out(es_url, index_name):
    faults = [(502, b"<h1>Bad</h1>"), DROP, None, (503, b""), (504, b"{"), None, (429, b"")]

    def interfere(request):
        return faults.pop() if faults and "_bulk" in request.path else None

    with proxy(es_url, interfere) as url:
        assert load(url, index_name, pages(50)) == Tally(indexed=50)
    assert not faults
    assert count(es_url, index_name) == 50


def test_dropped_connections_are_retried_as_often_as_asked(es_url, index_name):
    dropped = []

    def drop(request):
        return dropped.append(request) or DROP if "_bulk" in request.path else None

    with proxy(es_url, drop) as url, pytest.raises(SinkError, match="unreachable"):
        load(url, index_name, pages(1), bulk=BulkLimits(unanswered_retries=1, refused_retries=0))
    assert len(dropped) == 2


def test_an_answer_without_items_is_no_success(es_url, index_name):
    with (
        proxy(es_url, lambda request: (200, b"OK") if "_bulk" in request.path else None) as url,
        pytest.raises(SinkError, match="answered for 0 of 3"),
    ):
        load(url, index_name, pages(3))


def test_a_passing_block_is_waited_out(es_url, index_name):
    sink = prepared_sink(es_url, index_name)
    block_writes(es_url, index_name, "read_only_allow_delete")
    threading.Timer(0.5, block_writes, (es_url, index_name, "read_only_allow_delete", None)).start()
    assert write_all(sink, pages(5)) == Tally(indexed=5)


@pytest.mark.parametrize(
    ("obstruct", "message"),
    [
        (lambda url, index: block_writes(url, index, "read_only_allow_delete"), "Gave up.*disk"),
        (lambda url, index: block_writes(url, index, "write"), "cluster_block_exception"),
        (lambda url, index: client_for(url).indices.close(index=index), "closed"),
        (lambda url, index: client_for(url).indices.delete(index=index), "was deleted"),
    ],
)
def test_a_lasting_refusal_stops_the_run_and_fails_no_record(es_url, index_name, obstruct, message):
    sink, tally = prepared_sink(es_url, index_name, bulk=IMPATIENT), Tally()
    obstruct(es_url, index_name)
    with pytest.raises(SinkError, match=message), sink.open("shard", tally) as write:
        write(page(1))
    assert tally == Tally()


def test_an_index_deleted_just_before_the_last_write_is_noticed(es_url, index_name):
    def delete(request):
        if "_bulk" in request.path:
            client_for(es_url).indices.delete(index=index_name)

    with proxy(es_url, delete) as url:
        sink = prepared_sink(url, index_name)
        with pytest.raises(SinkError, match="was deleted"):
            write_all(sink, pages(1))
        with pytest.raises(SinkError, match="was deleted"):
            sink.finish()


@pytest.mark.slow
def test_a_server_under_pressure_gets_every_document_that_fits(start_node):
    url = start_node(
        {
            "thread_pool.write.size": "1",
            "thread_pool.write.queue_size": "2",
            "indexing_pressure.memory.limit": "200kb",
            "http.max_content_length": "400kb",
        }
    ).url
    sink = prepared_sink(url, "pressed", index_shards=4)
    shards = [pages(100, 500, first) for first in (0, 100, 200)]
    shards[0].insert(50, page("huge", "word " * 200_000))
    with ThreadPoolExecutor(3) as pool:
        tallies = list(pool.map(lambda shard: write_all(sink, shard), shards))
    sink.finish()
    assert sum(tally.indexed for tally in tallies) == count(url, "pressed") == 300
    (failure,) = [failure for tally in tallies for failure in tally.failures]
    assert (failure.id, "413" in failure.reason) == ("huge", True)
    (stats,) = client_for(url).nodes.stats()["nodes"].values()
    assert stats["thread_pool"]["write"]["rejected"]
    assert stats["indexing_pressure"]["memory"]["total"]["coordinating_rejections"]


@pytest.mark.slow
def test_a_restart_is_waited_out_and_a_longer_outage_stops_the_run(start_node):
    first = start_node()
    patient = prepared_sink(first.url, "outage")
    impatient = prepared_sink(first.url, "outage", bulk=IMPATIENT)
    node.stop(first.data_folder)
    with pytest.raises(SinkError, match="unreachable"):
        write_all(impatient, pages(3))
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write_all, patient, pages(20))
        start_node(data_folder=first.data_folder, port=None)
        assert writing.result() == Tally(indexed=20)
