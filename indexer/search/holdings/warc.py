"""A document's record as a WARC file that stands by itself. Importing this imports warcio."""

import base64
import hashlib
import io
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from warcio.recordloader import ArcWarcRecord, ArcWarcRecordLoader
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from indexer.common.web_addresses import address_key
from indexer.document.document import Document
from indexer.extract.dates import iso_date
from indexer.search.holdings.payloads import Payload
from indexer.sources.record import URL_BYTES, Record
from indexer.sources.warc.http import parse_response

_LOADER = ArcWarcRecordLoader(verify_http=False)
_HTTP = "application/http; msgtype=response"
_PAYLOAD_DIGEST, _TARGET = "WARC-Payload-Digest", "WARC-Target-URI"
_FOLD = re.compile(r"\r?\n[ \t]+")
_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_ARC_ADDRESS = re.compile(rb" ([0-9.]{7,15}|[0-9a-f]*:[0-9a-f:]+) [0-9]{10,17} ")
_ACRONYMS = re.compile(r"\b(?:Warc|Id|Uri|Ip|Trec)\b")
_OF_STORED_BYTES = re.compile(
    rb"^(?:content-(?:type|length|encoding)|transfer-encoding):.*\n", re.IGNORECASE | re.MULTILINE
)


class _Entry(NamedTuple):
    headers: StatusAndHeaders
    block: bytes

    def get(self, name: str) -> str:
        return self.headers.get_header(name) or ""

    def add(self, name: str, value: str) -> None:
        """Unless it has one."""
        if value and not self.get(name):
            self.headers.replace_header(name, _one_line(value))

    def restate(self, name: str, value: str) -> None:
        """What the archive said stays, under another name."""
        if (stated := self.get(name)) not in ("", value):
            self.headers.add_header(name.replace("WARC-", "WARC-Stated-"), stated)
        self.headers.replace_header(name, value)


def as_warc(payload: Payload, revisit: tuple[Record, Document] | None, gzip: bool) -> bytes:
    """The record of the payload, after that of its revisit if there is one."""
    entries = [_entry(payload.record, payload.document, _block_of(payload), payload.content_type)]
    if revisit:
        record, document = revisit
        entries.insert(0, _entry(record, document, record.block, ""))
        _refer(*entries)
    writer = WARCWriter(out := io.BytesIO(), gzip=gzip)
    for headers, block in entries:
        # As one opaque block, since warcio would spell HTTP headers anew and cut a revisit short.
        stream = io.BytesIO(block)
        writer.write_record(ArcWarcRecord("warc", "", headers, stream, None, None, len(block)))
    return out.getvalue()


def _block_of(payload: Payload) -> bytes:
    record = payload.record
    if not (record.capture or record.is_recoded):
        return record.block
    if not (response := parse_response(record.block)):
        return payload.body
    # The server's headers describe bytes that the archive has not kept.
    head = _OF_STORED_BYTES.sub(b"", record.block.removesuffix(response.body)).rstrip()
    added = f"\r\ncontent-type: {payload.content_type}\r\ncontent-length: {len(payload.body)}"
    return head + added.encode() + b"\r\n\r\n" + payload.body


def _entry(record: Record, document: Document, block: bytes, content_type: str) -> _Entry:
    is_warc = record.header.startswith(b"WARC/")
    entry = _Entry(_own_headers(record.header), block) if is_warc else _equivalent(record, block)
    is_http = is_warc or entry.get("WARC-Type") in ("response", "revisit")
    entry.add("WARC-Record-ID", f"<urn:uuid:{document.uuid}>")
    entry.add("WARC-Date", document.warc_date or iso_date(document.date) or _now())
    entry.add(_TARGET, document.url or f"urn:uuid:{document.uuid}")
    if not is_warc:
        entry.headers.replace_header("Content-Type", _HTTP if is_http else _one_line(content_type))
        entry.add("WARC-TREC-ID", document.trec_id)
    if record.missing or record.flaw:
        entry.add("WARC-Truncated", "unspecified")
    if entry.get("WARC-Segment-Number"):  # Its segments have been joined.
        entry.headers.remove_header("WARC-Segment-Number")
    _digest(entry, "WARC-Block-Digest", block)
    if record.type != "revisit":
        _digest(entry, _PAYLOAD_DIGEST, _payload_in(entry))
    return entry


def _own_headers(header: bytes) -> StatusAndHeaders:
    version, *lines = _FOLD.sub(" ", header.decode(errors=URL_BYTES)).split("\n")
    parts = (line.partition(":") for line in lines)
    fields = [(name.strip(), _one_line(value)) for name, colon, value in parts if colon]
    known = version.strip() if version.strip() in _LOADER.WARC_TYPES else "WARC/1.0"
    return StatusAndHeaders("", fields, protocol=known)


def _equivalent(record: Record, block: bytes) -> _Entry:
    """For a format that has no WARC headers, or keeps them in a form of its own."""
    fields = {} if record.capture else dict(record.fields)
    if record.type != "revisit":
        is_http = not record.capture and parse_response(block)
        fields["warc-type"] = "response" if is_http else "resource"
    if address := _ARC_ADDRESS.search(record.header):
        fields["warc-ip-address"] = address[1].decode()
    spelt = [
        (_ACRONYMS.sub(lambda word: word[0].upper(), name.title()), _one_line(value))
        for name, value in fields.items()
        if _NAME.fullmatch(name)
    ]
    return _Entry(StatusAndHeaders("", spelt, protocol="WARC/1.0"), block)


def _refer(revisit: _Entry, original: _Entry) -> None:
    """Replay tools find the original by its digest and its address, which wget leaves out."""
    revisit.restate(_PAYLOAD_DIGEST, original.get(_PAYLOAD_DIGEST))
    url, named = original.get(_TARGET).strip("<>"), revisit.get("WARC-Refers-To-Target-URI")
    if not named or address_key(named.strip("<>")) != address_key(url):
        revisit.restate("WARC-Refers-To-Target-URI", url)
        revisit.restate("WARC-Refers-To-Date", original.get("WARC-Date"))


def _payload_in(entry: _Entry) -> bytes:
    """Where warcio takes it to begin."""
    stream, url = io.BytesIO(entry.block), entry.get(_TARGET).strip("<>")
    _LOADER.load_http_headers(entry.get("WARC-Type"), url, stream, len(entry.block))
    return stream.read()


def _digest(entry: _Entry, name: str, content: bytes) -> None:
    """Some crawlers digest the decoded body, and a record that was cut has another digest."""
    algorithm, _, stated = entry.get(name).partition(":")
    with suppress(ValueError, TypeError):
        digest = hashlib.new(algorithm, content).digest()
        spellings = (base64.b32encode, base64.b64encode, base64.urlsafe_b64encode)
        if stated.lower() == digest.hex() or stated in (s(digest).decode() for s in spellings):
            return
    entry.restate(name, f"sha1:{base64.b32encode(hashlib.sha1(content).digest()).decode()}")


def _one_line(value: str) -> str:
    return re.sub(r"[\r\n]+", " ", value).strip()


def _now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
