"""What a run does about its surroundings: other calls, a full disk, bugs, a missing compiler."""

import json
import logging
import resource
import subprocess
import sys

import pytest

from indexer import RunOptions, export_archives
from tests.archives import exported, only_error, summary_of
from tests.run.faults import export_with_faults


def log_of(out):
    return "".join(path.read_text() for path in (out / ".warcdex/run/logs").iterdir())


@pytest.mark.processes
def test_identical_calls_at_once_all_succeed_and_do_the_work_once(crawl, out, tmp_path):
    (tmp_path / "ranks").write_text("doc-1 0.5\n")
    command = [sys.executable, "-m", "indexer", "export", crawl, "--to", out, "--json"]
    command += ["--pageranks", tmp_path / "ranks", "--workers", "1"]
    calls = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    summaries = [json.loads(call.communicate(timeout=300)[0]) for call in calls]
    assert [call.returncode for call in calls] == [0, 0, 0]
    assert sorted(each["shards_done"] for each in summaries) == [0, 0, 3]
    assert len(exported(out)) == 15


def test_the_claim_of_a_killed_call_holds_nobody_up(crawl, out, scheduler):
    killed = "import os, sys, indexer\n"
    killed += "indexer.export_archives(*sys.argv[1:], on_progress=lambda _: os._exit(9))"
    assert subprocess.run([sys.executable, "-c", killed, crawl, out]).returncode == 9
    assert list((out / ".warcdex/claims").iterdir())
    assert export_archives(crawl, out, options=RunOptions(scheduler=scheduler)).indexed == 15
    assert not list((out / ".warcdex/claims").iterdir())


@pytest.mark.parametrize("room", [50, 1000])
def test_a_run_folder_that_takes_no_more_gives_one_message(warcdex, crawl, out, room):
    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    result = warcdex("export", crawl, "--to", out, preexec_fn=fill)
    assert "need free space" in only_error(result, 2)


def test_a_bug_leaves_its_traceback_in_the_run_folder(crawl, out, scheduler, caplog):
    faults = {"doc-1": "exception", "doc-7": "reader"}
    export_with_faults(crawl, out, faults, RunOptions(scheduler=scheduler))
    log = log_of(out)
    assert "in faulty_content" in log and "ZeroDivisionError" in log
    assert "in faulty_capture" in log and "a bug in the reader" in log
    ours = [each for each in caplog.records if each.name.startswith("indexer")]
    assert {each.levelno for each in ours} == {logging.WARNING}


@pytest.mark.parametrize("flags", [[], ["--verbose"]])
def test_verbose_prints_the_traceback_that_the_log_always_has(warcdex, crawl, out, flags):
    broken = "tests.run.enrichers:broken"
    result = warcdex("export", crawl, "--to", out, "--enrich", broken, "--workers", 1, *flags)
    line = 'raise KeyError("a slip of the pen")'
    assert (line in result.stderr, line in log_of(out)) == (bool(flags), True)


def test_a_program_without_logging_set_up_still_sees_warnings(crawl, out):
    (crawl / "part-00.warc.gz").write_bytes((crawl / "part-00.warc.gz").read_bytes()[:-40])
    program = "import sys, indexer; indexer.export_archives(*sys.argv[1:])"
    result = subprocess.run([sys.executable, "-c", program, crawl, out], capture_output=True)
    assert result.stderr.count(b"part-00.warc.gz, offset") == 1


def test_a_missing_compiled_module_is_named_once(warcdex, crawl, out, tmp_path):
    (tmp_path / "site").mkdir()
    blocked = 'import sys; sys.modules["indexer.extract.native._native"] = None'
    (tmp_path / "site/sitecustomize.py").write_text(blocked)
    result = warcdex("export", crawl, "--to", out, "--json", env={"PYTHONPATH": tmp_path / "site"})
    assert summary_of(result)["indexed"] == 15
    assert result.stderr.count("ten times slower") == 1
