import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from scripts.ports import free_port
from tests.archives import exported, gzipped, only_error, page, record, summary_of, write_crawl


def test_a_bad_file_stays_undone_while_the_rest_goes_on(warcdex, tmp_path):
    crawl = write_crawl(tmp_path / "crawl")
    (crawl / "lost.warc.gz").write_text("<Error>Access denied</Error>")
    (crawl / "torn.warc").write_bytes(page(90) + b"rubbish" + page(91))
    (tmp_path / "ranks").write_text("doc-91 0.5\n")
    call = ["export", "crawl", "--to", "out", "--pageranks", "ranks", "--json"]

    result = warcdex(*call, cwd=tmp_path)
    summary = summary_of(result, status=1)
    assert "lost.warc.gz is not a web archive: it begins with '<Error>" in only_error(result, 1)
    assert f"torn.warc, offset {len(page(90))}" in result.stderr
    assert (summary["indexed"], summary["skipped"]) == (17, {"damaged": 1})
    assert (summary["shards_done"], summary["shards_left"]) == (4, 1)
    (log,) = (tmp_path / "out/.warcdex/run/damage").iterdir()
    assert json.loads(log.read_text())["offset"] == len(page(90))
    retry = ["retry", tmp_path / "out/.warcdex/run"]
    assert "Shards not done: 1." in warcdex(*retry).stderr

    (crawl / "lost.warc.gz").write_bytes(gzipped([page(80)]))
    summary = summary_of(warcdex(*call, cwd=tmp_path))
    assert (summary["indexed"], summary["shards_resumed"]) == (1, 4)
    assert len(exported(tmp_path / "out")) == 18
    result = warcdex(*retry)
    assert (result.stdout, result.stderr) == ("No record of this run has failed.\n", "")


def test_an_unreadable_file_is_named(warcdex, tmp_path):
    (tmp_path / "link.warc.gz").symlink_to(tmp_path / "unmounted" / "file")
    message = only_error(warcdex("export", tmp_path, "--to", tmp_path / "out"), 1)
    assert f"Cannot read {tmp_path}/link.warc.gz" in message


def test_a_missing_input_is_refused_before_anything_is_written(warcdex, tmp_path):
    result = warcdex("export", tmp_path / "gone.warc", "--to", tmp_path / "out")
    assert "gone.warc does not exist" in only_error(result, 2)
    assert not (tmp_path / "out").exists()


def test_a_malformed_line_deep_in_a_side_file_stops_the_run(warcdex, tmp_path):
    (tmp_path / "spam").write_text("5 doc-1\n" * 999 + "five doc-2\n")
    crawl = write_crawl(tmp_path / "crawl", files=1)
    result = warcdex("export", crawl, "--to", tmp_path / "out", "--spamranks", tmp_path / "spam")
    assert f"{tmp_path}/spam, line 1000" in only_error(result, 2)
    assert not exported(tmp_path / "out")


def test_archives_without_a_page_exit_with_1_each_time(warcdex, tmp_path):
    (tmp_path / "a.warc").write_bytes(record(b"GET / HTTP/1.1", kind="request"))
    for _ in range(2):
        result = warcdex("export", tmp_path / "a.warc", "--to", tmp_path / "out")
        assert "hold no page" in only_error(result, 1)


def test_an_unreachable_scheduler_is_named(warcdex, tmp_path):
    address = f"tcp://127.0.0.1:{free_port()}"
    result = warcdex(
        "export", write_crawl(tmp_path), "--to", tmp_path / "o", "--scheduler", address
    )
    assert address in only_error(result, 2)


def test_a_file_name_that_is_no_text_costs_nothing(warcdex, tmp_path):
    (tmp_path / os.fsdecode(b"caf\xe9 \x1b[31m.warc")).write_bytes(page(1) + b"rubbish")
    result = warcdex("export", tmp_path, "--to", tmp_path / "out", "--json")
    assert summary_of(result)["indexed"] == 1
    assert "\x1b" not in result.stderr


@pytest.mark.parametrize(
    ("flags", "pattern"),
    [
        ("--compression zstd", "*.jsonl.zst"),
        ("--format parquet", "*.parquet"),
        ("--format protobuf --compression gzip", "*.pb.gz"),
    ],
)
def test_each_format_resumes_and_is_an_input(warcdex, tmp_path, flags, pattern):
    def export(*arguments):
        return warcdex("export", *arguments, "--workers", 1, cwd=tmp_path)

    write_crawl(tmp_path / "crawl", files=2)
    first = export("crawl", "--to", "out", *flags.split())
    assert f"The documents are in out/{pattern}" in first.stdout
    min((tmp_path / "out").glob(pattern)).unlink()
    summary = summary_of(export("crawl", "--to", "out", *flags.split(), "--json"))
    assert (summary["shards_done"], summary["shards_resumed"]) == (1, 1)
    assert "was made with --format" in only_error(export("crawl", "--to", "out"), 2)
    export("crawl", "--to", "direct")
    assert summary_of(export("out", "--to", "again", "--json"))["indexed"] == 10
    assert exported(tmp_path / "again") == exported(tmp_path / "direct")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--format csv --links", "--format 'csv' is unknown. Give jsonl, parquet, protobuf or xml"),
        ("--compression gz", "--compression 'gz' is unknown. Give gzip or zstd"),
        ("--format xml --field-style underscore", "--field-style has no meaning for --format xml"),
    ],
)
def test_a_wrong_format_is_refused_before_anything_is_written(warcdex, tmp_path, flags, message):
    result = warcdex("export", write_crawl(tmp_path), "--to", tmp_path / "out", *flags.split())
    assert message in only_error(result, 2)
    assert not (tmp_path / "out").exists()


def test_a_terminal_gets_a_bar_and_a_pipe_gets_lines(warcdex, tmp_path):
    call = ["export", str(write_crawl(tmp_path / "crawl", files=1)), "--to"]
    piped = warcdex(*call, tmp_path / "piped")
    assert "Reading pages: 100%, 5 pages" in piped.stderr
    assert "\x1b" not in piped.stderr

    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "indexer", *call, str(tmp_path / "shown")]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    shown = b""
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment):
        os.close(terminal)
        with suppress(OSError):  # Linux ends a terminal's output so.
            while output := os.read(screen, 4096):
                shown += output
    os.close(screen)
    assert all(part in shown.decode() for part in ["━", "pages/s", "left", "5   exported"])


@pytest.mark.parametrize("command", [[], ["index"], ["export"], ["search"]])
def test_help_imports_no_heavy_library(warcdex, command):
    result = warcdex(*command, "--help", env={"PYTHONPROFILEIMPORTTIME": 1})
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"dask", "elasticsearch", "numpy", "rich.console", "selectolax"}
    assert not imported & {"google.protobuf", "pyarrow"}


def test_a_folder_may_be_named_with_a_tilde(warcdex, tmp_path):
    crawl = write_crawl(tmp_path / "crawl", files=1)
    summary_of(warcdex("export", crawl, "--to", "~draft9", "--json", cwd=tmp_path))
    assert len(exported(tmp_path / "~draft9")) == 5
