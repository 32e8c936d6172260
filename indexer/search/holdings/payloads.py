"""A page as it was: the payload of a document's record, or of a revisit's original."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass, replace

from indexer.common.errors import InputError
from indexer.document.capture import Capture, Origin
from indexer.document.document import Document
from indexer.extract.dates import iso_date
from indexer.search.holdings.holdings import Holdings
from indexer.search.holdings.places import Places
from indexer.search.holdings.records import OutsideRootsError, RecordGoneError, read_record
from indexer.sources.captures import response_of, to_capture
from indexer.sources.media import declared_type
from indexer.sources.record import Record
from indexer.sources.revisits import Reference, is_original, normal_digest

__all__ = ["OutsideRootsError", "Payload", "Places", "RecordGoneError", "read_payload"]


@dataclass(frozen=True)
class Payload:
    body: bytes
    """Free of transfer and content encodings."""
    media_type: str
    """What the body really is."""
    content_type: str
    """The header as it was sent, for its charset. It says UTF-8 where the source holds text."""
    status: int
    headers: Mapping[str, str]
    """Those that shape a document, with names in lower case."""
    record: Record
    document: Document
    """That of the record: for a revisit, its original."""


def read_payload(holdings: Holdings, document: Document, places: Places) -> Payload:
    """Raises `OutsideRootsError`, `RecordGoneError`, or another `WarcdexError` of a server."""
    if not document.revisit_of:
        return _payload(document, places)
    errors = []
    for original in holdings.originals(document):
        try:
            return _payload(original, places)
        except InputError as error:
            errors.append(error)
    if origin := Origin.from_text(document.revisit_source):
        try:
            return _payload_at(origin, document, places)
        except InputError as error:
            errors.append(error)
    raise next(iter(errors), None) or RecordGoneError(
        f"The capture {document.uuid} is a revisit, whose payload is in the record of its "
        f"original. '{holdings.name}' holds neither that nor another document with this payload, "
        "so only the text can be had."
    )


def _payload_at(origin: Origin, revisit: Document, places: Places) -> Payload:
    """Of an original that has no document, as under `since` or `id_from=url`."""
    payload = _payload(Document(id="", origin=origin, uuid=revisit.revisit_of), places)
    record, digest = payload.record, normal_digest(revisit.payload_digest)
    if not is_original(record, Reference("", revisit.url, "", digest, not digest, "")):
        raise RecordGoneError(
            f"The original of {revisit.uuid} is no longer at its offset: the archive has changed "
            "since it was indexed. Index it again."
        )
    date = iso_date(record.fields.get("warc-date", ""))
    return replace(payload, document=replace(payload.document, url=record.url, warc_date=date))


def _payload(document: Document, places: Places) -> Payload:
    record = read_record(document, places)
    capture = to_capture(record)
    if not isinstance(capture, Capture):
        raise RecordGoneError(
            f"The record of {document.uuid} no longer holds a page: the archive has changed "
            "since it was indexed, or is damaged. Index it again."
        )
    body, content_type = capture.body, capture.content_type
    if capture.document:
        body = (capture.document.full_body or capture.document.body).encode(errors="replace")
    if record.is_recoded:
        body = body.removeprefix(codecs.BOM_UTF8)
    if record.is_recoded or record.capture:
        content_type = f"{declared_type(content_type) or capture.media_type}; charset=utf-8"
    status = 200 if record.capture else response_of(record).status
    return Payload(
        body, capture.media_type, content_type, status, capture.headers, record, document
    )
