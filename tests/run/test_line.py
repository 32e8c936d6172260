import json
import subprocess
import sys

import pytest

from indexer import RunOptions, export_archives, read_documents
from indexer.document.capture import PDF, Capture, Origin
from indexer.document.tally import Tally
from indexer.extract.pages import Extraction, extract
from tests.archives import documents_in, exported, gzipped, html, pdf, record, response, zipped
from tests.office import docx, paragraph

RENDERED = "The application shows this sentence only after its scripts have run."
SHELL = record(response(b"<title>App</title><div id=root>Loading</div><script src=a.js></script>"))


def rendered(text=RENDERED, scheme="urn:text:", **more):
    url = f"{scheme}http://example.org/"
    return record(text.encode(), kind="resource", url=url, Content_Type="text/plain", **more)


def field(document, name):
    return next((value for key, value in document.items() if key.startswith(name)), "")


@pytest.mark.parametrize(
    "files",
    [
        {"a.warc": SHELL + rendered()},
        {"a.warc": rendered("Early text of the page") + SHELL + rendered(scheme="urn:textFinal:")},
        {"a.warc": rendered(RENDERED * 2, WARC_Date="2023-01-01T00:00:00Z") + SHELL + rendered()},
        {"a.wacz": zipped({"archive/rec.warc": SHELL, "archive/text.warc": rendered()})},
        {"rec-1.warc.gz": gzipped([SHELL]), "text-20240506.warc.gz": gzipped([rendered()])},
    ],
    ids=["same file", "final text", "two visits", "package", "file beside it"],
)
def test_an_empty_shell_gets_its_rendered_text(tmp_path, files):
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    (document,) = read_documents(tmp_path)
    assert (field(document, "title"), field(document, "body_lang")) == ("App", RENDERED)
    assert document["lang"] == "en"


def test_a_page_with_text_of_its_own_keeps_it(tmp_path):
    stored = record(response(html(1, 100) + b"<script></script>")) + rendered(RENDERED * 20)
    (tmp_path / "a.warc").write_bytes(stored)
    (document,) = read_documents(tmp_path)
    assert "river" in field(document, "body_lang")


def packaged(stored, *lines, name="pages/pages.jsonl"):
    head = {"format": "json-pages-1.0", "id": "pages"}
    written = (line if isinstance(line, str) else json.dumps(line) for line in (head, *lines))
    return zipped({name: "\n".join(written), "archive/a.warc": stored})


LISTED = {"url": "http://example.org/#top", "ts": "2024-05-06T07:08:10.5Z", "text": RENDERED}


@pytest.mark.parametrize("name", ["pages/pages.jsonl", "pages/extraPages.jsonl"])
@pytest.mark.parametrize(
    ("stored", "title"),
    [(SHELL, "App"), (record(response(b"<frameset><frame src=a>")), "Shown?")],
    ids=["with a title", "without scripts"],
)
def test_an_empty_shell_gets_the_text_that_a_wacz_lists(tmp_path, name, stored, title):
    other_visit = LISTED | {"ts": "2023-01-01T00:00:00Z", "text": RENDERED * 2}
    package = packaged(stored, other_visit, LISTED | {"title": "Shown\ud83d"}, name=name)
    (document,), tally = documents_in(tmp_path / "a.wacz", package)
    assert (document.title, document.body, document.id) == (title, RENDERED, "<urn:test:page>")
    assert (tally.skipped, tally.damage) == ({"rendered_text": 2}, [])


@pytest.mark.parametrize(
    ("typed", "requested", "matches"),
    [
        ("http://example.org", "http://example.org/", True),
        ("http://Example.org/café au lait", "http://example.org/caf%C3%A9%20au%20lait", True),
        ("http://bücher.example/", "http://xn--bcher-kva.example/", True),
        ("http://example.org:port/#top", "http://example.org:port/", True),
        ("http://example.org/?page=1", "http://example.org/?page=2", False),
        ("http://example.org/A", "http://example.org/a", False),
    ],
)
def test_a_listed_text_is_found_however_its_address_was_typed(tmp_path, typed, requested, matches):
    shell = record(response(b"<title>App</title><script src=a.js></script>"), url=requested)
    (document,), _ = documents_in(tmp_path / "a.wacz", packaged(shell, LISTED | {"url": typed}))
    assert (document.body == RENDERED) == matches


def test_a_bad_line_in_a_list_of_pages_costs_that_line(tmp_path):
    package = packaged(SHELL, '{"url": "htt', "", "[1]", LISTED)
    (document,), tally = documents_in(tmp_path / "a.wacz", package)
    assert (document.body, tally.skipped["damaged"]) == (RENDERED, 2)
    assert [each.origin.file.rpartition("!")[2] for each in tally.damage] == [
        "pages/pages.jsonl"
    ] * 2


def test_a_rendered_text_that_is_cut_truncates_its_page(tmp_path):
    (document,), tally = documents_in(
        tmp_path / "a.warc", SHELL + rendered(WARC_Truncated="length")
    )
    assert (document.body, len(tally.damage), document.truncated) == (RENDERED, 1, True)


def test_a_pdf_is_a_page_whatever_its_label_and_a_broken_one_has_a_reason(tmp_path, scheduler):
    blocks = [response(pdf(RENDERED), "text/html"), response(b"%PDF-1.4 cut", PDF)]
    (tmp_path / "a.warc").write_bytes(b"".join(map(record, blocks)))
    summary = export_archives(tmp_path, tmp_path / "out", options=RunOptions(scheduler=scheduler))
    (document,) = read_documents(tmp_path / "a.warc")
    assert (field(document, "title"), field(document, "body_lang")) == ("A report", RENDERED)
    assert (document["content_type"], summary.skipped) == (PDF, {"pdf_unreadable": 1})


def test_installing_the_office_extra_does_the_shard_again(tmp_path, scheduler, monkeypatch):
    (archive := tmp_path / "a.warc").write_bytes(
        record(response(docx(paragraph(RENDERED)), "text/plain"))
    )
    options = RunOptions(scheduler=scheduler)
    with monkeypatch.context() as patch:
        patch.setattr("indexer.extract.office.content.find_spec", lambda name: None)
        summary = export_archives(archive, tmp_path / "out", options=options)
    assert summary.skipped == {"office_extra_missing": 1}
    assert export_archives(archive, tmp_path / "out", options=options).indexed == 1
    assert exported(tmp_path / "out") == list(read_documents(archive))


def test_without_the_extra_a_pdf_is_skipped_under_its_name():
    capture = Capture(id="1", url="http://a/", origin=Origin("a", 0), media_type=PDF, body=pdf("x"))
    tally = Tally()
    assert not list(extract([capture], Extraction("x", None, reads_pdf=False), tally))
    assert tally.skipped == {"pdf_extra_missing": 1}


def test_every_page_of_the_real_archives_comes_out_with_no_flags(tmp_path, scheduler, shared_data):
    options = RunOptions(scheduler=scheduler)
    summary = export_archives(shared_data / "archives", tmp_path, options=options)
    assert (summary.errors, summary.failed, summary.files_passed_over) == ([], 0, 0)
    command = [sys.executable, shared_data.parent / "tools/score.py", "archives", tmp_path]
    assert json.loads(subprocess.check_output(command))["wrong_pages"] == 0
