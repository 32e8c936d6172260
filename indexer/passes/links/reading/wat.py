"""WAT records, each of which describes one record of a crawl in JSON."""

import json
from dataclasses import dataclass
from html import unescape
from typing import Any

from indexer.document.capture import OFFICE, PDF, Capture
from indexer.document.tally import Skip
from indexer.passes.links.reading.references import Link, Outgoing, rel_allows, robots_allow
from indexer.sources.captures import skip_by_header, stated_cut
from indexer.sources.media import declared_type, promises_page
from indexer.sources.record import Record
from indexer.sources.warc.http import Response

WAT = "application/x-wat"

_HYPERLINKS = ("A@/href", "AREA@/href")
_SNIFFED_BYTES = 4096


@dataclass(slots=True, kw_only=True)
class Description(Capture):
    """A page or a redirect of which a WAT file tells. It has no body."""

    html: dict[str, Any]
    location: str | None


def is_wat(record: Record) -> bool:
    return (
        record.type == "metadata"
        and "json" in record.fields.get("content-type", "")
        and b'"Envelope"' in record.block[:_SNIFFED_BYTES]
    )


def described_in(record: Record) -> Description | Skip:
    """Judges the described record as if it were at hand."""
    if record.oversized:
        return Skip.TOO_LARGE
    # orjson refuses the half surrogate pairs that are left where an anchor was cut.
    envelope = json.loads(record.block.decode(errors="replace"))["Envelope"]
    header = _lowered(envelope.get("WARC-Header-Metadata", {}))
    stated = {"warc-type": "response", "warc-target-uri": record.url}
    original = Record(record.origin, stated | header, b"")
    if skip := skip_by_header(original):
        return skip
    response = envelope.get("Payload-Metadata", {}).get("HTTP-Response-Metadata")
    if response is None:
        return Skip.NOT_A_RESPONSE
    status = int(response.get("Response-Message", {}).get("Status", 200))
    headers, html = _lowered(response.get("Headers", {})), response.get("HTML-Metadata")
    content_type, location = headers.get("content-type", ""), None
    if 300 <= status < 400:
        if not (location := headers.get("location")):
            return Skip.REDIRECT
    elif not 200 <= status < 300:
        return Skip.HTTP_STATUS
    elif html is None and not _is_page_type(content_type):
        return Skip.MEDIA_TYPE
    return Description(
        id=original.page_id,
        url=original.url,
        origin=record.origin,
        media_type=WAT,
        body=b"",
        warc_date=header.get("warc-date", ""),
        http_date=headers.get("date", ""),
        flaw="" if location else stated_cut(header, Response(status, headers, b"")),
        html=html or {},
        location=location,
    )


def _is_page_type(content_type: str) -> bool:
    return promises_page(content_type) or declared_type(content_type) in (PDF, *OFFICE)


def wat_links(capture: Capture) -> Outgoing:
    assert isinstance(capture, Description)
    if capture.location:
        return Outgoing(redirect=capture.location)
    head = capture.html.get("Head", {})
    follow = robots_allow((meta.get("name"), meta.get("content")) for meta in head.get("Metas", ()))
    links, image_text = [], ""
    for entry in capture.html.get("Links", ()):
        path = entry.get("path")
        if path in _HYPERLINKS and "url" in entry:
            # A link is listed when it closes, and so right after the image in it.
            text = entry.get("text") or entry.get("alt") or image_text
            # Older WAT files have character references as the page wrote them.
            reference = entry["url"].replace("&amp;", "&")
            links.append(Link(reference, unescape(text), follow and rel_allows(entry.get("rel"))))
        image_text = entry.get("alt", "") if path == "IMG@/src" else ""
    return Outgoing(links, head.get("Base", ""))


def _lowered(headers: dict[str, Any]) -> dict[str, str]:
    """A repeated header is a list."""
    return {
        name.lower(): str(value[-1] if value and isinstance(value, list) else value)
        for name, value in headers.items()
    }
