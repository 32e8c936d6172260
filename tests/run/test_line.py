import json
import subprocess
import sys

import pytest

from indexer import RunOptions, export_archives, read_documents
from indexer.document.capture import PDF, Capture, Origin
from indexer.document.tally import Tally
from indexer.extract.pages import Extraction, extract
from tests.archives import gzipped, html, record, response, zipped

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


def pdf(text):
    """PDFium rebuilds the table of offsets that is left out here."""
    return f"""%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents 4 0 R
/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>>> endobj
4 0 obj <</Length {len(text) + 30}>> stream
BT /F 12 Tf 50 700 Td ({text}) Tj ET
endstream endobj
5 0 obj <</Title (A report)>> endobj
trailer <</Root 1 0 R /Info 5 0 R>>
%%EOF""".encode()


def test_a_pdf_is_a_page_whatever_its_label_and_a_broken_one_has_a_reason(tmp_path, scheduler):
    blocks = [response(pdf(RENDERED), "text/html"), response(b"%PDF-1.4 cut", PDF)]
    (tmp_path / "a.warc").write_bytes(b"".join(map(record, blocks)))
    summary = export_archives(tmp_path, tmp_path / "out", options=RunOptions(scheduler=scheduler))
    (document,) = read_documents(tmp_path / "a.warc")
    assert (field(document, "title"), field(document, "body_lang")) == ("A report", RENDERED)
    assert (document["content_type"], summary.skipped) == (PDF, {"pdf_unreadable": 1})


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
