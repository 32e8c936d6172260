"""The text that Browsertrix saw in its browser, for pages whose HTML is an empty shell."""

import sqlite3
from collections.abc import Callable, Iterable

from indexer.sources.record import Record

# The first is taken once the page has loaded, the second after scrolling and clicking.
RENDERED_TEXT_SCHEMES = ("urn:text:", "urn:textFinal:")


class RenderedTexts:
    """Kept in a private temporary file, since a crawl has one or two for each page."""

    def __init__(self, elsewhere: Callable[[], Iterable[Record]]) -> None:
        """`elsewhere` gives the records of the files beside the shard, and is seldom needed."""
        self._elsewhere: Callable[[], Iterable[Record]] | None = elsewhere
        self._texts = sqlite3.connect("")
        self._texts.execute("CREATE TABLE texts (url TEXT PRIMARY KEY, text BLOB)")

    def add(self, record: Record) -> None:
        if record.url.startswith(RENDERED_TEXT_SCHEMES) and not record.oversized:
            self._texts.execute(
                "INSERT INTO texts VALUES (?, ?) ON CONFLICT (url) DO UPDATE "
                "SET text = excluded.text WHERE length(excluded.text) > length(text)",
                (record.url.split(":", 2)[2].partition("#")[0], record.block),
            )

    def find(self, url: str) -> str:
        """The longest text of a page. Ask once the whole shard has been read."""
        if self._elsewhere:
            for record in self._elsewhere():
                self.add(record)
            self._elsewhere = None
        row = self._texts.execute("SELECT text FROM texts WHERE url = ?", (url,)).fetchone()
        return str(row[0].decode(errors="replace")) if row else ""

    def close(self) -> None:
        self._texts.close()
