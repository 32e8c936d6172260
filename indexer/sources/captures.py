"""Decides which records are pages."""

import re
from collections.abc import Mapping
from http import HTTPStatus
from typing import TypeGuard

from indexer.document.capture import HTML, TEXT, Capture
from indexer.document.tally import Skip, Tally
from indexer.sources.crawler_files import crawler_file
from indexer.sources.limits import MAX_INFLATED_BYTES
from indexer.sources.media import SNIFFED_BYTES, may_be_page, page_type, promises_page
from indexer.sources.record import Record
from indexer.sources.rendered import RENDERED_TEXT_SCHEMES
from indexer.sources.warc.bodies import decode_body, lacks_text
from indexer.sources.warc.http import HeadTooLarge, Response, parse_response

_WEB_ADDRESS = re.compile(r"(?:https?|ftp)://", re.IGNORECASE)
_FROM_THE_START = re.compile(r"(?:bytes)?[ =]*0-([0-9]{1,19}) ?/ ?([0-9]{1,19})", re.IGNORECASE)
_REASONS_BY_TYPE = {"revisit": Skip.REVISIT, "continuation": Skip.CONTINUATION}


def is_web_address(url: str) -> bool:
    return bool(_WEB_ADDRESS.match(url))


def reason_by_status(status: int) -> Skip | None:
    if 200 <= status < 300:
        return None
    return Skip.REDIRECT if 300 <= status < 400 else Skip.HTTP_STATUS


def skip_by_header(record: Record) -> Skip | None:
    if record.capture:
        return None
    # The pages of a WET file are conversions.
    if record.type not in ("response", "resource", "conversion"):
        return _REASONS_BY_TYPE.get(record.type, Skip.NOT_A_RESPONSE)
    if is_web_address(record.url):
        return None
    is_rendered = record.url.startswith(RENDERED_TEXT_SCHEMES)
    return Skip.RENDERED_TEXT if is_rendered else Skip.NOT_A_WEB_ADDRESS


def to_capture(record: Record) -> Capture | Skip:
    if settled := record.capture or skip_by_header(record):
        return settled
    try:
        response = response_of(record)
    except HeadTooLarge:
        return Skip.TOO_LARGE
    if reason := reason_by_status(response.status):
        return reason
    content_type = response.headers.get("content-type", "")
    if not promises_page(content_type):
        # Scripts and media make up most of a crawl: a look at their start is enough.
        start = decode_body(response.body[: 32 * SNIFFED_BYTES], response.headers, SNIFFED_BYTES)
        if not may_be_page(content_type, start.data):
            return crawler_file(record.url, start.data) or Skip.MEDIA_TYPE
    if record.oversized:
        return Skip.TOO_LARGE
    body, flaw = decode_body(response.body, response.headers, MAX_INFLATED_BYTES)
    if len(body) > MAX_INFLATED_BYTES:
        return Skip.TOO_LARGE
    if reason := crawler_file(record.url, body):
        return reason
    media_type = page_type(content_type, body)
    # The crawler's word explains the other signs, and a record that is cut off has been reported.
    flaw = record.flaw or stated_cut(record.fields, response) or flaw
    is_cut_off = lacks_text(body, record.missing)
    if flaw and not (media_type and body):
        return Skip.DAMAGED
    if not media_type:
        return Skip.BINARY if promises_page(content_type) else Skip.MEDIA_TYPE
    is_conversion = record.type == "conversion"
    return Capture(
        id=record.page_id,
        uuid=record.uuid,
        url=record.url,
        origin=record.origin,
        media_type=media_type,
        body=body,
        content_type=content_type,
        record_id=record.fields.get("warc-record-id", ""),
        trec_id=record.trec_id,
        payload_digest=record.fields.get("warc-payload-digest", ""),
        warc_date=record.fields.get("warc-date", ""),
        http_date=response.headers.get("date", ""),
        headers=response.headers,
        truncated=is_cut_off or bool(flaw),
        flaw="" if is_cut_off else flaw,
        converts=(record.fields.get("warc-refers-to") or record.url) if is_conversion else "",
    )


def stated_cut(fields: Mapping[str, str], response: Response | None = None) -> str:
    """How the crawler or the server says that this is only a part of the page."""
    if (reason := fields.get("warc-truncated")) is not None:
        return f"the crawler kept only a part of the page (WARC-Truncated: {reason:.40})"
    if not response or response.status != HTTPStatus.PARTIAL_CONTENT:
        return ""
    span = _FROM_THE_START.match(response.headers.get("content-range", ""))
    is_whole = span and int(span[1]) + 1 >= int(span[2])
    return "" if is_whole else "the server sent only a part of the page (status 206)"


def is_taken(outcome: Capture | Skip, record: Record, tally: Tally) -> TypeGuard[Capture]:
    """Accounts for a record that is no page, and for what is wrong with a page."""
    if isinstance(outcome, Capture):
        tally.report(record.origin, outcome.flaw)
        return True
    tally.skip(outcome)
    if outcome is Skip.DAMAGED and not record.missing:
        tally.report(record.origin, "the body is corrupt or cut off, and none of it can be read")
    return False


def response_of(record: Record) -> Response:
    content_type = record.fields.get("content-type", "")
    is_http = content_type.startswith("application/http")
    # Some tools store a whole response as a resource. A plain text may only quote one.
    if (is_http or record.type == "response" or "html" in content_type) and (
        response := parse_response(record.block)
    ):
        return response
    # HTTP/0.9 had no head, and ClueWeb22 stores bare HTML, in UTF-8, under the label of HTTP.
    if is_http:
        content_type = f"{HTML}; charset=utf-8" if "clueweb22-id" in record.fields else ""
    elif record.type == "conversion" and content_type == TEXT:  # As WET files have it.
        content_type = f"{TEXT}; charset=utf-8"
    return Response(200, {"content-type": content_type}, record.block)
