import shlex
import subprocess

import pytest

from indexer import search_index
from indexer.servers.elasticsearch.connection import Server, connect
from scripts.ports import free_port
from tests.archives import exported, only_error, summary_of, write_crawl
from tests.conftest import REPOSITORY


@pytest.fixture
def client(es_url):
    with connect(Server.at([es_url])) as connected:
        yield connected


def stored(client, index):
    hits = client.search(index=index, size=2000)["hits"]["hits"]
    return {hit["_id"]: hit["_source"] for hit in hits}


@pytest.mark.quick
def test_the_examples_are_indexed_as_exported_and_the_hint_finds_them(
    warcdex, client, index_name, tmp_path
):
    examples = REPOSITORY / "examples"
    kinds = ["spamranks", "pageranks", "anchortexts"]
    flags = [part for kind in kinds for part in (f"--{kind}", examples / f"{kind}.txt")]
    result = warcdex("index", examples, "--index", index_name, *flags)
    assert result.returncode == 0, result.stderr
    summary = summary_of(warcdex("export", examples, "--to", tmp_path, "--json", *flags))

    assert all(summary["matched"][kind] for kind in kinds)
    assert stored(client, index_name) == {each["uuid"]: each for each in exported(tmp_path)}
    hint = shlex.split(result.stdout.splitlines()[-1].replace("your words", "Festplatten"))
    assert "Festplatte" in subprocess.run(hint, capture_output=True, text=True, check=True).stdout


def test_the_guide_is_indexed_once_with_each_signal_on_its_page(
    warcdex, client, es_url, index_name, shared_data, tmp_path
):
    ranks = shared_data / "truth/guide-pageranks.tsv"
    pages = [line.split("\t") for line in ranks.read_text().splitlines()]
    (tmp_path / "spam").write_text("".join(f"{len(url)} {name}\n" for name, _, url in pages))
    (tmp_path / "anchors").write_text("".join(f"{name} to {url}\n" for name, _, url in pages))
    call = ["index", shared_data / "guide/debian-guide.warc.gz", "--es", es_url, "--json"]
    call += ["--index", index_name, "--pageranks", ranks, "--spamranks", tmp_path / "spam"]
    call += ["--anchortexts", tmp_path / "anchors", "--index-shards", 2, "--bulk-bytes", "1mb"]

    assert summary_of(warcdex(*call))["indexed"] == 1596
    assert summary_of(warcdex(*call))["shards_resumed"] == 1

    signals = {
        each["warc_target_uri"]: (
            each["page_rank"],
            each["spam_rank"],
            *(value for name, value in each.items() if name.startswith("anchor_texts")),
        )
        for each in stored(client, index_name).values()
    }
    assert signals == {url: (float(rank), len(url), [f"to {url}"]) for _, rank, url in pages}
    assert client.count(index=index_name)["count"] == 1596

    def found(query):
        return {
            hit.url for hit in search_index(query, es=[es_url], index=index_name, size=200).hits
        }

    assert len(found("Festplatte")) > 10
    assert found("Festplatten") == found("Festplatte")
    assert {url.split("/")[4] for url in found("パーティション")} == {"ja"}


def test_a_redone_shard_replaces_its_documents_and_a_deleted_index_is_filled_again(
    warcdex, client, index_name, tmp_path
):
    call = ["index", write_crawl(tmp_path, files=1), "--index", index_name, "--json"]
    assert summary_of(warcdex(*call))["replaced"] == 0
    assert summary_of(warcdex(*call, "--redo"))["replaced"] == 5
    client.indices.delete(index=index_name)
    assert summary_of(warcdex(*call))["indexed"] == 5
    assert client.count(index=index_name)["count"] == 5


def test_an_unreachable_server_is_named(warcdex, tmp_path):
    address = f"127.0.0.1:{free_port()}"
    assert address in only_error(warcdex("index", write_crawl(tmp_path), "--es", address), 2)


def test_an_index_with_a_conflicting_mapping_is_left_alone(warcdex, client, index_name, tmp_path):
    client.indices.create(index=index_name, mappings={"properties": {"lang": {"type": "long"}}})
    result = warcdex("index", write_crawl(tmp_path), "--index", index_name)
    assert index_name in only_error(result, 2)
    assert client.count(index=index_name)["count"] == 0
