"""Tables that give one id to different texts."""

import random

import pytest

from indexer import RunOptions, export_archives, index_archives
from indexer.document.document import webis_uuid
from indexer.run.planning import shared_ids
from tests.archives import exported
from tests.pages import count


def write(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("id,text\n" + "".join(f"{key},About {text}.\n" for key, text in rows.items()))
    return path


@pytest.fixture
def export(tmp_path, scheduler):
    def run(inputs, **options):
        out = tmp_path / "out"
        export_archives(inputs, out, options=RunOptions(scheduler=scheduler, **options))
        return exported(out)

    return run


def test_tables_that_number_their_rows_alike_are_both_in_the_index(
    tmp_path, scheduler, es_url, index_name
):
    def load(inputs, **options):
        options = RunOptions(scheduler=scheduler, **options)
        summary = index_archives(inputs, es=es_url, index=index_name, options=options)
        assert summary.errors == []
        return count(es_url, index_name)

    tables = [write(tmp_path / n / "t.csv", {i: f"{n} {i}" for i in range(4)}) for n in "abc"]
    assert load(tables[1]) == 4
    assert load(tables, batches=3, batch_num=3) == 8
    assert load(tables) == 12
    assert load(tables[0], redo=True) == 12
    assert load(tables, redo=True) == 12
    moved = (tmp_path / "c").rename(tmp_path / "d") / "t.csv"
    assert load(moved) == 12
    assert count(es_url, index_name, {"term": {"source_file": str(moved)}}) == 4


def test_a_loaded_table_that_grows_into_anothers_ids_keeps_its_uuids(export, tmp_path):
    write(tmp_path / "a.csv", {1: "mills"})
    write(tmp_path / "b.csv", {2: "rivers", 3: "boats"})
    export(tmp_path / "*.csv")
    write(tmp_path / "a.csv", {1: "mills", 2: "weirs"})
    expected = [webis_uuid("warcdex", name) for name in ("1", "a.csv:2", "2", "3")]
    for redo in (False, True):
        assert [each["uuid"] for each in export(tmp_path / "*.csv", redo=redo)] == expected


def test_only_a_table_that_clashes_gets_other_uuids(export, tmp_path):
    write(tmp_path / "a.csv", {1: "mills", 2: "rivers"})
    write(tmp_path / "b.csv", {2: "rivers", 3: "boats"})
    write(tmp_path / "c.csv", {4: "weirs", 1: "fords"})
    documents = export(tmp_path / "*.csv")
    assert [each["warc_trec_id"] for each in documents] == list("122341")
    names = ["1", "2", "2", "3", "c.csv:4", "c.csv:1"]
    assert [each["uuid"] for each in documents] == [webis_uuid("warcdex", n) for n in names]


def test_the_rows_of_tables_with_ids_of_their_own_are_not_compared(export, tmp_path):
    write(tmp_path / "a.csv", {1: "mills"})
    write(tmp_path / "b.csv", {2: "rivers"})
    export(tmp_path / "*.csv")
    assert [path.suffix for path in tmp_path.glob("out/**/table-ids-1/*")] == [".ids"] * 2


@pytest.mark.parametrize("seed", range(3))
def test_no_uuid_stands_for_two_texts(export, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(shared_ids, "SLICE_IDS", 7)
    rng, rows = random.Random(seed), 0
    for number in range(5):
        table = {key: rng.choice("aaab") for key in rng.sample(range(60), rng.randrange(1, 12))}
        rows += len(table)
        write(tmp_path / f"{number}.csv", table)
    documents = export(tmp_path / "*.csv")
    assert len(documents) == rows
    pairs = {(each["uuid"], each["content_hash"]) for each in documents}
    assert len(pairs) == len({uuid for uuid, _ in pairs})
