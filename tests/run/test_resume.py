import json
import shutil

import pytest

from indexer import RunOptions, WarcdexError, export_archives, read_documents
from indexer.run.operations.retry import retry
from indexer.run.state.history import History
from tests.archives import exported, gzipped, page
from tests.run.faults import export_with_faults
from tests.run.statuses import run_status


@pytest.fixture
def export(crawl, out, scheduler):
    def run(**options):
        summary = export_archives(crawl, out, options=RunOptions(scheduler=scheduler, **options))
        return summary.shards_done, summary.shards_resumed

    return run


@pytest.mark.quick
def test_a_second_call_finds_all_done(export, out):
    assert [export(), export(), export(redo=True)] == [(3, 0), (0, 3), (3, 0)]
    assert len(exported(out)) == 15


def test_reading_in_process_gives_the_exported_documents(export, crawl, out):
    export()
    assert list(read_documents(crawl)) == exported(out)


@pytest.mark.quick
def test_added_and_changed_inputs_alone_are_done(export, crawl, out):
    export()
    (crawl / "added.warc.gz").write_bytes(gzipped([page(100)]))
    (crawl / "part-00.warc.gz").write_bytes(gzipped([page(200)]))
    assert export() == (2, 2)
    expected = {f"doc-{number}" for number in [100, 200, *range(5, 15)]}
    assert sorted(each["warc_trec_id"] for each in exported(out)) == sorted(expected)


def test_a_deleted_export_file_is_written_again(export, out):
    export()
    next(out.glob("*.jsonl")).unlink()
    assert export() == (1, 2)
    assert len(exported(out)) == 15


def test_going_back_to_earlier_settings_gives_their_documents_again(export, out, caplog):
    export()
    first = exported(out)
    assert export(uuid_prefix="other") == (3, 0)
    assert "Changed since the last run: `uuid_prefix`." in caplog.text
    assert export() == (3, 0)
    assert exported(out) == first


def test_a_run_keeps_the_detector_that_it_began_with(export):
    export(language_model="py3langid")
    assert export() == (0, 3)


@pytest.mark.quick
def test_a_torn_ledger_line_costs_its_shard_alone(export, out):
    export()
    (ledger,) = (out / ".warcdex/run/ledger").iterdir()
    ledger.write_bytes(ledger.read_bytes()[:-20])
    assert export() == (1, 2)


@pytest.mark.parametrize("manifest", ["export.json", "run/run.json"])
def test_a_folder_from_a_later_release_is_refused(export, out, manifest):
    export()
    (out / ".warcdex" / manifest).write_text(json.dumps({"format_version": 99}))
    with pytest.raises(WarcdexError, match="format version 99"):
        export()


def test_verify_reopens_a_shard_whose_export_file_is_gone(export, out):
    export()
    next(out.glob("*.jsonl")).unlink()
    status = run_status(out, verify=True)
    assert (status.shards_reopened, status.shards_left, status.indexed) == (1, 1, 10)


def test_the_ledger_opens_wherever_a_kill_cut_it(export, out):
    export()
    export(redo=True)
    path = max((out / ".warcdex/run/ledger").iterdir(), key=lambda each: each.stat().st_size)
    whole = path.read_bytes()
    for size in range(0, len(whole), 7):
        path.write_bytes(whole[:size])
        lines = whole[: size + 1].count(b"\n")
        # The second call first reopens three shards, and then finishes them.
        assert run_status(out).shards_done == abs(3 - lines)


@pytest.mark.parametrize("deleted", ["-" + "?" * 16 + ".jsonl", "*.retry1.jsonl"])
def test_either_file_of_a_retried_shard_is_missed(export, tmp_path, crawl, out, scheduler, deleted):
    options = RunOptions(scheduler=scheduler)
    faults = {f"doc-{number}": "exception" for number in [1, *range(5, 10)]}
    export_with_faults(crawl, out, faults, options)
    history = History(out)
    assert retry(history, options, None).indexed == 6
    # All pages of the second shard are in the file of its retry.
    assert export() == (0, 3)
    next(out.glob(f"part-00{deleted}")).unlink()
    shutil.copytree(out / ".warcdex/run", tmp_path / "copy")
    assert run_status(tmp_path / "copy", verify=True).shards_reopened == 1
    assert export() == (1, 2)
    assert len(exported(out)) == 15


def test_a_copy_of_an_export_is_verified_and_not_its_original(export, out, tmp_path):
    export()
    copy = shutil.copytree(out, tmp_path / "copy")
    next(copy.glob("*.jsonl")).unlink()
    assert run_status(copy, verify=True).shards_reopened == 1


def test_retry_names_failures_that_had_other_settings(crawl, out, scheduler):
    options = RunOptions(scheduler=scheduler)
    export_with_faults(crawl / "part-00.warc.gz", out, {"doc-1": "exception"}, options)
    other = RunOptions(scheduler=scheduler, uuid_prefix="other")
    export_archives(crawl / "part-01.warc.gz", out, options=other)
    history = History(out)
    (error,) = retry(history, options, None).errors
    assert "part-00.warc.gz failed under other settings" in error


def test_a_retry_that_recovers_pages_warns_of_undone_shards(crawl, out, scheduler, caplog):
    options = RunOptions(scheduler=scheduler)
    (crawl / "lost.warc.gz").write_text("<Error>Access denied</Error>")
    export_with_faults(crawl, out, {"doc-1": "exception"}, options)
    history = History(out)
    assert retry(history, options, None).indexed == 1
    assert "Shards not done: 1." in caplog.text
