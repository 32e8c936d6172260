"""The text that Browsertrix saw in its browser, for pages whose HTML is an empty shell."""

import sqlite3
from collections.abc import Callable, Iterable

from indexer.document.capture import Capture
from indexer.sources.record import Record

# The first is taken once the page has loaded, the second after scrolling and clicking.
RENDERED_TEXT_SCHEMES = ("urn:text:", "urn:textFinal:")
# Texts within five minutes of a capture count as equally near.
_NEAREST = """SELECT text FROM texts WHERE url = ?
ORDER BY CAST(abs(day - julianday(?)) * 24 * 12 AS INTEGER), length(text) DESC LIMIT 1"""


class RenderedTexts:
    """Kept in a private temporary file, since a crawl has one or two for each page."""

    def __init__(self, elsewhere: Callable[[], Iterable[Record]]) -> None:
        """`elsewhere` gives the records of the files beside the shard, and is seldom needed."""
        self._elsewhere: Callable[[], Iterable[Record]] | None = elsewhere
        self._texts = sqlite3.connect("")
        self._texts.execute("CREATE TABLE texts (url TEXT, day REAL, text BLOB)")
        self._texts.execute("CREATE INDEX by_url ON texts (url)")

    def add(self, record: Record) -> None:
        if record.url.startswith(RENDERED_TEXT_SCHEMES) and not record.oversized:
            url = record.url.split(":", 2)[2].partition("#")[0]
            row = url, record.fields.get("warc-date"), record.block
            self._texts.execute("INSERT INTO texts VALUES (?, julianday(?), ?)", row)

    def find(self, capture: Capture) -> str:
        """The longest text from the nearest visit. Ask once the whole shard has been read."""
        if self._elsewhere:
            for record in self._elsewhere():
                self.add(record)
            self._elsewhere = None
        row = self._texts.execute(_NEAREST, (capture.url, capture.warc_date)).fetchone()
        return str(row[0].decode(errors="replace")) if row else ""

    def close(self) -> None:
        self._texts.close()
