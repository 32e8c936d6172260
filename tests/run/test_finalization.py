import json
import shutil

import pytest

from indexer import RunOptions, WarcdexError, index_archives
from indexer.run.operations.finalization import checked_finalizer
from indexer.run.state.history import History
from indexer.servers import local_node as node
from indexer.servers.elasticsearch.connection import Server, connect
from indexer.servers.local_node.paths import node_dir
from tests.archives import gzipped, only_error, page, summary_of, zipped
from tests.run.statuses import run_status


@pytest.fixture
def client(es_url):
    with connect(Server.at(es_url)) as connected:
        yield connected


@pytest.fixture
def run_dir(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def index(crawl, run_dir, es_url, index_name, scheduler):
    def run(**options):
        options = RunOptions(scheduler=scheduler, run_dir=run_dir, **options)
        summary = index_archives(crawl, es=es_url, index=index_name, options=options)
        assert not summary.errors
        return summary.shards_done

    return run


@pytest.fixture
def lose(client, index_name):
    def delete(name):
        query = {"term": {"warc_trec_id": name}}
        assert client.delete_by_query(index=index_name, query=query, refresh=True)["deleted"] == 1

    return delete


def check(run_dir):
    history = History(run_dir)
    return checked_finalizer(history.destination, history)


def test_finalize_waits_for_all_batches_and_then_makes_the_index_ready(
    index, warcdex, client, index_name, run_dir
):
    def refresh_interval():
        return client.indices.get(index=index_name)[index_name]["settings"]["index"].get(
            "refresh_interval"
        )

    index(batches=3, batch_num=3)
    index(batches=3, batch_num=1)
    assert "in batch 2 of 3" in only_error(warcdex("finalize", run_dir), 1)
    assert [batch.state for batch in run_status(run_dir).batches] == ["done", "not started", "done"]
    assert (refresh_interval(), client.count(index=index_name)["count"]) == ("-1", 10)

    index(batches=3, batch_num=2)
    result = warcdex("finalize", run_dir, "--alias", f"{index_name}-live", "--force-merge")
    assert result.returncode == 0, result.stderr
    assert (refresh_interval(), client.count(index=f"{index_name}-live")["count"]) == (None, 15)


def test_a_shard_that_lost_a_document_is_reopened_and_replaced_ids_are_no_loss(
    index, lose, crawl, run_dir, client, index_name
):
    (crawl / "copies.wacz").write_bytes(zipped({"a.warc.gz": gzipped(map(page, [0, 1, 6, 20]))}))
    index(batches=2, batch_num=1)
    index(batches=2, batch_num=2, redo=True)
    index(batches=2, batch_num=2, redo=True)
    assert run_status(run_dir, verify=True).shards_reopened == 0

    lose("doc-12")
    with pytest.raises(WarcdexError, match="lost documents of 1 shards"):
        check(run_dir)
    assert index(batches=2, batch_num=2) == 1
    check(run_dir)

    lose("doc-20")
    assert run_status(run_dir, verify=True).shards_reopened == 1
    assert index() == 1
    assert client.count(index=index_name)["count"] == 16


def test_a_run_of_one_batch_makes_up_for_a_loss_by_itself(index, lose):
    index()
    lose("doc-7")
    assert [index(), index()] == [1, 0]


def test_an_index_that_was_made_anew_is_not_finalized(index, client, index_name, run_dir):
    index()
    shutil.copytree(run_dir, run_dir.with_name("old"))
    client.indices.delete(index=index_name)
    assert index() == 3
    with pytest.raises(WarcdexError, match="made anew"):
        check(run_dir.with_name("old"))


def test_another_prefix_is_refused_since_all_ids_would_change(index):
    index()
    with pytest.raises(WarcdexError, match="under another `uuid_prefix`"):
        index(uuid_prefix="other")
    assert index() == 0


def test_prepare_batches_and_finalize_find_the_run_folder_by_the_index(
    warcdex, crawl, index_name, tmp_path
):
    (tmp_path / "spam").write_text("7 doc-14\n")
    call = [crawl, "--index", index_name, "--spamranks", tmp_path / "spam", "--bulk-docs", 2]
    assert json.loads(warcdex("prepare", *call, "--json").stdout)["shards_done"] == 3
    for number in (1, 2):
        result = warcdex("index", *call, "--batches", 2, "--batch-num", number, "--json")
        assert summary_of(result)["matched"] == {"spamranks": number - 1}
        assert "first pass" not in result.stderr
    assert warcdex("finalize", "--index", index_name).returncode == 0


def test_a_refused_call_leaves_the_run_as_it_was(index, run_dir):
    index()
    with pytest.raises(WarcdexError, match="under another `uuid_prefix`"):
        index(uuid_prefix="other")
    assert (run_status(run_dir).shards_done, run_status(run_dir).indexed) == (3, 15)
    check(run_dir)


def test_a_run_of_one_batch_is_not_complete_while_an_index_shard_is_gone(
    start_node, crawl, run_dir, scheduler, monkeypatch
):
    monkeypatch.setattr("indexer.servers.elasticsearch.counting._REJOIN_SECONDS", 1)

    def index(url):
        options = RunOptions(scheduler=scheduler, run_dir=run_dir)
        return index_archives(crawl, es=url, index_shards=2, options=options)

    first = start_node()
    assert index(first.url).errors == []
    node.stop(first.data_folder)
    (lost,) = node_dir(first.data_folder).glob("**/indices/*/1")
    shutil.rmtree(lost)
    (error,) = index(start_node(data_folder=first.data_folder).url).errors
    assert "missing index shards" in error
    assert "delete" not in error


def test_a_missing_pipeline_stops_the_run_and_fails_no_record(
    index, client, crawl, run_dir, es_url, index_name, scheduler
):
    index(batches=3, batch_num=1)
    client.indices.put_settings(index=index_name, settings={"index.default_pipeline": "absent"})
    options = RunOptions(scheduler=scheduler, run_dir=run_dir)
    summary = index_archives(crawl, es=es_url, index=index_name, options=options)
    assert (summary.failed, summary.shards_left) == (0, 2)
    assert "pipeline with id [absent] does not exist" in summary.errors[0]


def test_finalize_warns_of_pages_that_failed(index, client, index_name, run_dir, caplog):
    index(batches=3, batch_num=1)
    # An id such as doc-14 is no number, so the index refuses every further page.
    client.indices.put_mapping(
        index=index_name,
        properties={"warc_trec_id": {"type": "keyword", "fields": {"n": {"type": "long"}}}},
    )
    index(max_failed=100)
    check(run_dir)
    assert "The index lacks 10 pages that failed" in caplog.text
