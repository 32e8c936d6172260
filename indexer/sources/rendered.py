"""The text that a crawler saw in its browser, for pages whose HTML is an empty shell."""

import json
import re
import sqlite3
from collections.abc import Callable, Iterator
from typing import BinaryIO

from indexer.document.capture import Capture, Origin, Rendered
from indexer.document.tally import Skip, Tally
from indexer.sources.limits import MAX_RECORD_BYTES
from indexer.sources.record import Record

# The first is taken once the page has loaded, the second after scrolling and clicking.
RENDERED_TEXT_SCHEMES = ("urn:text:", "urn:textFinal:")
PAGE_LIST = re.compile(r"(?:.*/)?pages/[^./][^/]*\.jsonl", re.DOTALL)
"""Its name in a WACZ."""

# Texts within five minutes of a capture count as equally near.
_NEAREST = """SELECT title, text, truncated FROM texts WHERE url = ?
ORDER BY CAST(abs(day - julianday(?)) * 24 * 12 AS INTEGER) NULLS LAST, length(text) DESC,
title DESC, truncated, text LIMIT 1"""


class RenderedTexts:
    """Kept in a private temporary file, since a crawl has one or two for each page."""

    def __init__(self, elsewhere: Iterator[Record]) -> None:
        """`elsewhere` gives the records outside the shard that may matter, and is seldom needed."""
        self._elsewhere = elsewhere
        self._texts = sqlite3.connect("")
        self._texts.execute(
            "CREATE TABLE texts (url TEXT, day REAL, title TEXT, text BLOB, truncated INTEGER)"
        )
        self._texts.execute("CREATE INDEX by_url ON texts (url)")

    def add(self, record: Record) -> None:
        if record.url.startswith(RENDERED_TEXT_SCHEMES) and not record.oversized:
            url, fields = page_of_text(record), record.fields
            truncated = bool(record.missing or record.flaw or "warc-truncated" in fields)
            row = url, fields.get("warc-date"), fields.get("title", ""), record.block, truncated
            self._texts.execute("INSERT INTO texts VALUES (?, julianday(?), ?, ?, ?)", row)

    def find(self, capture: Capture) -> Rendered:
        """The longest text from the nearest visit. Ask once the whole shard has been read."""
        for record in self._elsewhere:
            self.add(record)
        visit = as_requested(capture.url), capture.warc_date
        title, text, truncated = self._texts.execute(_NEAREST, visit).fetchone() or ("", b"", False)
        return Rendered(title, text.decode(errors="replace"), bool(truncated))

    def close(self) -> None:
        self._texts.close()


def page_of_text(text: Record) -> str:
    return as_requested(text.url.split(":", 2)[2])


def as_requested(url: str) -> str:
    """A crawler lists a seed as it was typed, and archives it as the browser asked for it."""
    from w3lib.url import canonicalize_url  # It would slow every start, and few pages need it.

    try:
        return canonicalize_url(url)
    except ValueError:
        return url.partition("#")[0]


class PageList:
    """The texts in a WACZ's list of pages, as the records in which Browsertrix keeps them."""

    description = "a list of pages"

    def records(self, file: BinaryIO, name: str, tally: Tally) -> Iterator[Record]:
        return _listed_texts(file, Origin(name, 0), tally)

    def reader(self, file: BinaryIO, name: str) -> Callable[[Origin], Iterator[Record]]:
        return lambda origin: _listed_texts(file, Origin(name, origin.offset), Tally())


def _listed_texts(page_list: BinaryIO, origin: Origin, tally: Tally) -> Iterator[Record]:
    page_list.seek(origin.offset)
    while line := page_list.readline(MAX_RECORD_BYTES):
        if len(line) == MAX_RECORD_BYTES:
            while (rest := page_list.readline(MAX_RECORD_BYTES)) and not rest.endswith(b"\n"):
                pass
            tally.lose(origin, f"the line is over {MAX_RECORD_BYTES} bytes", Skip.TOO_LARGE)
        elif line.strip():
            try:
                record = _listed_text(line, origin)
            except (ValueError, AttributeError, RecursionError):
                tally.lose(origin, "the line is no page in JSON")
            else:
                tally.records += bool(record)
                yield from filter(None, [record])
        origin = Origin(origin.file, page_list.tell())


def _listed_text(line: bytes, origin: Origin) -> Record | None:
    page = json.loads(line.decode("utf-8-sig", "replace"), strict=False)
    # A text that was cut in the browser may end in half a surrogate pair.
    url, date, title, text = (
        str(page.get(name) or "").encode(errors="replace")
        for name in ("url", "ts", "title", "text")
    )
    fields = {
        "warc-type": "resource",
        "warc-target-uri": RENDERED_TEXT_SCHEMES[0] + url.decode(),
        "warc-date": date.decode(),
        "content-type": "text/plain",
        "title": title.decode(),
    }
    return Record(origin, fields, text) if url and text else None
