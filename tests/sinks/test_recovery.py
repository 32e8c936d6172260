"""Counting waits for index shards that are coming back."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from indexer.common.errors import IncompleteIndexError, SinkError
from indexer.servers.elasticsearch import counting
from indexer.servers.elasticsearch.connection import Server
from indexer.sinks.elasticsearch.bulk import BulkLimits
from indexer.sinks.elasticsearch.sink import ElasticsearchSink
from tests.outages import index_shard_away
from tests.pages import client_for, page, prepared_sink, write_all

FILE = page(0).origin.file


@pytest.fixture
def sink(es_url, index_name, monkeypatch):
    monkeypatch.setattr(counting, "_LOOK_SECONDS", 0.05)
    sink = prepared_sink(es_url, index_name, index_shards=2)
    write_all(sink, map(page, range(20)))
    return sink


def test_an_index_shard_that_waits_for_its_turn_is_waited_for(sink, es_url, monkeypatch):
    monkeypatch.setattr(counting, "_REJOIN_SECONDS", 0)
    with ThreadPoolExecutor(1) as thread:
        with index_shard_away(es_url, sink.index):
            counted = thread.submit(sink.count_by_source)
            time.sleep(1)
        assert counted.result() == {FILE: 20}


def test_one_that_stays_away_is_no_reason_to_delete_anything(sink, es_url, monkeypatch):
    monkeypatch.setattr(counting, "PATIENCE", 0.2)
    with index_shard_away(es_url, sink.index), pytest.raises(IncompleteIndexError) as raised:
        sink.count_by_source()
    assert "run the same command again" in str(raised.value)
    assert "delet" not in str(raised.value)


def test_a_killed_node_is_named_and_its_recovery_outlasts_any_patience(start_node, monkeypatch):
    monkeypatch.setattr(counting, "PATIENCE", 2)
    first = start_node()
    monkeypatch.setenv("WARCDEX_DATA_DIR", str(first.data_folder))
    # The small index shard is back at once, while the other has much to replay.
    sink = ElasticsearchSink(Server.at(first.url), "crashed", BulkLimits(patience=1), 2)
    sink.prepare()
    long = page("long", " ".join(map(str, range(40_000))))
    write_all(sink, [*map(page, range(19)), *[long] * 80])
    client = client_for(first.url)
    os.kill(first.pid, signal.SIGKILL)
    with pytest.raises(SinkError, match="local node has died: it was killed"):
        write_all(sink, [page(0)])

    with ThreadPoolExecutor(1) as thread:
        restart = thread.submit(start_node, data_folder=first.data_folder, port=None)
        while not (client.ping() and client.cluster.health()["initializing_shards"]):
            assert not restart.done(), "The recovery was over too soon."
            time.sleep(0.05)
        assert sink.count_by_source() == {FILE: 20}
