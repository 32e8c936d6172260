"""A page as an archive holds it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from indexer.document.document import Document
    from indexer.document.wiki import WikiPage

HTML = "text/html"
XHTML = "application/xhtml+xml"
TEXT = "text/plain"
PDF = "application/pdf"
WIKITEXT = "text/x-wiki"
RTF = "application/rtf"
OFFICE = {
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
    "application/vnd.openxmlformats-officedocument.presentationml.presentation": "pptx",
    "application/vnd.oasis.opendocument.text": "odt",
    "application/vnd.oasis.opendocument.spreadsheet": "ods",
    "application/vnd.oasis.opendocument.presentation": "odp",
    RTF: "rtf",
}
"""With their usual file endings."""


class Origin(NamedTuple):
    """Where a record lies."""

    file: str
    offset: int
    """The stored byte at which decoding can start."""
    skip: int = 0
    """The decoded bytes from there to the record."""

    def as_text(self) -> str:
        return f"{self.offset}+{self.skip}@{self.file}"

    @classmethod
    def from_text(cls, text: str) -> "Origin | None":
        found = re.fullmatch(r"([0-9]{1,19})\+([0-9]{1,19})@(.+)", text, re.DOTALL)
        return found and cls(found[3], int(found[1]), int(found[2]))


class TableRows(NamedTuple):
    """What a table says of a document, beside its text."""

    title: str
    headings: list[str]
    extra: dict[str, Any]


class Rendered(NamedTuple):
    """What a crawler's browser showed of a page."""

    title: str = ""
    text: str = ""
    truncated: bool = False


@dataclass(slots=True, kw_only=True)
class Capture:
    id: str
    """What the UUID is made from, and what side files call the page."""
    url: str
    origin: Origin
    media_type: str
    """What the body really is: one of the types above."""
    body: bytes
    """Free of transfer and content encodings."""
    uuid: str = ""
    """Where the archive stores one; otherwise it is made from `id`."""
    content_type: str = ""
    """The Content-Type header as it was sent, for its charset."""
    record_id: str = ""
    trec_id: str = ""
    payload_digest: str = ""
    warc_date: str = ""
    """As the record has it, which need not be a valid date."""
    http_date: str = ""
    """As the server sent it."""
    headers: Mapping[str, str] = field(default_factory=dict)
    """The HTTP headers that shape a document, with names in lower case."""
    truncated: bool = False
    """Whether a part of the body is known to be missing."""
    flaw: str = ""
    """Why, unless the archive's reader has reported that."""
    converts: str = ""
    """Of a conversion: the record id of its original, or else their address."""
    stated: dict[str, Any] = field(default_factory=dict)
    """Attributes of `Document` that the source knows, and that extraction passes on as they are."""
    wiki: "WikiPage | None" = None
    rows: TableRows | None = None
    document: "Document | None" = None
    """From an export, so that nothing is left to extract."""

    @property
    def is_crawled(self) -> bool:
        """Whether the body is what a server sent."""
        return not (self.converts or self.wiki or self.rows or self.document)
