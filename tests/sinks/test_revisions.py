"""Of a wiki's page, the highest revision stays."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import permutations

import pytest

from indexer.document.field_style import FieldStyle
from tests import dumps
from tests.archives import summary_of
from tests.pages import client_for, count_missing, load, page, prepared_sink, write_all
from tests.solr import ask, prepared_solr_sink, stored_documents


class OnSearchServer:
    counts_races = True

    def __init__(self, url, name):
        self.url, self.name, self.client = url, name, client_for(url)

    def sink(self):
        return prepared_sink(self.url, self.name, index_shards=2)

    def write_plainly(self, document):
        self.client.index(index=self.name, id=document.uuid, document=document.fields())

    def stored(self):
        hits = self.client.search(index=self.name, size=1000)["hits"]["hits"]
        return [hit["_source"] for hit in hits]


class OnSolr:
    def __init__(self, url, name, index_shards):
        self.url, self.name, self.index_shards = url, name, index_shards
        self.counts_races = index_shards == 1

    def sink(self):
        return prepared_solr_sink(self.url, self.name, index_shards=self.index_shards)

    def write_plainly(self, document):
        fields = {"uuid": document.uuid, "revision_id": document.revision_id}
        ask(self.url, f"{self.name}/update", [fields])

    def stored(self):
        return stored_documents(self.url, self.name)


def revision(name, number, **fields):
    return page(name, revision_id=number, **fields)


def revisions(place, sink):
    sink.finish(True)
    return [one["revision_id"] for one in place.stored()]


def every_order(place):
    sink = place.sink()
    for name, order in enumerate(permutations([7, 20, 2**40])):
        tally = write_all(sink, [revision(name, number) for number in order])
        assert (tally.indexed, tally.replaced, tally.skipped) == (1, 0, {"superseded": 2})
        assert count_missing(sink, tally.ids) == 0
    assert revisions(place, sink) == [2**40] * 6


def several_workers(place):
    sink, chance = place.sink(), random.Random(0)
    shards = [
        [revision(name, chance.randint(1, 9) * 4 + n) for name in range(99)] for n in range(4)
    ]
    with ThreadPoolExecutor(4) as workers:
        tallies = list(workers.map(lambda shard: write_all(sink, shard), shards))
    newest = [max(one.revision_id for one in same) for same in zip(*shards, strict=True)]
    assert sorted(revisions(place, sink)) == sorted(newest)
    assert [tally.indexed + tally.skipped["superseded"] for tally in tallies] == [99] * 4
    assert sum(tally.indexed for tally in tallies) == 99 or not place.counts_races


def later_calls(place):
    """Over documents that were written with no regard to revisions, as by the first release."""
    sink = place.sink()
    for name in ("older", "same", "newer"):
        place.write_plainly(revision(name, 500))
    sink.finish(True)
    loaded = [("older", 499), ("same", 500), ("newer", 501)]
    sink = place.sink()
    tally = write_all(sink, [revision(*one, spam_rank=rank) for rank in (1, 2) for one in loaded])
    assert (tally.indexed, tally.replaced, tally.skipped) == (4, 4, {"superseded": 2})
    sink.finish(True)
    stored = {(one["revision_id"], one.get("spam_rank")) for one in place.stored()}
    assert stored == {(500, None), (500, 2), (501, 2)}


def a_bad_revision(place):
    sink = place.sink()
    write_all(sink, [revision(name, 1) for name in range(6)])
    newer = [revision(name, 2) for name in range(6)]
    newer[3] = replace(newer[3], spam_rank="high")
    assert [one.id for one in write_all(sink, newer).failures] == ["3"]
    assert sorted(revisions(place, sink)) == [1, 2, 2, 2, 2, 2]


CASES = [every_order, several_workers, later_calls, a_bad_revision]


@pytest.mark.parametrize("case", CASES)
def test_in_an_index(es_url, index_name, case):
    case(OnSearchServer(es_url, index_name))


@pytest.mark.parametrize("index_shards", [1, 2])
@pytest.mark.parametrize("case", CASES)
def test_in_a_collection(solr, collection, case, index_shards):
    case(OnSolr(solr, collection, index_shards))


def test_with_the_ids_of_the_other_field_style(es_url, index_name):
    documents = [revision(1, number) for number in (2, 3, 1)]
    load(es_url, index_name, documents, style=FieldStyle.UNDERSCORE)
    assert [one["revision_id"] for one in OnSearchServer(es_url, index_name).stored()] == [3]


def test_two_dumps_in_one_call_are_verified(warcdex, es_url, index_name, tmp_path):
    (folder := tmp_path / "dumps").mkdir()
    for name, number in (("a", 9), ("b", 5)):
        pages = (dumps.page(n, revisions=dumps.revision("Text.", number)) for n in range(1, 31))
        (folder / f"{name}.xml").write_bytes(dumps.dump(*pages))
    call = [folder, "--es", es_url, "--index", index_name, "--run-dir", tmp_path / "run", "--json"]
    summary = summary_of(warcdex("index", *call, "--workers", 2))
    assert (summary["indexed"], summary["skipped"]) == (30, {"superseded": 30})
    assert {one["revision_id"] for one in OnSearchServer(es_url, index_name).stored()} == {9}
    assert summary_of(warcdex("index", *call))["shards_done"] == 0
