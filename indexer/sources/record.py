"""A record of any archive format, in WARC's terms."""

import codecs
import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self
from urllib.parse import quote_from_bytes

from indexer.document.capture import Capture, Origin


def _percent_escape(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return quote_from_bytes(error.object[error.start : error.end]), error.end


# Old crawlers wrote URLs in the page's own charset. Escaped, they still lead to the page.
URL_BYTES = "warcdex-percent-escape"
codecs.register_error(URL_BYTES, _percent_escape)


@dataclass(slots=True)
class Record:
    origin: Origin
    fields: dict[str, str]
    """The WARC header, with names in lower case."""
    block: bytes
    oversized: bool = False
    """Whether `block` is only the start of a record that is too large to hold."""
    missing: int = 0
    """The bytes by which `block` falls short, at the least. The reader has reported them."""
    flaw: str = ""
    """Another sign that a part is missing, which is damage only if the record is a page."""
    uuid: str = ""
    """Where the archive stores one."""
    capture: Capture | None = None
    """From a format that holds pages, and no messages."""
    header: bytes = b""
    """As a WARC or an ARC has it."""
    is_recoded: bool = False
    """Whether the archive holds the body as text, so that the block has it in UTF-8."""

    @classmethod
    def of(cls, capture: Capture, type: str) -> Self:
        fields = {"warc-type": type, "warc-record-id": capture.id, "warc-target-uri": capture.url}
        return cls(capture.origin, fields, b"", capture=capture)

    @property
    def type(self) -> str:
        return self.fields.get("warc-type", "").lower()

    @property
    def page_id(self) -> str:
        if stated := self.trec_id or self.fields.get("warc-record-id"):
            return stated
        # ARC has no ids. This one depends on the record alone, so it outlasts moves and repacking.
        digest = hashlib.sha256(f"{self.url}\n{self.fields.get('warc-date', '')}\n".encode())
        digest.update(self.block)
        return f"arc-{digest.hexdigest()[:32]}"

    @property
    def trec_id(self) -> str:
        return self.fields.get("warc-trec-id") or self.fields.get("clueweb22-id", "")

    @property
    def url(self) -> str:
        url = self.fields.get("warc-target-uri", "")
        # wget wraps the URI in angle brackets.
        return url[1:-1] if url.startswith("<") and url.endswith(">") else url


class Header(NamedTuple):
    fields: dict[str, str]
    raw: bytes
    length: int | None
    """Of the block, as declared."""

    @property
    def size(self) -> int:
        return len(self.raw)


class RecordStart(Protocol):
    """The part of a compiled pattern that finds where records begin."""

    def match(self, data: bytes | bytearray, start: int = ..., /) -> re.Match[bytes] | None: ...
    def search(
        self, data: bytes | bytearray, start: int = ..., end: int = ..., /
    ) -> re.Match[bytes] | None: ...


class Syntax(NamedTuple):
    """What tells one record-based format from another."""

    name: str
    record_start: RecordStart
    header_end: re.Pattern[bytes]
    parse_header: Callable[[bytes], Header | None]
    trailer: bytes
    """What the format puts after each block."""
