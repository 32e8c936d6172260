"""From records to the captures that bear on the graph, and from those to where they lead."""

import re
from collections.abc import Callable, Iterable, Iterator

from indexer.document.capture import HTML, XHTML, Capture
from indexer.document.tally import Skip, Tally
from indexer.passes.links.reading.html import html_links
from indexer.passes.links.reading.references import Outgoing
from indexer.passes.links.reading.wat import WAT, described_in, is_wat, wat_links
from indexer.passes.links.reading.wiki import wiki_links
from indexer.sources.captures import is_taken, response_of, to_capture
from indexer.sources.record import URL_BYTES, Record

_REDIRECT = "message/x-redirect"
_LOCATION = re.compile(rb"[\r\n]location[ \t]*:[ \t]*([^\r\n]+)", re.IGNORECASE)

_READERS: dict[str, Callable[[Capture], Outgoing]] = {
    HTML: html_links,
    XHTML: html_links,
    WAT: wat_links,
    _REDIRECT: lambda capture: Outgoing(redirect=capture.body.decode(errors=URL_BYTES)),
}


def outgoing(capture: Capture) -> Outgoing:
    """A page of a type that has no reader is a node without links."""
    if capture.wiki:
        return wiki_links(capture, capture.wiki)
    read = _READERS.get(capture.media_type)
    return read(capture) if read else Outgoing()


def pages_and_redirects(records: Iterable[Record], tally: Tally) -> Iterator[Capture]:
    for record in records:
        capture = _from_wat(record, tally) if is_wat(record) else _from_response(record)
        if capture and is_taken(capture, record, tally):
            yield capture


def _from_wat(record: Record, tally: Tally) -> Capture | Skip | None:
    """None for a record that is malformed, which is accounted for here."""
    try:
        return described_in(record)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        tally.report(record.origin, f"this WAT record is malformed: {error}")
        tally.skip(Skip.DAMAGED)
        return None


def _from_response(record: Record) -> Capture | Skip:
    capture = to_capture(record)
    if record.capture and not record.url:  # A table's row.
        return Skip.NOT_A_WEB_ADDRESS
    if capture is not Skip.REDIRECT:
        return capture
    response = response_of(record)
    location = _LOCATION.search(record.block, 0, len(record.block) - len(response.body))
    if not location:
        return capture
    return Capture(
        id=record.page_id,
        url=record.url,
        origin=record.origin,
        media_type=_REDIRECT,
        body=location[1],
        warc_date=record.fields.get("warc-date", ""),
        http_date=response.headers.get("date", ""),
    )
