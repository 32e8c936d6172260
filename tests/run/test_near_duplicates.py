"""Near-duplicates through whole runs: batches, further inputs, interruptions and retries."""

import os
import random
import shutil
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace

import pytest

from indexer import RunOptions, WarcdexError, export_archives, index_archives
from indexer.api import build_postings
from indexer.extract import pages
from indexer.postings.storage.index import Index
from indexer.run import driver, execution
from indexer.run.driver import prepare, run
from indexer.run.operations.retry import retry
from indexer.run.planning.plan import make_plan
from indexer.run.state.history import History
from indexer.sinks.files.destination import ExportDestination
from indexer.sinks.files.sink import ExportSink
from tests.archives import exported, gzipped, record, response
from tests.copies import text
from tests.inline import InlinePool
from tests.postings.indexes import USUAL, ids
from tests.run.failing_sink import ExportThrough, FailingSink

GROUPS = [["a0", "b0", "c0"], ["a1", "b1"], ["a2"], ["b3"], ["c4"]]


def write(folder, name, texts, year):
    """The page `a2` is a copy of the text 2."""
    records = [
        record(
            response(f"<title>Story</title><p>{text(number, ord(name))}".encode()),
            name=f"{name}{number}",
            url=f"http://{name}.example/{number}",
            WARC_TREC_ID=f"{name}{number}",
            WARC_Date=f"{year}-01-01T00:00:00Z",
        )
        for number in texts
    ]
    folder.mkdir(exist_ok=True)
    (path := folder / f"{name}.warc.gz").write_bytes(gzipped(records))
    return path


@pytest.fixture
def crawl(tmp_path):
    for name, texts, year in [("a", (0, 1, 2), 2020), ("b", (0, 1, 3), 2021), ("c", (0, 4), 2022)]:
        write(tmp_path / "crawl", name, texts, year)
    return tmp_path / "crawl"


@pytest.fixture
def on_cluster(scheduler):
    return RunOptions(scheduler=scheduler, near_duplicates=True)


@pytest.fixture
def options(monkeypatch):
    for module in (driver, execution):
        monkeypatch.setattr(module, "start_pool", lambda job, *_: nullcontext(InlinePool(job)))
    return RunOptions(near_duplicates=True)


def export(inputs, out, options, **changes):
    summary = export_archives(inputs, out, options=replace(options, **changes))
    assert not summary.errors
    assert summary.records == summary.indexed + sum(summary.skipped.values()) + summary.failed
    return summary


def groups(out):
    found = defaultdict(list)
    for document in exported(out):
        found[document["duplicate_group"]].append(document["warc_trec_id"])
    return sorted(map(sorted, found.values()))


def scratch(out):
    (folder,) = (out / ".warcdex/run/scratch").glob("near-duplicates-*")
    return folder


def spoil(crawl):
    """The files look as before, and any further reading of them fails."""
    for path in crawl.iterdir():
        status = path.stat()
        path.write_bytes(bytes(status.st_size))
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_documents_gain_a_group_and_nothing_else(crawl, out, options):
    (crawl / "d.warc").write_bytes(record(response(b"", status="404 Gone")) + b"WARC/1.0\r\nWA")
    plain = export(crawl, out, options, near_duplicates=False)
    documents = exported(out)
    summary = export(crawl, out, options)
    assert groups(out) == GROUPS
    assert [d | {"duplicate_group": 0} for d in exported(out)] == [
        d | {"duplicate_group": 0} for d in documents
    ]
    assert replace(summary, seconds=0) == replace(plain, seconds=0)
    assert not list((scratch(out) / "documents").iterdir())

    shutil.rmtree(scratch(out))
    spoil(crawl)
    assert export(crawl, out, options).shards_resumed == 4
    with pytest.raises(WarcdexError, match="groups of near copies"):
        export(crawl, out, options, near_duplicates=False)


def test_batches_share_groups_and_no_archive_is_read_twice(crawl, out, options):
    assert export(crawl, out, options, batches=3, batch_num=2).indexed == 3
    spoil(crawl)
    for number in (3, 1):
        export(crawl, out, options, batches=3, batch_num=number)
    assert groups(out) == GROUPS


def test_batches_that_run_at_once_keep_one_page_of_each_group(crawl, out, on_cluster):
    def batch(number):
        return export(
            crawl, out, on_cluster, drop_near_duplicates=True, batches=3, batch_num=number
        )

    with ThreadPoolExecutor(3) as threads:
        skipped = [each.skipped.get("near_duplicate") for each in threads.map(batch, (1, 2, 3))]
    assert (skipped, groups(out)) == ([None, 2, 1], [group[:1] for group in GROUPS])


def test_batches_are_prepared_apart(crawl, out, options):
    for number in (1, 2):
        own = replace(options, batches=2, batch_num=number)
        summary = prepare(make_plan(crawl, own), ExportDestination(to=out), own, None)
        assert (summary.shards_done, summary.errors) == (3 - number, [])
    spoil(crawl)
    export(crawl, out, options)
    assert groups(out) == GROUPS


def test_a_run_that_was_stopped_goes_on_and_mends_its_scratch_files(crawl, out, options):
    plan = make_plan(crawl, options)
    failing = ExportThrough(to=out, sink=FailingSink(ExportSink(out), ""))
    assert run(plan, failing, options, None).shards_left == 3
    shutil.rmtree(scratch(out) / "results")
    spool = min((scratch(out) / "documents").glob("*/*"))
    spool.write_bytes(spool.read_bytes()[:-20])
    (error,) = export_archives(crawl, out, options=options).errors
    assert "was damaged. Run the same command again" in error
    assert export(crawl, out, options).shards_done == 1
    assert groups(out) == GROUPS


def test_a_further_input_redoes_only_the_shards_whose_groups_change(crawl, out, options, caplog):
    export(crawl, out, options)
    later = write(crawl.parent / "more", "d", [2], 2023)
    assert export(later, out, options).shards_done == 1
    assert ["a2", "d2"] in groups(out)

    earlier = write(crawl.parent / "more", "e", [4], 2019)
    export(earlier, out, options)
    assert "c.warc.gz, have outdated groups" in caplog.text
    summary = export(crawl, out, options)
    assert (summary.shards_done, summary.shards_resumed) == (1, 2)
    assert ["c4", "e4"] in groups(out)


def test_a_dropped_page_returns_when_the_kept_one_is_gone(crawl, out, options):
    export(crawl, out, options, drop_near_duplicates=True)
    write(crawl, "a", [2], 2020)
    export(crawl, out, options, drop_near_duplicates=True)
    assert groups(out) == [["a2"], ["b0"], ["b1"], ["b3"], ["c4"]]


def test_an_unreadable_input_costs_no_other_and_joins_when_it_is_mended(crawl, out, options):
    (crawl / "a.warc.gz").write_text("Access denied")
    assert export_archives(crawl, out, options=options).shards_left == 1
    assert groups(out) == [["b0", "c0"], ["b1"], ["b3"], ["c4"]]
    write(crawl, "a", (0, 1, 2), 2020)
    export(crawl, out, options)
    assert groups(out) == GROUPS


def test_a_trial_is_put_right_by_the_whole_run(crawl, out, options):
    assert export(crawl, out, options, limit=4).indexed == 4
    export(crawl, out, options)
    assert groups(out) == GROUPS


def test_a_retried_page_has_its_group_and_an_enricher_its_html(crawl, out, on_cluster, tmp_path):
    (tmp_path / "moody.py").write_text(
        "from pathlib import Path\n"
        "def label(documents):\n"
        f"    assert Path({str(tmp_path / 'mended')!r}).exists() or not any(\n"
        "        each['warc_trec_id'] == 'b1' for each in documents)\n"
        "    return [each | {'extra': {'start': each['html'][:7]}} for each in documents]\n"
        "label.reads = ['warc_trec_id', 'html', 'extra']\n"
    )
    options = replace(on_cluster, enrich=[f"{tmp_path}/moody.py:label"], max_failed=100)
    prepare(make_plan(crawl, options), ExportDestination(to=out), options, None)
    assert export(crawl, out, options).failed == 1
    (tmp_path / "mended").touch()
    assert retry(History(out), RunOptions(scheduler=options.scheduler), None).indexed == 1
    assert groups(out) == GROUPS
    assert {each["extra"]["start"] for each in exported(out)} == {"<title>"}


def test_a_page_that_a_retry_recovers_may_take_the_place_of_its_copies(
    crawl, out, options, monkeypatch
):
    content = pages._content
    with monkeypatch.context() as patch:
        patch.setattr(pages, "_content", lambda c, e: 1 / 0 if c.id == "a0" else content(c, e))
        assert export(crawl, out, options, drop_near_duplicates=True, max_failed=100).failed == 1
    assert ["b0"] in groups(out)
    assert not retry(History(out), RunOptions(), None).errors
    assert groups(out) == [group[:1] for group in GROUPS]


@pytest.mark.parametrize("seed", range(4))
def test_changing_inputs_end_as_a_new_export_would(tmp_path, out, options, seed):
    rng, crawl = random.Random(seed), tmp_path / "changing"
    options = replace(options, drop_near_duplicates=bool(seed % 2))
    for _ in range(6):
        write(crawl, rng.choice("abcde"), rng.sample(range(6), 3), rng.randint(2000, 2020))
        batches = rng.randint(1, 3)
        for number in rng.sample(range(1, batches + 1), batches):
            export(crawl, out, options, batches=batches, batch_num=number)
    export(crawl, tmp_path / "new", options)
    assert exported(out) == exported(tmp_path / "new")


def test_an_export_is_grouped_without_its_archives(crawl, out, options, tmp_path):
    export(crawl, tmp_path / "plain", options, near_duplicates=False)
    export(tmp_path / "plain", out, options)
    assert groups(out) == GROUPS


def test_the_stand_alone_index_drops_no_page_for_an_input_that_it_has_lost(crawl, out, options):
    def built(inputs, **changes):
        assert not build_postings(inputs, out, USUAL, replace(options, **changes)).errors
        with Index(out) as index:
            return sorted(ids(index, "story"))

    assert built(crawl, drop_near_duplicates=True) == ["a0", "a1", "a2", "b3", "c4"]
    assert built(crawl / "b.warc.gz", drop_near_duplicates=True) == ["b0", "b1", "b3"]


def test_dropping_is_refused_where_newer_captures_replace_the_kept_page(crawl):
    with pytest.raises(WarcdexError, match="texts would get lost"):
        index_archives(crawl, id_from="url", options=RunOptions(drop_near_duplicates=True))
