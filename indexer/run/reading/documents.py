"""From a shard's records to its documents."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass

from indexer.common.bursts import Pace, one_by_one
from indexer.document.capture import Capture
from indexer.document.document import Document
from indexer.document.shard import Shard
from indexer.document.tally import Tally
from indexer.extract.pages import Extraction, extract
from indexer.extract.selection import Selection
from indexer.passes.captures.capture_list import CaptureList
from indexer.run.reading.conversions import Conversions
from indexer.run.reading.listing import Listing
from indexer.sources.reading import open_rendered_texts, to_captures
from indexer.sources.record import Record
from indexer.sources.remote import Access


@dataclass(frozen=True)
class Reading:
    access: Access
    selection: Selection
    extraction: Extraction


def documents_of(
    records: Iterable[Record],
    shard: Shard,
    reading: Reading,
    tally: Tally,
    listed: CaptureList | None = None,
    pace: Pace = one_by_one,
) -> Iterator[Document]:
    """Revisits give none yet. They wait in the capture list, if there is one."""

    def extracted(captures: Iterable[Capture], tally: Tally) -> Iterator[Document]:
        return extract(captures, reading.extraction, tally, texts.find, pace)

    with (
        open_rendered_texts(shard, reading.access) as texts,
        closing(Conversions(shard, reading.access, extracted)) as conversions,
    ):
        if listed:
            listing = Listing(listed, reading.selection, reading.extraction.uuid_prefix)
            captures = to_captures(listing.with_flaws(records, tally), texts, tally, listing.note)
        else:
            captures = to_captures(records, texts, tally)
        captures = pace(reading.selection.captures(captures, tally), _size_of_capture)
        documents = reading.selection.documents(conversions.documents(captures, tally), tally)
        yield from pace(documents, _size)


def _size_of_capture(capture: Capture) -> int:
    return _size(capture.document) if capture.document else len(capture.body)


def _size(document: Document) -> int:
    return len(document.body) + len(document.full_body) + len(document.html)
