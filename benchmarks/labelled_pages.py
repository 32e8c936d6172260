"""The pages whose main content is marked, and the scorer that comes with them."""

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
from xopen import xopen

DATA = SAMPLE.parents[1]
TRUTH = DATA / "truth"
SCORER = DATA.parent / "tools" / "score.py"


class Page(NamedTuple):
    id: str
    url: str
    html: bytes
    """As UTF-8."""
    truth: dict[str, Any]
    """The content's `text` or `article`, or the snippets that it is `with` and `without`."""


def labelled_pages(name: str) -> list[Page]:
    """`name` is page_types, extraction or news."""
    if not (DATA / name).is_dir():
        sys.exit(f"The labelled pages are not at {DATA / name}.")
    with xopen(next(TRUTH.glob(f"{name}.json*")), "rb") as stream:
        truth, pages = json.load(stream), []
    with xopen(next((DATA / name).glob("pages.warc*")), "rb") as stream:
        for record in ArchiveIterator(stream):
            if (page := record.rec_headers["WARC-TREC-ID"]) in truth:
                url = record.rec_headers["WARC-Target-URI"]
                body = record.content_stream().read()
                _, text = html_to_unicode(record.http_headers["Content-Type"], body, url=url)
                pages.append(Page(page, url, text.encode(), truth[page]))
    return pages


def score(name: str, pages: Sequence[Page], bodies: Sequence[str]) -> dict[str, float]:
    lines = (
        json.dumps({"warc_trec_id": page.id, "body_lang.unknown": body})
        for page, body in zip(pages, bodies, strict=True)
    )
    with TemporaryDirectory() as export:
        Path(export, "pages.jsonl").write_text("\n".join(lines))
        return runpy.run_path(str(SCORER))[name](export, TRUTH)
