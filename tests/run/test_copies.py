"""An export holds an archive's pages once, under however many names it has met the archive."""

import os
import random
import shutil

import pytest

from indexer import RunOptions, WarcdexError, export_archives
from indexer.sources import splitting
from tests.archives import exported, gzipped, page
from tests.run.statuses import run_status
from tests.sources.remote.conftest import web  # noqa: F401

FIVE = gzipped(map(page, range(5)))


@pytest.fixture
def crawl(tmp_path):
    (tmp_path / "crawl").mkdir()
    (tmp_path / "crawl/m.warc.gz").write_bytes(FIVE)
    return tmp_path / "crawl"


@pytest.fixture
def export(tmp_path, scheduler):
    def run(inputs, **options):
        out = tmp_path / "out"
        summary = export_archives(inputs, out, options=RunOptions(scheduler=scheduler, **options))
        assert summary.records == summary.indexed + sum(summary.skipped.values())
        assert summary.errors == []
        run.summary, run.documents = summary, exported(out)
        return sorted(int(each["warc_trec_id"].removeprefix("doc-")) for each in run.documents)

    return run


def test_a_copy_in_the_same_call_is_counted_and_stays_done(export, crawl, tmp_path):
    shutil.copy(crawl / "m.warc.gz", crawl / "z.warc.gz")
    assert export(crawl) == [0, 1, 2, 3, 4]
    assert (export.summary.indexed, export.summary.skipped) == (5, {"archive_copy": 5})
    assert (export(crawl), export.summary.shards_resumed) == ([0, 1, 2, 3, 4], 2)
    status = run_status(tmp_path / "out", verify=True)
    assert (status.indexed, status.shards_left) == (5, 0)


@pytest.mark.parametrize("make", [shutil.copy, os.symlink, os.link])
def test_a_copy_or_link_in_a_later_call_adds_nothing(export, crawl, make):
    export(crawl)
    before = export.documents
    make(crawl / "m.warc.gz", crawl / "a.warc.gz")
    export(crawl / "a.warc.gz")
    assert export.documents == before


def test_a_moved_archive_takes_the_place_of_its_old_name(export, crawl, tmp_path):
    export(crawl)
    moved = crawl.rename(tmp_path / "moved")
    (tmp_path / "ranks").write_text("doc-1 0.5\n")
    assert export(moved, pageranks=tmp_path / "ranks") == [0, 1, 2, 3, 4]
    assert {each["source_file"] for each in export.documents} == {str(moved / "m.warc.gz")}


@pytest.mark.parametrize("added", [0, 3])
def test_an_open_file_that_is_closed_replaces_its_output(export, crawl, added):
    unfinished = (crawl / "m.warc.gz").rename(crawl / "m.warc.gz.open")
    export(crawl)
    unfinished.unlink()
    (crawl / "m.warc.gz").write_bytes(FIVE + gzipped(map(page, range(5, 5 + added))))
    assert export(crawl) == list(range(5 + added))


def test_an_open_file_of_the_same_name_elsewhere_is_another_archive(export, crawl, tmp_path):
    unfinished = (crawl / "m.warc.gz").rename(crawl / "m.warc.gz.open")
    export(crawl)
    unfinished.unlink()
    (tmp_path / "m.warc.gz").write_bytes(gzipped(map(page, [0, *range(5, 12)])))
    assert export(tmp_path / "m.warc.gz") == [0, *range(12)]


def test_a_copy_stays_where_the_originals_output_was_deleted(export, crawl, tmp_path):
    export(crawl)
    next(tmp_path.glob("out/*.jsonl")).unlink()
    assert export(shutil.copy(crawl / "m.warc.gz", crawl / "z.warc.gz")) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(("make", "kept"), [(shutil.copy, range(10)), (os.symlink, range(5, 10))])
def test_a_copy_inherits_the_pages_of_an_original_that_changes(export, crawl, make, kept):
    original, copy = crawl / "m.warc.gz", crawl / "z.warc.gz"
    export(original)
    make(original, copy)
    export(copy)
    os.utime(original, (1, 1))
    assert export(original) == [0, 1, 2, 3, 4]
    export(copy)
    original.write_bytes(gzipped(map(page, range(5, 10))))
    assert export(original) == export(crawl) == list(kept)


def test_another_uuid_prefix_makes_other_documents(export, crawl):
    export(crawl, uuid_prefix="one")
    copy = shutil.copy(crawl / "m.warc.gz", crawl / "z.warc.gz")
    assert export(copy, uuid_prefix="two") == sorted([*range(5)] * 2)


def test_a_moved_archive_is_finished_work_still(export, crawl, tmp_path):
    (tmp_path / "ranks").write_text("doc-1 0.5\n")
    export(crawl, pageranks=tmp_path / "ranks")
    moved = crawl.rename(tmp_path / "moved")
    for flags in ({}, {"limit": 1}):
        with pytest.raises(WarcdexError, match=r"would (lose its page ranks|replace)"):
            export(moved, **flags)
    assert export(moved, redo=True) == [0, 1, 2, 3, 4]


def test_files_that_share_records_give_each_their_own(export, crawl):
    (crawl / "longer.warc.gz").write_bytes(FIVE + gzipped([page(5)]))
    (crawl / "reversed.warc.gz").write_bytes(gzipped(map(page, reversed(range(5)))))
    assert export(crawl) == sorted([*range(5)] * 3 + [5])


def test_tables_that_differ_in_one_further_cell_are_no_copies(export, tmp_path):
    for name, label in {"a": 0, "b": 1, "c": 1}.items():
        (tmp_path / f"{name}.csv").write_text(f"id,text,label\ndoc-1,An old mill.,{label}\n")
    assert export(tmp_path / "*.csv") == [1, 1]


def test_a_copy_is_read_again_once_its_original_has_changed(export, crawl):
    shutil.copy(crawl / "m.warc.gz", crawl / "z.warc.gz")
    export(crawl)
    (crawl / "m.warc.gz").write_bytes(gzipped(map(page, range(5, 10))))
    assert export(crawl) == list(range(10))


def test_a_copy_with_another_selection_takes_nothing_away(export, crawl):
    export(crawl, include_url="[01]$")
    shutil.copy(crawl / "m.warc.gz", crawl / "z.warc.gz")
    assert export(crawl / "z.warc.gz", include_url="[234]$") == [0, 1, 2, 3, 4]


def test_a_remote_copy_of_a_divided_file_is_known(export, crawl, web, monkeypatch):  # noqa: F811
    monkeypatch.setattr(splitting, "LEAST_SHARD_BYTES", 500)
    assert export([crawl, web.put("a.warc.gz", FIVE)]) == [0, 1, 2, 3, 4]
    assert export.summary.shards_done > 2


@pytest.mark.parametrize("seed", range(3))
def test_after_any_copying_and_moving_each_content_is_there_once(export, crawl, seed):
    rng, contents = random.Random(seed), {crawl / "m.warc.gz": 0}
    for step in range(1, 6):
        old, new = rng.choice(sorted(contents)), crawl / f"{rng.random()}.warc.gz"
        match rng.choice(["copy", "copy", "move", "rewrite"]):
            case "copy":
                contents[shutil.copy(old, new)] = contents[old]
            case "move":
                contents[old.rename(new)] = contents.pop(old)
            case "rewrite":
                old.write_bytes(gzipped(page(5 * step + each) for each in range(5)))
                contents[old] = step
        expected = sorted(5 * held + each for held in set(contents.values()) for each in range(5))
        assert export(crawl) == expected
