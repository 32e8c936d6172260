import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from indexer import RunOptions, WarcdexError, export_archives, link_archives
from indexer.common.errors import Stopped
from indexer.passes.links import analysis
from tests.archives import exported, gzipped, only_error, summary_of
from tests.passes.links.crawls import page, side_files_in, wat, wat_link, wet
from tests.passes.links.faults import CrashingAnalysis
from tests.run.statuses import run_status

A, B, C = "http://a.example/", "http://B.example/b", "http://[::1]:8080/c"


@pytest.fixture
def crawl(tmp_path):
    folder = tmp_path / "crawl"
    folder.mkdir()
    (folder / "a.warc").write_bytes(page(A, f"<a href={B}>zebra</a>"))
    (folder / "b.warc").write_bytes(page(B) + page(B) + page(B.lower()))
    return folder


def joined(archives, out, options):
    options = replace(options, pageranks=out / "pageranks", anchortexts=out / "anchors")
    assert not export_archives(archives, out.with_name("documents"), options=options).errors
    return exported(out.with_name("documents"))


def anchors_of(document):
    return next((v for name, v in document.items() if name.startswith("anchor_texts")), [])


def test_the_guide_gets_its_true_ranks_and_its_anchors(shared_data, out, options):
    guide = shared_data / "guide/debian-guide.warc.gz"
    summary = link_archives(guide, out, options=options)
    assert summary.records == summary.indexed + sum(summary.skipped.values())
    rows = (shared_data / "truth/guide-pageranks.tsv").read_text().splitlines()
    truth = {name: float(rank) for name, rank, _ in map(str.split, rows)}
    documents = joined(guide, out, options)
    ranks = {each["warc_record_id"]: each["page_rank"] for each in documents}
    assert ranks == pytest.approx(truth, rel=0.001)
    assert sum(map(bool, map(anchors_of, documents))) > 1400


@pytest.mark.parametrize("level", ["page", "host"])
def test_wat_files_in_a_folder_give_signals_to_wet_pages(tmp_path, out, options, level):
    (tmp_path / "wat").mkdir()
    described = [wat(A, [wat_link(B, text="zebra")]), wat(B), wat(C, [wat_link(B, text="yak")])]
    (tmp_path / "wat/0.warc.wat.gz").write_bytes(gzipped(described[:2]))
    (tmp_path / "wat/1.wat").write_bytes(described[2])
    (tmp_path / "0.wet").write_bytes(b"".join(map(wet, [A, B, B, C])))
    assert not link_archives(tmp_path / "wat", out, level=level, options=options).errors
    documents = joined(tmp_path / "0.wet", out, options)
    low, high = 3 / 4.7, 3 * 2.7 / 4.7
    assert [each["page_rank"] for each in documents] == pytest.approx([low, high, high, low], 1e-5)
    assert list(map(anchors_of, documents)) == [[], ["yak", "zebra"], ["yak", "zebra"], []]


def test_a_run_resumes_and_keeps_its_output_until_the_next_is_whole(crawl, out, options):
    first = link_archives(crawl, out, options=options)
    assert (first.indexed, first.nodes, first.links, first.shards_done) == (4, 2, 1, 2)
    ranks, anchors = side_files_in(out)
    assert ranks[B] == ranks[B.lower()] > ranks[A]
    assert anchors == {B: ["zebra"], B.lower(): ["zebra"]}

    # Untouched side files keep the shards of an index done.
    written = (out / "pageranks/part-00000.tsv").stat().st_mtime_ns
    again = link_archives(crawl, out, options=options)
    assert (again.records, again.shards_resumed, again.nodes) == (0, 2, 2)
    assert (out / "pageranks/part-00000.tsv").stat().st_mtime_ns == written

    (crawl / "c.warc").write_text("Access denied")
    broken = link_archives(crawl, out, options=options)
    assert (broken.shards_resumed, broken.shards_left) == (2, 1)
    assert "c.warc is not a web archive" in broken.errors[0]
    assert side_files_in(out) == (ranks, anchors)

    (crawl / "c.warc").write_bytes(page(C))
    mended = link_archives(crawl, out, level="host", options=options)
    assert (mended.records, mended.shards_resumed, mended.errors) == (1, 2, [])
    assert set(side_files_in(out)[0]) == {"//a.example", "//b.example", "//[::1]"}


def test_a_stop_while_ranking_keeps_the_links_and_lost_parts_are_made_anew(crawl, out, options):
    def stop(progress):
        if progress.stage == "Writing side files" and progress.bytes_done:
            raise Stopped

    assert "Stopped" in link_archives(crawl, out, options=options, on_progress=stop).errors[0]
    assert not list(out.rglob("part-*"))
    assert link_archives(crawl, out, options=options).shards_resumed == 2
    whole = side_files_in(out)
    shutil.rmtree(out / "anchors")
    next(out.rglob("*.addresses")).unlink()
    assert link_archives(crawl, out, options=options).shards_done == 1
    assert side_files_in(out) == whole


def test_a_redo_that_is_stopped_while_ranking_is_ranked_by_the_next_call(crawl, out, options):
    def stop(progress):
        if progress.stage == "Sorting links":
            raise Stopped

    link_archives(crawl, out, options=options)
    archive, earlier = crawl / "a.warc", side_files_in(out)
    stamp = archive.stat()
    archive.write_bytes(archive.read_bytes().replace(b"zebra", b"okapi"))
    os.utime(archive, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    link_archives(crawl, out, options=replace(options, redo=True), on_progress=stop)
    assert side_files_in(out) == earlier
    assert link_archives(crawl, out, options=options).shards_resumed == 2
    assert side_files_in(out)[1][B] == ["okapi"]


def test_the_selection_shapes_the_graph(crawl, out, options):
    summary = link_archives(crawl, out, options=replace(options, exclude_url="a.example"))
    assert (summary.skipped, summary.nodes) == ({"url_excluded": 1}, 1)
    summary = link_archives(crawl, out, options=replace(options, until="2001"))
    assert "no page that is selected" in summary.errors[0]


@pytest.mark.slow
def test_a_record_that_crashes_costs_itself_alone_and_is_retried(crawl, out, monkeypatch, warcdex):
    (crawl / "c.warc").write_bytes(page(f"{A}poison") + page(C, f"<a href={A}>kept</a>"))
    monkeypatch.setattr(analysis, "LinkAnalysis", CrashingAnalysis)
    summary = link_archives(crawl, out, options=RunOptions(workers=1))
    assert (summary.records, summary.indexed, summary.failed) == (6, 5, 1)
    assert side_files_in(out)[1][A] == ["kept"]
    (log,) = (out / ".warcdex/links/failures").iterdir()
    assert "Segmentation fault" in json.loads(log.read_text())["reason"]
    assert "`max_failed`" in summary.errors[0]
    assert link_archives(crawl, out).errors == summary.errors

    status = json.loads(warcdex("status", out, "--json").stdout)
    assert (status["indexed"], status["failed"], status["shards_left"]) == (5, 1, 0)
    (crawl / "cured").touch()
    retried = summary_of(warcdex("retry", out, "--json"))
    assert (retried["shards_done"], retried["failed"], retried["nodes"]) == (1, 0, 4)
    assert f"{A}poison" in side_files_in(out)[0]
    assert not log.exists()
    assert "No record" in warcdex("retry", out).stdout


def test_status_follows_a_run_of_links_and_notices_what_is_lost(crawl, out, options, caplog):
    caplog.set_level("INFO", "indexer")
    (crawl / "c.warc").write_text("Access denied")
    link_archives(crawl, out, options=options)
    status = run_status(out)
    assert (status.indexed, status.shards_done, status.shards_left) == (4, 2, 1)
    (crawl / "c.warc").unlink()
    link_archives(crawl, out, options=options)
    moved = out.rename(out.with_name("moved"))
    assert run_status(moved).destination == f"the side files in {moved}"
    assert "not done" not in caplog.text
    shutil.rmtree(moved / "anchors")
    assert (run_status(moved).shards_left, "The ranking is not done" in caplog.text) == (0, True)
    next(moved.rglob("*.links")).unlink()
    assert run_status(moved, verify=True).shards_reopened == 1


def test_a_program_can_ask_for_links(crawl, out, options):
    summary = export_archives(crawl, out, options=replace(options, links=True))
    assert summary.matched == {"pageranks": 4, "anchortexts": 3}
    assert ["zebra"] in map(anchors_of, exported(out))


def test_a_folder_that_is_not_ours_to_write_is_refused(crawl, out):
    (out / "anchors").mkdir(parents=True)
    (out / "anchors/part-00000.tsv").write_text("id\tmine\n")
    with pytest.raises(WarcdexError, match="was not written by"):
        link_archives(crawl, out)
    (out / "anchors/part-00000.tsv").unlink()
    (out / ".warcdex").mkdir()
    (out / ".warcdex/links.json").write_text('{"format_version": 2}')
    with pytest.raises(WarcdexError, match="Upgrade warcdex"):
        link_archives(crawl, out)


def test_two_calls_at_once_take_turns(crawl, out, options):
    with ThreadPoolExecutor(2) as threads:
        calls = [threads.submit(link_archives, crawl, out, options=options) for _ in range(2)]
    assert sorted((call.result().shards_done, call.result().nodes) for call in calls) == [
        (0, 2),
        (2, 2),
    ]


def test_batches_are_told_what_to_run_first(warcdex, crawl):
    result = warcdex("index", crawl, "--links", "--batches", 2, "--batch-num", 1)
    assert "First run `warcdex links" in only_error(result, 2)


def test_the_commands_print_one_account(warcdex, crawl, out):
    summary = summary_of(warcdex("links", crawl, "--to", out, "--json"))
    assert (summary["indexed"], summary["nodes"], summary["pages_with_anchors"]) == (4, 2, 1)
    call = ["export", crawl, "--to", out, "--links", "--json"]
    assert "2 of 2" in warcdex("status", summary["run_dir"]).stdout
    assert summary_of(warcdex(*call))["matched"] == {"pageranks": 4, "anchortexts": 3}
    assert summary_of(warcdex(*call))["shards_resumed"] == 2
    assert "of its own" in only_error(warcdex(*call, "--pageranks", out / "pageranks"), 2)
    (crawl / "c.warc").write_text("Access denied")
    assert summary_of(warcdex(*call), status=1)["indexed"] == 0


def test_index_links_finds_a_page_by_its_anchor(warcdex, crawl, es_url, index_name):
    place = ["--es", es_url, "--index", index_name, "--json"]
    summary = summary_of(warcdex("index", crawl, "--links", *place))
    assert summary["matched"] == {"pageranks": 4, "anchortexts": 3}
    hits = json.loads(warcdex("search", "zebra", *place).stdout)["hits"]
    assert B.lower() in {hit["url"].lower() for hit in hits}
