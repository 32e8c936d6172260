"""Enters a shard's records in its capture list, as they are read."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import urljoin

from indexer.document.capture import Capture
from indexer.document.document import webis_uuid
from indexer.document.tally import Skip, Tally
from indexer.document.wiki import PageType
from indexer.extract.dates import dates_of
from indexer.extract.selection import Selection
from indexer.extract.text import storable
from indexer.passes.captures.capture_list import CaptureList
from indexer.passes.captures.rows import Kind, Revisit, WikiRow, original_keys, seconds_of
from indexer.sources.captures import is_web_address, reason_by_status
from indexer.sources.crawler_files import crawler_file
from indexer.sources.media import may_label_page
from indexer.sources.record import Record
from indexer.sources.revisits import bare_id, normal_digest, reference_of
from indexer.sources.warc.http import HeadTooLarge, Response, header_of, parse_response

_ENDING_STATUSES = frozenset({301, 302, 303, 307, 308, 404, 410})
_NO_SUCCESS = (Skip.REDIRECT, Skip.HTTP_STATUS)
_NO_ORIGINALS = (Skip.NOT_A_RESPONSE, Skip.NOT_A_WEB_ADDRESS, Skip.RENDERED_TEXT, Skip.CONTINUATION)


@dataclass(frozen=True)
class Listing:
    captures: CaptureList
    selection: Selection
    uuid_prefix: str

    def with_flaws(self, records: Iterable[Record], tally: Tally) -> Iterator[Record]:
        """Counts the damage that is reported between records, and so by the archive's reader."""
        seen = len(tally.damage)
        for record in records:
            self.captures.figures.flaws += len(tally.damage) - seen
            yield record
            seen = len(tally.damage)
        self.captures.figures.flaws += len(tally.damage) - seen

    def note(self, record: Record, outcome: Capture | Skip) -> Capture | Skip:
        """Returns the outcome, or for a revisit the reason under which it is counted for now."""
        if record.capture:
            self._stated(record.capture)
        elif isinstance(outcome, Capture):
            if not outcome.converts:
                self._original(record, "")
        elif outcome is Skip.REVISIT:
            return self._revisit(record) if self.selection.revisits else outcome
        elif outcome not in _NO_ORIGINALS:
            self._original(record, outcome.value)
            if outcome in _NO_SUCCESS and (response := parse_response(record.block)):
                self._ending(record, response)
        return outcome

    def _original(self, record: Record, fate: str) -> None:
        fields = record.fields
        record_id = bare_id(fields.get("warc-record-id", ""))
        digest = normal_digest(fields.get("warc-payload-digest", ""))
        keys = original_keys(record_id, record.url, digest, fate not in _NO_SUCCESS)
        date = seconds_of(fields.get("warc-date", ""))
        self.captures.add_original(keys, date, record.origin, fate)

    def _stated(self, capture: Capture) -> None:
        self.captures.figures.has_documents |= bool(capture.document)
        date = seconds_of(capture.warc_date)
        self.captures.saw(date)
        if not capture.wiki:
            return
        has_ended = (
            capture.wiki.page_type is PageType.REDIRECT
            and self.selection.reason_against(capture) is Skip.PAGE_TYPE
            and not self.selection.reason_by_address_or_date(capture)
        )
        uuid, revision = self._uuid(capture), capture.stated["revision_id"] or 0
        self.captures.add(Kind.WIKI_PAGES, WikiRow(uuid, capture.url, revision, has_ended))
        if has_ended:
            self._ends_at(date)

    def _revisit(self, record: Record) -> Skip:
        if not is_web_address(record.url):
            return Skip.NOT_A_WEB_ADDRESS
        response = None
        with suppress(HeadTooLarge):
            response = parse_response(record.block)
        if response and response.status != HTTPStatus.NOT_MODIFIED:
            self._ending(record, response)
            if reason := reason_by_status(response.status):
                return reason
        own = _without_body(record, response)
        if reason := self.selection.reason_against(own):
            return reason
        # Servers give wrong types, so its original is looked for in any case.
        reason = Skip.ORIGINAL_MISSING if may_label_page(own.content_type) else Skip.MEDIA_TYPE
        if "html" not in own.content_type.lower():
            reason = crawler_file(own.url, b"") or reason
        dates = dates_of(own)
        self.captures.saw(seconds_of(dates.warc_date or dates.date))
        self.captures.add_revisit(
            Revisit(
                uuid=self._uuid(own),
                id=storable(own.id),
                url=storable(own.url),
                origin=own.origin,
                record_id=storable(record.fields.get("warc-record-id", "")),
                trec_id=storable(record.trec_id),
                date=dates.date,
                warc_date=dates.warc_date,
                payload_digest=storable(record.fields.get("warc-payload-digest", "")),
                reference=reference_of(record, response),
                reason=reason.value,
                signals={},
            )
        )
        return reason

    def _ending(self, record: Record, response: Response) -> None:
        if response.status not in _ENDING_STATUSES:
            return
        own = _without_body(record, response)
        date, captured = dates_of(own)
        if not (date and self.selection.reason_against(own) is None) or _leads_back(record):
            return
        self.captures.add(Kind.ENDINGS, (storable(own.url), captured or date))
        self._ends_at(seconds_of(captured or date))

    def _ends_at(self, date: int) -> None:
        self.captures.figures.last_ending = max(self.captures.figures.last_ending, date, 1)

    def _uuid(self, capture: Capture) -> str:
        return capture.uuid or webis_uuid(self.uuid_prefix, storable(capture.id))


def _without_body(record: Record, response: Response | None) -> Capture:
    headers = response.headers if response else {}
    return Capture(
        id=record.page_id,
        uuid=record.uuid,
        url=record.url,
        origin=record.origin,
        media_type="",
        body=b"",
        content_type=headers.get("content-type", ""),
        warc_date=record.fields.get("warc-date", ""),
        http_date=headers.get("date", ""),
    )


def _leads_back(record: Record) -> bool:
    """As a site does that sets a cookie first."""
    location = header_of(record.block, "location").partition("#")[0]
    with suppress(ValueError):
        return bool(location) and urljoin(record.url, location) == record.url
    return False
