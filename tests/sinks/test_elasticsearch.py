import json
import os
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from uuid import UUID

import pytest

from indexer.common.errors import SinkError
from indexer.document.languages import FIELD_LANGUAGES
from indexer.document.tally import Tally
from indexer.servers import local_node as node
from indexer.servers.elasticsearch.connection import Server
from indexer.sinks.elasticsearch.bulk import BulkLimits
from indexer.sinks.elasticsearch.sink import ElasticsearchSink
from tests.node import start_pair
from tests.pages import client_for, count, load, page, prepared_sink, write_all
from tests.proxy import DROP, proxy

IMPATIENT = BulkLimits(patience=0.3)


def pages(number, words=10, first=0):
    return [page(n, "größe " * words) for n in range(first, first + number)]


def took(documents, replaced=0):
    ids = bytearray().join(UUID(document.uuid).bytes for document in documents)
    return Tally(indexed=len(documents), replaced=replaced, ids=ids)


def bulk_sizes(requests):
    return [one.body.count(b"\n") // 2 for one in requests if "_bulk" in one.path]


def block_writes(url, index, block, on=True):
    client_for(url).indices.put_settings(index=index, settings={f"index.blocks.{block}": on})


def test_writing_again_replaces_and_adds_nothing(es_url, index_name):
    sink = pickle.loads(pickle.dumps(prepared_sink(es_url, index_name)))
    assert write_all(sink, pages(5)) == took(pages(5))
    assert load(es_url, index_name, pages(7)) == took(pages(7), replaced=5)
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


@pytest.mark.parametrize("style", ["dot", "underscore"])
def test_an_exports_line_without_a_true_uuid_goes_to_the_failure_log_unsent(
    warcdex, es_url, index_name, tmp_path, style
):
    documents = [page(n, record_id=str(n), content_hash=str(n)) for n in range(3)]
    documents[1].uuid = "my-page"
    export, run = tmp_path / "edited.jsonl", tmp_path / "run"
    export.write_text("".join(f"{json.dumps(one.fields())}\n" for one in documents))
    where = ("--es", es_url, "--index", index_name, "--run-dir", run, "--field-style", style)
    summary = json.loads(warcdex("index", export, *where, "--workers", 1, "--json").stdout)
    assert (summary["shards_done"], summary["failed"]) == (1, 1)
    assert summary["indexed"] == count(es_url, index_name) == 2
    (log,) = run.glob("failures/*.jsonl")
    failure = json.loads(log.read_text())
    assert failure["id"] == "1"
    assert "UUID is not valid" in failure["reason"]


def test_gateway_errors_and_dropped_connections_are_waited_out(es_url, index_name):
    faults = [(502, b"<h1>Bad</h1>"), DROP, None, (503, b""), (504, b"{"), None, (429, b"")]

    def interfere(request):
        return faults.pop() if faults and "_bulk" in request.path else None

    with proxy(es_url, interfere) as url:
        assert load(url, index_name, pages(50)) == took(pages(50))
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
    seen = []

    def block_the_first_write(request):
        if "_bulk" in request.path:
            block_writes(es_url, index_name, "read_only_allow_delete", None if seen else True)
            seen.append(request)

    with proxy(es_url, block_the_first_write) as url:
        assert load(url, index_name, pages(5)) == took(pages(5))
    assert sum(bulk_sizes(seen)) == 10


@pytest.mark.parametrize(
    ("obstruct", "message"),
    [
        (lambda url, index: block_writes(url, index, "read_only_allow_delete"), "Gave up.*disk"),
        (lambda url, index: block_writes(url, index, "write"), "cluster_block_exception"),
        (
            lambda url, index: client_for(url).indices.put_settings(
                index=index, settings={"index.mapping.total_fields.limit": 1}
            ),
            "Limit of total fields",
        ),
        (lambda url, index: client_for(url).indices.close(index=index), "closed"),
        (lambda url, index: client_for(url).indices.delete(index=index), "was deleted"),
    ],
)
def test_a_lasting_refusal_stops_the_run_and_fails_no_record(es_url, index_name, obstruct, message):
    sink, tally = prepared_sink(es_url, index_name, bulk=IMPATIENT), Tally()
    obstruct(es_url, index_name)
    with pytest.raises(SinkError, match=message) as raised, sink.open("shard", tally) as write:
        write(page(1))
    assert "same command resumes" in str(raised.value) or message == "was deleted"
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
            sink.finish(True)


@pytest.mark.parametrize("status", [400, 404, 503])
def test_an_index_deleted_under_a_request_is_named_as_the_cause(es_url, index_name, status):
    # The moment between a node's look-up of the index and its write cannot be hit on purpose.
    item = {"status": status, "error": {"type": "index_closed_exception", "reason": "closed"}}

    def delete(request):
        if "_bulk" not in request.path:
            return None
        client_for(es_url).indices.delete(index=index_name)
        return 200, json.dumps({"items": [{"index": item}]}).encode()

    with proxy(es_url, delete) as url, pytest.raises(SinkError, match="was deleted"):
        load(url, index_name, pages(1))


def test_requests_shrink_under_refusals_and_grow_back(es_url, index_name):
    seen = []

    def refuse_at_first(request):
        seen.append(request)
        return (429, b"") if "_bulk" in request.path and len(bulk_sizes(seen)) <= 3 else None

    with proxy(es_url, refuse_at_first) as url:
        assert load(url, index_name, pages(400), bulk=BulkLimits(docs=40)).indexed == 400
    sizes = bulk_sizes(seen)
    assert sizes[0] == 40 > sizes[1] > sizes[2] > sizes[3]
    assert 40 in sizes[4:]


def test_a_size_that_was_too_large_is_not_tried_again(es_url, index_name):
    seen = []

    def limit(request):
        return seen.append(request) or (413, b"") if len(request.body) > 20_000 else None

    with proxy(es_url, lambda request: "_bulk" in request.path and limit(request)) as url:
        assert load(url, index_name, pages(1500)) == took(pages(1500))
    assert 0 < len(seen) < 10


@pytest.mark.slow
@pytest.mark.parametrize("fault", [DROP, (429, b""), "hang"], ids=str)
def test_a_failing_node_is_left_alone_and_used_again_later(es_url, index_name, fault):
    refused, taken, healed = [], [], threading.Event()

    def fail(request):
        if "_bulk" not in request.path:
            return None
        if healed.is_set():
            return taken.append(request)
        refused.append(request)
        return healed.wait() and DROP if fault == "hang" else fault

    with proxy(es_url, fail) as bad, proxy(es_url) as good:
        limits = BulkLimits(docs=2, refused_retries=0, unanswered_retries=0)
        prepared_sink(es_url, index_name)
        server = replace(Server.at([bad, good]), timeout=2)
        sink = ElasticsearchSink(server, index_name, limits)
        sink.attach()
        try:
            assert write_all(sink, pages(40)) == took(pages(40))
        finally:
            healed.set()
        assert 0 < len(refused) < 8
        deadline = time.monotonic() + 60
        while not taken and time.monotonic() < deadline:
            write_all(sink, pages(4))
            time.sleep(0.2)
    assert taken


def test_a_busy_server_is_waited_for_at_the_start_and_the_end(es_url, index_name):
    seen = set()

    def refuse_each_once(request):
        first = request[:2] not in seen and request.path != "/"
        seen.add(request[:2])
        return (429, b"") if first else None

    with proxy(es_url, refuse_each_once) as url:
        load(url, index_name, pages(3))
    assert count(es_url, index_name) == 3


def test_batches_that_start_together_bring_all_their_languages(es_url, index_name):
    def batch(number):
        documents = [page(f"{number}{lang}", lang=lang) for lang in FIELD_LANGUAGES[number::2]]
        sink = prepared_sink(es_url, index_name, index_shards=2)
        tally = write_all(sink, documents)
        sink.finish(False)
        return tally

    with ThreadPoolExecutor(4) as pool:
        tallies = list(pool.map(batch, range(4)))
    assert not any(tally.failures for tally in tallies)
    assert count(es_url, index_name) == 2 * len(FIELD_LANGUAGES) - 2


def test_a_pair_of_nodes_takes_smaller_requests_and_outlives_the_loss_of_one(start_node):
    """The node that takes the requests has room, and the one that holds the index has not."""
    holder, front = start_pair(
        start_node, {"indexing_pressure.memory.limit": "100kb"}, {"node.roles": []}
    )
    assert load(front.url, "pressed", pages(100, 500)).indexed == count(front.url, "pressed") == 100
    stats = client_for(front.url).nodes.stats()["nodes"].values()
    assert any(one["indexing_pressure"]["memory"]["total"]["primary_rejections"] for one in stats)

    limits = BulkLimits(docs=5, unanswered_retries=0)
    sink = ElasticsearchSink(Server.at([front.url, holder.url]), "pair", limits)
    sink.prepare()

    def documents():
        yield from pages(50)
        os.kill(front.pid, signal.SIGKILL)
        yield from pages(50, first=50)

    assert write_all(sink, documents()) == took(pages(100))
    sink.finish(True)
    assert count(holder.url, "pair") == 100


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
    sink.finish(True)
    assert sum(tally.indexed for tally in tallies) == count(url, "pressed") == 300
    (failure,) = [failure for tally in tallies for failure in tally.failures]
    assert (failure.id, "413" in failure.reason) == ("huge", True)
    (stats,) = client_for(url).nodes.stats()["nodes"].values()
    assert stats["thread_pool"]["write"]["rejected"]
    assert stats["indexing_pressure"]["memory"]["total"]["coordinating_rejections"]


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
        assert writing.result() == took(pages(20))
