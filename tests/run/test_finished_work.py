"""Finished work is replaced once the new is whole, and never without the user's word."""

import pytest

from indexer import RunOptions, WarcdexError, export_archives, index_archives
from indexer.api import build_postings
from indexer.cluster import client as cluster
from indexer.common.errors import Stopped
from indexer.postings.storage.folder import read_manifest
from indexer.postings.text.analysis import Analysis
from indexer.sources import splitting
from scripts.ports import free_port
from tests.archives import exported, gzipped, html, page, record, response, write_crawl
from tests.pages import count
from tests.run.statuses import run_status

LABEL, BROKEN, PICKY = (f"tests.run.enrichers:{name}" for name in ("label", "broken", "picky"))


@pytest.fixture
def crawl(tmp_path):
    return write_crawl(tmp_path / "crawl", files=2)


@pytest.fixture
def export(crawl, out, scheduler):
    def run(**options):
        return export_archives(crawl, out, options=RunOptions(**{"scheduler": scheduler} | options))

    return run


@pytest.fixture
def sides(tmp_path):
    values = {"spamranks": "70", "pageranks": "0.5", "anchortexts": "old mill", "more": "river"}
    for name, value in values.items():
        (tmp_path / name).write_text("".join(f"doc-{n} {value}\n" for n in range(10)))
    return {name: tmp_path / name for name in values if name != "more"}


def test_a_side_file_with_a_late_bad_line_changes_nothing(export, out, tmp_path):
    export()
    before = exported(out)
    lines = [f"doc-{number} 0.5\n" for number in range(500)]
    (tmp_path / "ranks").write_text("".join(lines) + "doc-500 oops\n")
    with pytest.raises(WarcdexError, match="line 501"):
        export(pageranks=tmp_path / "ranks")
    assert exported(out) == before != []
    assert run_status(out).shards_left == 0
    assert export().shards_resumed == 2


def test_a_redo_without_its_scheduler_changes_nothing(export, out, monkeypatch):
    export()
    before = exported(out)
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with pytest.raises(WarcdexError, match="Cannot reach a Dask scheduler"):
        export(redo=True, scheduler=f"tcp://127.0.0.1:{free_port()}")
    assert exported(out) == before != []
    assert export().shards_resumed == 2


SPOILT = {
    "replaced": lambda whole: b"<Error/>",
    "cut early": lambda whole: whole[:500],
    "cut late": lambda whole: whole[:1100],
    "zeroed": lambda whole: whole[:500].ljust(len(whole), b"\0"),
}


@pytest.mark.parametrize("shard_bytes", [450, 10**6])
@pytest.mark.parametrize("how", SPOILT)
def test_an_archive_that_is_spoilt_later_keeps_its_documents(
    export, crawl, out, monkeypatch, how, shard_bytes
):
    def documents():
        return sorted(exported(out), key=lambda each: each["uuid"])

    monkeypatch.setattr(splitting, "LEAST_SHARD_BYTES", shard_bytes)
    export()
    before, path = documents(), crawl / "part-00.warc.gz"
    path.write_bytes(SPOILT[how](whole := path.read_bytes()))
    for _ in range(2):
        summary = export()
        assert (bool(summary.shards_left), len(summary.errors), documents()) == (True, 1, before)
    path.write_bytes(whole)
    assert (export().errors, documents()) == ([], before)


def test_a_file_that_is_now_divided_keeps_its_documents_if_the_new_fail(
    export, crawl, out, monkeypatch
):
    export()
    before = exported(out)
    monkeypatch.setattr(splitting, "LEAST_SHARD_BYTES", 500)
    for path in crawl.iterdir():
        path.touch()
    assert "keeps its earlier documents" in export(enrich=BROKEN).errors[0]
    assert exported(out) == before


def test_an_enricher_that_drops_finished_pages_needs_redo(export, out):
    export()
    assert "these flags give 4 fewer" in min(export(enrich=PICKY).errors)
    assert len(exported(out)) == 10
    assert (export(enrich=PICKY, redo=True).errors, len(exported(out))) == ([], 1)


def test_files_that_are_no_longer_pages_do_not_hold_up_new_flags(export, crawl, out):
    rules = response(b"User-agent: *", "text/plain")
    archive = crawl / "site.warc"
    archive.write_bytes(record(rules, url="http://example.org/robots.bak") + page(21) + page(22))
    assert export().indexed == 13
    archive.write_bytes(archive.read_bytes().replace(b"robots.bak", b"robots.txt"))
    assert any("site.warc" in e and "give 1 fewer" in e for e in export(enrich=PICKY).errors)
    summary = export(text_format="markdown")
    assert (summary.errors, summary.skipped, len(exported(out))) == ([], {"robots_txt": 1}, 12)


def test_a_stand_alone_index_stays_plain_and_finished_under_markdown(crawl, out, scheduler, caplog):
    analysis = Analysis("auto", frozenset())
    build_postings(crawl, out, analysis, RunOptions(scheduler=scheduler))
    options = RunOptions(scheduler=scheduler, text_format="markdown")
    assert build_postings(crawl, out, analysis, options).shards_done == 0
    assert "`text_format` has no effect" in caplog.text


def test_an_enricher_reads_the_html_that_the_export_does_not_hold(export, out):
    assert export(enrich="tests.run.enrichers:markup").indexed == 10
    first = exported(out)[0]
    assert (first["extra"], "html" in first) == ({"markup": html(0).decode()}, False)


def test_the_first_command_works_again_after_a_change_that_failed(export, out):
    export()
    export(enrich=BROKEN)
    assert (export().errors, len(exported(out))) == ([], 10)


def test_a_cut_off_archive_is_taken_as_it_is_on_request(export, crawl, out):
    export()
    (crawl / "part-00.warc.gz").write_bytes(gzipped([page(0), page(1)]) + gzipped([page(2)])[:30])
    assert "Add `redo`" in export().errors[0]
    assert (export(redo=True).errors, len(exported(out))) == ([], 7)


@pytest.mark.parametrize("redo", [False, True])
def test_pages_that_now_fail_do_not_empty_an_export(export, out, redo):
    export()
    before = exported(out)
    summary = export(enrich=BROKEN, redo=redo)
    assert "keeps its earlier documents" in summary.errors[0]
    assert "a slip of the pen" in summary.errors[0]
    assert (summary.shards_left, exported(out)) == (2, before)


def test_the_former_shards_of_a_file_stay_until_all_new_ones_are_done(
    export, crawl, out, monkeypatch
):
    export()
    before = {each["uuid"] for each in exported(out)}
    monkeypatch.setattr(splitting, "LEAST_SHARD_BYTES", 500)
    for path in crawl.iterdir():
        path.touch()
    export(batches=4, batch_num=1)
    assert {each["uuid"] for each in exported(out)} == before
    export()
    assert sorted(each["uuid"] for each in exported(out)) == sorted(before)
    assert all("-part" in path.stem[8:] for path in out.glob("*.jsonl"))


@pytest.mark.parametrize(
    "more", [{"languages": "en"}, {"enrich": LABEL}, {"redo": True}, "run_dir"]
)
def test_a_trial_never_replaces_finished_work(export, out, more, tmp_path):
    export()
    before = exported(out)
    with pytest.raises(WarcdexError, match="would replace finished work"):
        export(limit=3, **({more: tmp_path / "run"} if more == "run_dir" else more))
    assert exported(out) == before


def test_a_trial_may_be_replaced_until_a_run_builds_on_it(export, out):
    export(limit=7, enrich=LABEL)
    export(limit=6)
    assert [each.get("extra") for each in exported(out)] == [None] * 6
    assert (export().shards_resumed, len(exported(out))) == (1, 10)
    with pytest.raises(WarcdexError, match="would replace finished work"):
        export(limit=3, enrich=LABEL)


def test_a_trial_never_replaces_a_stand_alone_index(crawl, out, scheduler):
    build_postings(crawl, out, Analysis("auto", frozenset()), RunOptions(scheduler=scheduler))
    trial = RunOptions(scheduler=scheduler, limit=2)
    with pytest.raises(WarcdexError, match="would replace finished work"):
        build_postings(crawl, out, Analysis("none", frozenset()), trial)
    assert read_manifest(out)["documents"] == 10


def test_forgotten_side_files_are_named_and_go_only_with_redo(export, out, sides):
    export(**sides)
    before = exported(out)
    with pytest.raises(WarcdexError, match=r"lose its page ranks \(`pageranks`\) and its anchor"):
        export(spamranks=sides["spamranks"])
    assert exported(out) == before
    export(spamranks=sides["spamranks"], redo=True)
    assert {(each["spam_rank"], each.get("page_rank")) for each in exported(out)} == {(70, None)}


@pytest.mark.parametrize("run_dirs", [(None, None), ("a", None), (None, "b"), ("a", "b")])
def test_an_index_keeps_its_signals_whatever_the_run_folder(
    crawl, sides, scheduler, es_url, index_name, tmp_path, run_dirs
):
    def load(run_dir, **given):
        options = RunOptions(scheduler=scheduler, run_dir=run_dir and tmp_path / run_dir, **given)
        return index_archives(crawl, es=es_url, index=index_name, options=options)

    load(run_dirs[0], **sides)
    with pytest.raises(WarcdexError, match="would lose its page ranks"):
        load(run_dirs[1], spamranks=sides["spamranks"])
    if run_dirs[0] == run_dirs[1]:
        sides["pageranks"].write_text("another-corpus-1 0.5\n")
        assert "`pageranks` now matches none" in load(None, **sides).errors[0]
    assert count(es_url, index_name, {"exists": {"field": "page_rank"}}) == 10


def test_one_of_two_side_files_of_a_kind_is_missed(export, sides, tmp_path):
    export(anchortexts=[sides["anchortexts"], tmp_path / "more"])
    (tmp_path / "more").write_text("doc-1 weir\ndoc-7 weir\n")
    with pytest.raises(WarcdexError, match="some anchor texts"):
        export(anchortexts=tmp_path / "more")


def test_new_side_files_replace_the_values_without_redo(export, out, sides, tmp_path):
    export(anchortexts=sides["anchortexts"])
    export(anchortexts=tmp_path / "more", pageranks=sides["pageranks"])
    assert {each["anchor_texts_lang.en"][0] for each in exported(out)} == {"river"}


def test_a_redo_that_was_cut_off_goes_on_without_the_flag(export, crawl, out, sides, scheduler):
    def stop(progress):
        raise Stopped

    export(**sides)
    redo = RunOptions(scheduler=scheduler, redo=True)
    assert export_archives(crawl, out, options=redo, on_progress=stop).shards_left == 2
    assert [each["page_rank"] for each in exported(out)] == [0.5] * 10
    assert export().shards_done == 2
    assert not any("page_rank" in each for each in exported(out))


@pytest.mark.parametrize(
    ("first", "second", "named"),
    [
        ({"enrich": LABEL}, {}, f"`enrich={LABEL}`"),
        ({}, {"languages": "de"}, "`languages`"),
        ({"include_url": ["1$", "2$"]}, {"include_url": "1$"}, "`include_url`"),
        ({"until": "2024"}, {"until": "2024-01", "exclude_url": "3$"}, "`exclude_url` .* `until`"),
    ],
)
def test_flags_that_would_drop_something_are_refused(export, out, first, second, named):
    export(**first)
    before = exported(out)
    with pytest.raises(WarcdexError, match=f"would lose .*{named}"):
        export(**second)
    assert exported(out) == before != []


def test_a_wider_selection_needs_no_redo(export, out):
    export(include_url="1$", until="2024-06", since="2024", languages="en")
    assert export(include_url=["1$", "2$"], until="2024", languages="de,en").errors == []
    assert len(exported(out)) == 2
