"""The kinds of rows in a capture list. Run folders store them, so fields are only ever added."""

import struct
from datetime import UTC
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple, Self

from xxhash import xxh3_64_intdigest

from indexer.document.capture import Origin
from indexer.extract.dates import moment_of
from indexer.sources.revisits import Reference


class Kind(IntEnum):
    ORIGINALS = 1
    """A frame is a file's name, the reasons that fates stand for, and `ORIGINAL`s."""
    REVISITS = 2
    REFERENCES = 3
    """A `REFERENCE` for each of the revisits, in their order."""
    PAGES = 4
    ENDINGS = 5
    """The URL and date of each 404, 410 and redirect."""
    WIKI_PAGES = 6
    REMOVED = 7
    """The URL of each page that a takedown has kept out."""


KEYS = 4
"""A revisit looks for its original by these in turn: id, address and digest, digest, address."""
ORIGINAL = struct.Struct(f"<{KEYS}QIQQB")
"""Keys, date, offset, skip, and fate: 0 for a page, or else why it is none."""
REFERENCE = struct.Struct(f"<{KEYS}QI?")
"""Keys, the date to look back from, and whether the last key needs that very date."""
NEVER = 2**32 - 1


class Page(NamedTuple):
    """A document that was meant for the destination."""

    uuid: str
    """As the destination stores it."""
    id: str
    url: str
    file: str
    offset: int
    skip: int

    @property
    def origin(self) -> Origin:
        return Origin(self.file, self.offset, self.skip)


class WikiRow(NamedTuple):
    """Any page of a dump, whether or not it is selected."""

    uuid: str
    url: str
    revision: int
    has_ended: bool


class Revisit(NamedTuple):
    """All that its document does not take from the original."""

    uuid: str
    id: str
    url: str
    origin: Origin
    record_id: str
    trec_id: str
    date: str
    warc_date: str
    payload_digest: str
    reference: Reference
    reason: str
    """Under which it is counted until its original is found."""
    signals: dict[str, Any]

    @classmethod
    def of(cls, row: list[Any]) -> Self:
        plain = cls(*row)
        return plain._replace(origin=Origin(*plain.origin), reference=Reference(*plain.reference))


def original_keys(record_id: str, url: str, digest: str, is_success: bool) -> tuple[int, ...]:
    """An error page may have the digest or the address of a page, and is not its original."""
    by_address = _key(f"{url} {digest}") if digest or is_success else 0
    if not is_success:
        return _key(record_id), by_address, 0, 0
    return _key(record_id), by_address, _key(digest), _key(url)


def packed_reference(reference: Reference, own_date: str) -> bytes:
    record_id, url, date, digest, is_unmodified, _ = reference
    # Where the digest is all there is to go by, a capture without one may yet have that payload.
    last = _key(url) if date or is_unmodified else _key(f"{url} ") if digest else 0
    keys = _key(record_id), _key(f"{url} {digest}") if digest else 0, _key(digest), last
    return REFERENCE.pack(*keys, seconds_of(date or own_date) or NEVER, bool(date))


@lru_cache(64)
def seconds_of(date: str) -> int:
    """0 for no date."""
    moment = moment_of(date)
    return min(max(int(moment.replace(tzinfo=UTC).timestamp()), 1), NEVER) if moment else 0


def _key(text: str) -> int:
    return xxh3_64_intdigest(text.encode(errors="replace")) if text else 0
