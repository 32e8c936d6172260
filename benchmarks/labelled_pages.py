"""The pages whose main content their publishers marked, and the scorer that comes with them."""

import json
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from measuring import SAMPLE
from w3lib.encoding import html_to_unicode
from warcio import ArchiveIterator

TRUTH = SAMPLE.parents[1] / "truth"
SCORER = SAMPLE.parents[2] / "tools" / "score.py"


class Page(NamedTuple):
    id: str
    url: str
    html: bytes
    """As UTF-8."""
    truth: dict[str, Any]
    """Either `article`, or the snippets that the content is `with` and `without`."""


def labelled_pages() -> list[Page]:
    if not SAMPLE.is_file():
        sys.exit(f"The labelled pages are not at {SAMPLE}.")
    truth, pages = json.loads((TRUTH / "extraction.json").read_bytes()), []
    with SAMPLE.open("rb") as stream:
        for record in ArchiveIterator(stream):
            if (name := record.rec_headers["WARC-TREC-ID"]) in truth:
                url = record.rec_headers["WARC-Target-URI"]
                body = record.content_stream().read()
                _, text = html_to_unicode(record.http_headers["Content-Type"], body, url=url)
                pages.append(Page(name, url, text.encode(), truth[name]))
    return pages


def score(pages: Sequence[Page], bodies: Sequence[str]) -> dict[str, float]:
    lines = (
        json.dumps({"warc_trec_id": page.id, "body_lang.unknown": body})
        for page, body in zip(pages, bodies, strict=True)
    )
    with TemporaryDirectory() as export:
        Path(export, "pages.jsonl").write_text("\n".join(lines))
        return runpy.run_path(str(SCORER))["extraction"](export, TRUTH)
