"""A revisit and its original, as `get` writes them, are enough for a replay tool."""

from dataclasses import replace

import pytest
import urllib3

from indexer.document.capture import Origin
from indexer.search.holdings.payloads import Places, read_payload
from indexer.search.holdings.records import read_record
from indexer.search.holdings.warc import as_warc
from tests.archives import documents_in, html, page, record, response
from tests.pywb import running_pywb

REVISITS = {
    "http://example.org/0": {"WARC_Payload_Digest": "sha1:OFTHEDECODEDBODY"},
    "http://example.org/elsewhere": {},
    "http://example.org/misled": {
        "WARC_Refers_To_Target_URI": "http://example.org/not-in-the-index",
        "WARC_Refers_To_Date": "2020-01-01T00:00:00Z",
    },
}


@pytest.mark.pywb
def test_pywb_replays_a_written_revisit(tmp_path):
    written = []
    for number, (url, fields) in enumerate(REVISITS.items()):
        (original,), _ = documents_in(tmp_path / "original.warc", page(number))
        more = fields | {"WARC_Date": "2025-01-01T00:00:00Z"}
        stored = record(
            response(b"", X_Visit="second"), kind="revisit", url=url, name="again", **more
        )
        (path := tmp_path / "revisit.warc").write_bytes(stored)
        names = {"url": url, "record_id": "<urn:test:again>", "trec_id": ""}
        revisit = replace(original, origin=Origin(str(path), 0), **names)
        pair = read_record(revisit, Places()), revisit
        written.append(tmp_path / f"{number}.warc.gz")
        written[-1].write_bytes(as_warc(read_payload(None, original, Places()), pair, gzip=True))
    with running_pywb(tmp_path, written) as collection:
        for number, url in enumerate(REVISITS):
            answer = urllib3.request("GET", f"{collection}/20250101000000id_/{url}")
            assert (answer.status, answer.data) == (200, html(number))
            assert "second" in answer.headers.values()
