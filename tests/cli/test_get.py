"""`get` and `captures`."""

import gzip
import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace

import pytest

from indexer.cli.options.typed_secrets import masked
from indexer.document.capture import Origin
from indexer.document.document import webis_uuid
from tests.archives import documents_in, only_error, pdf, record, response
from tests.node import unused_index
from tests.pages import load
from tests.search.holdings.warcs import checked_records

URL = "http://example.org/news"
OLD = "<html><title>News</title><p>Größe \x1b[2J of the old mill.</p></html>".encode()
NEW = b"<html><title>News</title><p>The mill is gone.</p></html>"
REPORT = pdf("Yearly figures") + b"\n%\0\xff"
REVISIT = record(
    response(b""),
    kind="revisit",
    url=URL,
    name="again",
    WARC_Date="2024-03-01T00:00:00Z",
    WARC_Payload_Digest="sha1:OLD",
)
RECORDS = [
    record(
        response(OLD), url=URL, WARC_Date="2023-03-01T00:00:00Z", WARC_Payload_Digest="sha1:OLD"
    ),
    record(response(NEW), url=URL, name="new", WARC_Date="2025-03-01T00:00:00Z"),
    record(response(REPORT, "application/pdf"), name="report", WARC_TREC_ID="doc-1"),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("get")


@pytest.fixture(scope="module")
def flags(es_url, folder):
    """Of an index whose archives have moved from `old` to `new`."""
    (folder / "old").mkdir()
    documents = documents_in(folder / "old/a.warc", b"".join(RECORDS))[0]
    (folder / "old/b.warc").write_bytes(REVISIT)
    original = next(one for one in documents if one.payload_digest)
    revisit = replace(
        original,
        uuid=webis_uuid("test", "again"),
        record_id="<urn:test:again>",
        origin=Origin(str(folder / "old/b.warc"), 0),
        warc_date="2024-03-01T00:00:00Z",
        revisit_of=original.uuid,
        collection="march\x1b[2J",
    )
    (folder / "old").rename(folder / "new")
    with unused_index(es_url) as name:
        load(es_url, name, [*documents, revisit])
        yield "--es", es_url, "--index", name


def command(*arguments):
    return [sys.executable, "-m", "indexer", "get", *map(str, arguments)]


def on_terminal(*arguments):
    ours, theirs = pty.openpty()
    status = subprocess.call(command(*arguments), stdout=theirs, stderr=theirs, timeout=120)
    os.close(theirs)
    shown = b""
    with os.fdopen(ours, "rb", buffering=0) as terminal, suppress(OSError):
        while piece := terminal.read(4096):
            shown += piece
    return status, shown.decode()


def test_captures_are_listed(warcdex, flags):
    found = json.loads(warcdex("captures", "example.org/news", *flags, "--json").stdout)["captures"]
    assert [(one["warc_date"][:4], one["text_changed"]) for one in found] == [
        *(("2023", None), ("2024", False), ("2025", True))
    ]
    _, *rows, total = warcdex("captures", URL, *flags).stdout.splitlines()
    assert [row.split()[1:] for row in rows] == [
        [found[0]["uuid"], "first", "text/html"],
        [found[1]["uuid"], "same", "text/html", "revisit", "march\ufffd[2J"],
        [found[2]["uuid"], "changed", "text/html"],
    ]
    assert total == f"3 captures of {URL}"


def test_an_address_without_captures(warcdex, flags):
    assert json.loads(warcdex("captures", "a.example", *flags, "--json").stdout) == {"captures": []}
    assert "no capture of a.example" in warcdex("captures", "a.example", *flags).stdout
    assert "no document with the id or address" in only_error(
        warcdex("get", "a.example", *flags), 1
    )


def test_text_and_json_need_no_archive(warcdex, flags):
    text = warcdex("get", "example.org/news", *flags).stdout
    assert text == f"News\n{URL}\nCaptured 2025-03-01T00:00:00Z\n\nThe mill is gone.\n"
    result = warcdex("get", URL, *flags, "--at", "2020", "--format", "json")
    assert json.loads(result.stdout)["warc_record_id"] == "<urn:test:page>"
    assert result.stderr == "This capture is of 2023-03-01T00:00:00Z, not of 2020.\n"
    assert "Give --archives" in only_error(warcdex("get", URL, *flags, "--format", "raw"), 1)


def test_a_pipe_gets_the_exact_payload_and_a_terminal_only_text(flags, folder):
    raw = (*flags, "--format", "raw", "--archives", folder / "new")
    assert subprocess.check_output(command("doc-1", *raw)) == REPORT
    status, shown = on_terminal("doc-1", *raw)
    assert (status, "Give --output" in shown, "PDF" in shown) == (2, True, False)
    status, shown = on_terminal(URL, "--at", "2024", *raw)
    assert (status, shown.strip()) == (0, OLD.decode().replace("\x1b", "\ufffd"))


def test_a_revisit_is_written_with_its_original(warcdex, flags, folder):
    warc = (URL, *flags, "--at", "2024", "--format", "warc", "--archives", folder / "new")
    assert warcdex("get", *warc, "--output", folder / "out.warc.gz").returncode == 0
    written = gzip.decompress((folder / "out.warc.gz").read_bytes())
    (revisit, head), (original, block) = checked_records(written)
    assert (revisit["WARC-Record-ID"], head) == ("<urn:test:again>", response(b""))
    assert (original["WARC-Record-ID"], block) == ("<urn:test:page>", response(OLD))
    assert revisit["WARC-Payload-Digest"] == original["WARC-Payload-Digest"]
    assert "overwrite" in only_error(warcdex("get", *warc, "--output", folder / "new/b.warc"), 2)


def test_the_new_place_of_archives_shows_no_secret_in_the_process_list():
    typed = ["--archives=/old=https://me:hunter2@new.example", "s3://old=https://new.example?key=a"]
    assert masked(typed) == [
        "--archives=/old=https://***@new.example",
        "s3://old=https://new.example?***",
    ]
