import logging
import os
import signal
from uuid import uuid4

import pytest

from indexer.common.errors import SetupError, SinkError
from indexer.document.field_style import FieldStyle
from indexer.servers.elasticsearch import counting
from indexer.servers.elasticsearch.connection import Server
from indexer.sinks.elasticsearch.sink import ElasticsearchSink
from tests.node import start_pair
from tests.pages import (
    client_for,
    count,
    count_missing,
    load,
    page,
    prepared_sink,
    settings_of,
    write_all,
)


def attached(url, index):
    sink = ElasticsearchSink(Server.at([url]), index)
    sink.attach()
    return sink


def test_an_unfinished_load_is_searchable_and_keeps_its_loading_settings(es_url, index_name):
    sink = prepared_sink(es_url, index_name)
    write_all(sink, [page(1)])
    sink.finish(False)
    assert count(es_url, index_name) == 1
    assert settings_of(es_url, index_name)["refresh_interval"] == "-1"


def test_attaching_makes_no_index_and_takes_none_of_someone_elses(es_url, index_name):
    with pytest.raises(SetupError, match="There is no index"):
        attached(es_url, index_name)
    client_for(es_url).indices.create(index=index_name)
    with pytest.raises(SetupError, match="not made by warcdex"):
        attached(es_url, index_name)


@pytest.mark.parametrize("options", [{}, {"style": FieldStyle.UNDERSCORE, "id_from": "url"}])
def test_lost_documents_show_in_counts_and_ids(es_url, index_name, options, monkeypatch):
    monkeypatch.setattr(counting, "_PAGE", 3)
    documents = [page(n, file=f"/crawl/{n // 2}") for n in range(20)]
    tally = write_all(prepared_sink(es_url, index_name, index_shards=2, **options), documents)
    sink = attached(es_url, index_name)
    assert sink.count_by_source() == {f"/crawl/{n}": 2 for n in range(10)}
    assert count_missing(sink, tally.ids * 2) == count_missing(sink, b"") == 0
    client = client_for(es_url)
    for hit in client.search(index=index_name, q='source_file:"/crawl/7"')["hits"]["hits"]:
        client.delete(index=index_name, id=hit["_id"])
    assert count_missing(sink, tally.ids + uuid4().bytes) == 3
    assert "/crawl/7" not in sink.count_by_source()


def test_finalizing_merges_sets_replicas_moves_the_alias_and_can_be_repeated(
    es_url, index_name, caplog
):
    client, alias, before = client_for(es_url), f"{index_name}-live", f"{index_name}-before"
    client.indices.create(index=before, aliases={alias: {}})
    sink = prepared_sink(es_url, index_name)
    for number in range(3):
        write_all(sink, [page(number)])
        sink.finish(False)
    for _ in range(2):
        with caplog.at_level(logging.INFO, "indexer"):
            attached(es_url, index_name).finalize(replicas=2, force_merge=True, alias=alias)
        settings = settings_of(es_url, index_name)
        assert (settings["number_of_replicas"], settings.get("refresh_interval")) == ("2", None)
        stats = client.indices.stats(index=index_name)["_all"]["primaries"]
        assert stats["segments"]["count"] == 1
        assert list(client.indices.get_alias(name=alias)) == [index_name]
    assert count(es_url, alias) == 3
    assert f"no longer to '{before}'" in caplog.text
    client.indices.delete(index=before)


@pytest.mark.parametrize(("alias", "message"), [(None, "is an index"), ("a*", "cannot name")])
def test_a_bad_alias_is_refused_before_anything_changes(es_url, index_name, alias, message):
    sink = prepared_sink(es_url, index_name)
    with pytest.raises(SetupError, match=message):
        sink.finalize(replicas=1, force_merge=False, alias=alias or index_name)
    assert settings_of(es_url, index_name)["number_of_replicas"] == "0"


def test_a_lone_node_gets_no_replica(es_url, index_name):
    load(es_url, index_name, [])
    assert settings_of(es_url, index_name)["number_of_replicas"] == "0"


def test_a_second_node_gets_a_replica_and_its_loss_is_never_a_low_count(start_node, monkeypatch):
    monkeypatch.setattr(counting, "_REJOIN_SECONDS", 1)
    first, second = start_pair(start_node, {}, {})
    # The local node has made 0 the default, which is a choice that holds.
    client_for(first.url).cluster.put_settings(persistent={"cluster.default_number_of_replicas": 1})
    sink = prepared_sink(first.url, "split", index_shards=2)
    tally = write_all(sink, [page(n) for n in range(20)])
    load(first.url, "whole", [page(1)])
    assert settings_of(first.url, "whole")["number_of_replicas"] == "1"
    os.kill(second.pid, signal.SIGKILL)
    client_for(first.url).cluster.health(wait_for_nodes="1")
    with pytest.raises(SinkError, match="missing index shards"):
        sink.count_by_source()
    with pytest.raises(SinkError, match="missing index shards"):
        count_missing(sink, tally.ids)
