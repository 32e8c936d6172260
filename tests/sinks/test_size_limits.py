import random
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from indexer.common.errors import SinkError
from indexer.search.api import search_index
from indexer.servers.elasticsearch.connection import Server
from indexer.sinks import size_limits
from indexer.sinks.elasticsearch.sink import ElasticsearchSink
from indexer.sinks.size_limits import MAX_DISTINCT_WORDS, MAX_TEXT_BYTES, within_limits
from tests.pages import client_for, count, load, page, prepared_sink, write_all
from tests.proxy import proxy
from tests.solr import load_solr, stored_documents


def distinct(words, between=" "):
    return between.join(map("{:x}".format, range(words)))


def han(characters):
    return "".join(map(chr, random.Random(0).choices(range(0x4E00, 0x9FA0), k=characters)))


def test_a_long_book_stays_whole():
    book = page(1, (distinct(100_000) + "\n") * 10)
    assert len(book.body) > 5_000_000
    assert within_limits(book)[:2] == (book, "")


@pytest.mark.parametrize(
    ("make", "least", "most"),
    [
        (lambda: distinct(500_000), 1_700_000, 6 * MAX_DISTINCT_WORDS),
        (lambda: distinct(500_000, ","), 2_000_000, 2_500_000),
        (lambda: han(400_000), 290_000, 310_000),
        (lambda: "größe " * 1_200_000, 6_000_000, MAX_TEXT_BYTES * 6 // 8),
        (lambda: "\x01" * 2_000_000, 1_000_000, MAX_TEXT_BYTES // 6),
    ],
    ids=["words", "commas", "han", "bytes", "escapes"],
)
def test_a_text_is_cut_at_the_first_limit_that_it_reaches(make, least, most):
    whole = page(1, text := make())
    cut, flaw, _ = within_limits(whole)
    assert least < len(cut.body) <= most
    assert text.startswith(cut.body + " " * (" " in text))
    assert cut == replace(whole, body=cut.body, full_body=cut.body, truncated=True)
    assert ("body and full_body" in flaw, whole.body, whole.truncated) == (True, text, False)


@pytest.mark.parametrize(
    ("name", "value", "kept"),
    [
        *((name, "x" * 101, "x" * 100) for name in ("title", "description", "url", "path")),
        *((name, ["ab"] * 99, ["ab"] * 33) for name in ("headings", "anchor_texts", "keywords")),
        ("entities", [{"text": "a", "type": "OTHER"}] * 9, [{"text": "a", "type": "OTHER"}] * 3),
        ("extra", {"html": "x" * 999, "year": 2020}, {"year": 2020}),
    ],
)
def test_every_other_field_has_a_limit(name, value, kept, monkeypatch):
    monkeypatch.setattr(size_limits, "MAX_FIELD_CHARACTERS", 100)
    monkeypatch.setattr(size_limits, "MAX_TEXT_BYTES", 100)
    cut, flaw, _ = within_limits(page(1, embedding=[0.5] * 99, **{name: value}))
    assert cut == page(1, embedding=[0.5] * 99, truncated=True, **{name: kept})
    assert flaw.endswith(name)


def assert_cut(tally, stored):
    assert (tally.indexed, len(tally.damage)) == (2, 1)
    assert sorted((one.get("truncated", False), one["body_length"] // 10**6) for one in stored) == [
        (False, 0),
        (True, 1),
    ]


def test_an_index_gets_the_start_and_the_cut_is_counted(es_url, index_name):
    tally = load(es_url, index_name, [page(1), page(2, distinct(500_000))])
    hits = client_for(es_url).search(index=index_name, source_excludes="*_lang*")["hits"]["hits"]
    assert_cut(tally, [hit["_source"] for hit in hits])
    assert search_index("abcd", es=[es_url], index=index_name).total == 1


def test_so_does_a_collection(solr, collection):
    tally = load_solr(solr, collection, [page(1), page(2, distinct(500_000))])
    assert_cut(tally, stored_documents(solr, collection))


def test_heavy_documents_go_one_at_a_time_and_others_pass_them(es_url, index_name):
    out, at_once, light = [], [], threading.Event()

    def hold(request):
        if len(request.body) > 300_000:
            out.append(request)
            light.wait(60)
            threading.Event().wait(0.3)
            at_once.append(len(out))
            out.pop()
        elif "_bulk" in request.path:
            light.set()

    shards = [*([page(n, distinct(60_000))] for n in range(3)), [page("light")]]
    with proxy(es_url, hold) as url, ThreadPoolExecutor(4) as workers:
        sink = prepared_sink(url, index_name)
        tallies = list(workers.map(lambda shard: write_all(sink, shard), shards))
    assert (at_once, sum(tally.indexed for tally in tallies)) == ([1, 1, 1], 4)


def test_a_small_node_takes_huge_texts_and_its_death_is_named(start_node, warcdex, monkeypatch):
    node = start_node(heap_mb=512)
    monkeypatch.setenv("WARCDEX_DATA_DIR", str(node.data_folder))
    (sink := ElasticsearchSink(Server.at(()), "huge")).prepare()
    text = distinct(4_400_000)
    with ThreadPoolExecutor(4) as workers:
        list(workers.map(lambda name: write_all(sink, [page(name, text)]), range(4)))
    sink.finish(True)
    assert count(node.url, "huge") == 4

    monkeypatch.setattr("indexer.sinks.sending.ALWAYS_WHOLE_BYTES", 2**40)
    with pytest.raises(SinkError, match=r"^The local node has died: .* heap of 512m"):
        write_all(sink, [page("whole", han(3_000_000), "zh")])
    assert "--heap 1g" in warcdex("node", "status").stdout
