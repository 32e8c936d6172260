"""Reads the originals of revisits where the capture lists say that they lie."""

import struct
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from indexer.common.web_addresses import registered_domain
from indexer.document.capture import Capture, Origin
from indexer.document.document import Document
from indexer.document.shard import Shard
from indexer.document.tally import Skip, Tally
from indexer.extract.address import split_address
from indexer.extract.content_hash import content_hash
from indexer.extract.pages import SHELL_CHARACTERS, extract
from indexer.extract.selection import Selection
from indexer.passes.captures.frames import Stored, contents
from indexer.passes.captures.rows import Kind, Revisit
from indexer.passes.join.signal_join import attach
from indexer.run.reading.documents import Reading, documents_of
from indexer.sources.captures import to_capture
from indexer.sources.inputs import open_archive
from indexer.sources.record import Record
from indexer.sources.remote import Access
from indexer.sources.rendered import RENDERED_TEXT_SCHEMES
from indexer.sources.revisits import is_original

_MATCH = struct.Struct("<QIQQB")


class Place(NamedTuple):
    """A shard that has originals, or a member of its package."""

    shard: Shard
    file: str
    uuid_prefix: str
    has_texts: bool = False
    """Whether it has rendered texts or conversions, which may fill a page that has no text."""
    results: str = ""
    """Names what the corpus pass has for the shard."""


class Original(NamedTuple):
    record: Record
    place: Place
    revisits: dict[int, Revisit]
    """By their numbers in their list."""


Sought = dict[tuple[int, int], dict[int, Revisit]]
"""Revisits by the offset and skip of their original."""


def has_texts(shard: Shard, reasons: Collection[str]) -> bool:
    """By the reasons for which its records were skipped."""
    return bool(shard.companions) or Skip.RENDERED_TEXT in reasons or Skip.CONVERTED in reasons


class Matched(NamedTuple):
    number: int
    revisit: Revisit
    identity: int
    """0 without an original. This and the rest are a row of `matching.MATCH`."""
    place: int
    offset: int
    skip: int
    fate: int


def matched_revisits(stored: Stored, matches: bytes) -> Iterator[list[Matched]]:
    """Those of a capture list, some at a time."""
    numbered = enumerate(_MATCH.iter_unpack(matches))
    for rows in contents(stored, Kind.REVISITS):
        pairs = zip(rows, numbered, strict=False)
        yield [Matched(number, Revisit.of(row), *match) for row, (number, match) in pairs]


def sought_by_place(revisits: Iterable[Matched]) -> dict[int, Sought]:
    """Of those whose original is a page."""
    sought: dict[int, Sought] = defaultdict(lambda: defaultdict(dict))
    for each in revisits:
        if each.identity and not each.fate:
            sought[each.place][each.offset, each.skip][each.number] = each.revisit
    return sought


def originals_in(place: Place, sought: Sought, access: Access) -> Iterator[Original]:
    """Leaves out the revisits whose record is not there, or proves to be another."""
    with open_archive(place.shard, access) as archive:
        for record in archive.records_at([Origin(place.file, *each) for each in sought]):
            asking = sought[record.origin[1:]].items()
            if revisits := {n: each for n, each in asking if is_original(record, each.reference)}:
                yield Original(record, place, revisits)


class Extracted(NamedTuple):
    original: Original
    document: Document | None
    tally: Tally
    """Says why there is no document."""


def extracted(originals: Iterable[Original], reading: Reading) -> Iterator[Extracted]:
    """They are of one place. The selection has no say here, since it judges the revisits."""
    shells = []
    for original in originals:
        extraction = replace(reading.extraction, uuid_prefix=original.place.uuid_prefix)
        tally, capture, documents = Tally(), to_capture(original.record), []
        if isinstance(capture, Capture):
            documents = list(extract([capture], extraction, tally))
        else:
            tally.skip(capture)
        one = Extracted(original, documents[0] if documents else None, tally)
        if original.place.has_texts and _may_have_more(one.document):
            original.record.block = b""
            shells.append(one)
        else:
            yield one
    if shells:
        yield from _filled(shells, Reading(reading.access, Selection(), extraction))


def _may_have_more(document: Document | None) -> bool:
    return not document or document.truncated or len(document.full_body) < SHELL_CHARACTERS


def _filled(shells: list[Extracted], reading: Reading) -> Iterator[Extracted]:
    """As when their shard was loaded. That takes a reading of all its records."""
    shard, records = shells[0].original.place.shard, [each.original.record for each in shells]
    origins, urls = {record.origin for record in records}, {record.url for record in records}

    def matters(record: Record) -> bool:
        is_converted = record.type == "conversion" and record.url in urls
        return (
            record.origin in origins or is_converted or record.url.startswith(RENDERED_TEXT_SCHEMES)
        )

    with open_archive(shard, reading.access) as archive:
        mattering = filter(matters, archive.records(Tally(), None))
        documents = list(documents_of(mattering, shard, reading, Tally()))
    own = {each.origin: each for each in documents}
    converted = {each.url: each for each in documents if each.origin not in origins}
    for shell, record in zip(shells, records, strict=True):
        document = own.get(record.origin) or converted.get(record.url)
        yield shell._replace(document=document or shell.document)


def document_of(revisit: Revisit, original: Document, collection: str) -> Document:
    """`original` may be another revisit of the same payload."""
    address = split_address(revisit.url)
    is_unmodified = revisit.reference.is_unmodified
    document = replace(
        original,
        id=revisit.id,
        uuid=revisit.uuid,
        origin=revisit.origin,
        first_origin=None,
        record_id=revisit.record_id,
        trec_id=revisit.trec_id,
        url=revisit.url,
        hostname=address.hostname,
        path=address.path,
        query_string=address.query_string,
        domain=registered_domain(address.hostname),
        date=revisit.date,
        warc_date=revisit.warc_date,
        collection=collection,
        revisit_of=original.revisit_of or original.uuid,
        revisit_source=original.revisit_source or original.source.as_text(),
        payload_digest=("" if is_unmodified else revisit.payload_digest) or original.payload_digest,
        spam_rank=None,
        page_rank=None,
        anchor_texts=[],
    )
    if not document.body:
        document.content_hash = content_hash(document.title, "", document.url)
    attach(revisit.signals, document)
    return document
