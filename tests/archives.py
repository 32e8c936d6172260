"""Small archives and their exports, for tests."""

import gzip
import io
import json
import random
import zipfile

from indexer.common.bursts import in_bursts
from indexer.document.tally import Tally
from indexer.extract.pages import Extraction
from indexer.extract.selection import Selection
from indexer.run.reading.documents import Reading, documents_of
from indexer.sources.inputs import find_shards, open_archive
from indexer.sources.reading import open_rendered_texts, to_captures
from indexer.sources.remote import Access
from indexer.sources.splitting import split

HTML = "text/html; charset=utf-8"
PROSE = "the river runs past an old mill and a"


def record(block, *, kind="response", url="http://example.org/", name="page", length=None, **more):
    fields = {
        "WARC-Type": kind,
        "WARC-Record-ID": f"<urn:test:{name}>",
        "WARC-Target-URI": url,
        "WARC-Date": "2024-05-06T07:08:09Z",
        "Content-Type": "application/http; msgtype=response",
        "Content-Length": len(block) if length is None else length,
    } | {field.replace("_", "-"): value for field, value in more.items()}
    header = "".join(f"{field}: {value}\r\n" for field, value in fields.items())
    return f"WARC/1.0\r\n{header}\r\n".encode() + block + b"\r\n\r\n"


def response(body, content_type=HTML, status="200 OK", **more):
    headers = ({"Content-Type": content_type} if content_type else {}) | more
    head = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items())
    return f"HTTP/1.1 {status}\r\n{head}\r\n".encode() + body


def html(number, words=40):
    chosen = random.Random(number).choices(PROSE.split(), k=words)
    return f"<html><title>Page {number}</title><p>{' '.join(chosen)} {number}.</p></html>".encode()


def page(number, words=40, **more):
    details = {"url": f"http://example.org/{number}", "WARC_TREC_ID": f"doc-{number}"} | more
    return record(response(html(number, words)), name=number, **details)


def gzipped(records):
    return b"".join(gzip.compress(each, mtime=0) for each in records)


def write_crawl(folder, files=3, pages=5):
    """Returns the folder, whose pages are numbered from 0."""
    folder.mkdir(parents=True, exist_ok=True)
    for file in range(files):
        numbers = range(file * pages, (file + 1) * pages)
        (folder / f"part-{file:02}.warc.gz").write_bytes(gzipped(map(page, numbers)))
    return folder


def read(path, content=None):
    """The captures of a file and their account, which must add up."""
    if content is not None:
        path.write_bytes(content)
    tally = Tally()
    (shard,) = find_shards([str(path)]).shards
    with open_archive(shard, Access()) as archive, open_rendered_texts(shard, Access()) as texts:
        captures = list(to_captures(archive.records(tally, None), texts, tally))
    assert tally.records == len(captures) + tally.skipped.total() + len(tally.failures)
    return captures, tally


def documents_in(path, content=None, pace=in_bursts):
    """The documents of all shards of a file and their account, which must add up."""
    if content is not None:
        path.write_bytes(content)
    tally, documents = Tally(), []
    reading = Reading(Access(), Selection(), Extraction("warcdex", None))
    (whole,) = find_shards([str(path)]).shards
    for shard in split(whole):
        with open_archive(shard, Access()) as archive:
            records = archive.records(tally, None)
            documents += documents_of(records, shard, reading, tally, pace=pace)
    assert tally.records == len(documents) + tally.skipped.total() + len(tally.failures)
    return documents, tally


def pdf(text, pages=1):
    """PDFium rebuilds the table of offsets that is left out here."""
    return f"""%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [{"3 0 R " * pages}] /Count {pages}>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents 4 0 R
/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>>> endobj
4 0 obj <</Length {len(text) + 30}>> stream
BT /F 12 Tf 50 700 Td ({text}) Tj ET
endstream endobj
5 0 obj <</Title (A report)>> endobj
trailer <</Root 1 0 R /Info 5 0 R>>
%%EOF""".encode()


def chunked(body, size=100):
    pieces = [body[start : start + size] for start in range(0, len(body), size)]
    return b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in [*pieces, b""])


def exported(folder):
    files = sorted(folder.glob("*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]


def summary_of(result, status=0):
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr
    summary = json.loads(result.stdout)
    skipped = sum(summary["skipped"].values())
    assert summary["records"] == summary["indexed"] + skipped + summary["failed"]
    return summary


def only_error(result, status):
    """The one message that an expected error gives."""
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr
    (message,) = [line for line in result.stderr.splitlines() if line.startswith("Error")]
    return message


def arc_record(number, words=40, url=None, details="text/html"):
    block = response(html(number, words))
    url = url or f"http://example.org/{number}"
    return f"{url} 192.0.2.1 20080430204825 {details} {len(block)}\n".encode() + block + b"\n"


def zipped(members, compression=zipfile.ZIP_STORED):
    stored = io.BytesIO()
    with zipfile.ZipFile(stored, "w", compression) as package:
        for name, content in members.items():
            package.writestr(name, content)
    return stored.getvalue()
