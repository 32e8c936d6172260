"""The account of a shard or a run: records = indexed + skipped + failed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from indexer.document.capture import Origin


class Skip(StrEnum):
    """Why a record gave no document. docs/reference/formats.md explains each reason."""

    NOT_A_RESPONSE = "not_a_response"
    REVISIT = "revisit"
    ORIGINAL_MISSING = "original_missing"
    CONTINUATION = "continuation"
    CONVERTED = "converted"
    NOT_A_WEB_ADDRESS = "not_a_web_address"
    REDIRECT = "redirect"
    HTTP_STATUS = "http_status"
    MEDIA_TYPE = "media_type"
    ROBOTS_TXT = "robots_txt"
    SITEMAP = "sitemap"
    META_REFRESH = "meta_refresh"
    BINARY = "binary"
    NO_TEXT = "no_text"
    DAMAGED = "damaged"
    TOO_LARGE = "too_large"
    TOO_DEEP = "too_deep"
    RENDERED_TEXT = "rendered_text"
    PDF_EXTRA_MISSING = "pdf_extra_missing"
    PDF_UNREADABLE = "pdf_unreadable"
    OFFICE_EXTRA_MISSING = "office_extra_missing"
    OFFICE_UNREADABLE = "office_unreadable"
    URL_NOT_INCLUDED = "url_not_included"
    URL_EXCLUDED = "url_excluded"
    BEFORE_SINCE = "before_since"
    AFTER_UNTIL = "after_until"
    UNDATED = "undated"
    LANGUAGE = "language"
    PAGE_TYPE = "page_type"
    LIMIT = "limit"
    SUPERSEDED = "superseded"
    ARCHIVE_COPY = "archive_copy"
    NEAR_DUPLICATE = "near_duplicate"
    REMOVED = "removed"
    EXPIRED = "expired"
    TOMBSTONE = "tombstone"


class Failure(NamedTuple):
    """A page that we or the sink could not take."""

    origin: Origin
    id: str
    reason: str


class Damage(NamedTuple):
    """A flaw in an archive, whether or not it cost a record."""

    origin: Origin
    reason: str


@dataclass(slots=True)
class Tally:
    records: int = 0
    indexed: int = 0
    replaced: int = 0
    """Of `indexed`, the writes that took the place of a document with the same id."""
    skipped: Counter[str] = field(default_factory=Counter)
    matched: Counter[str] = field(default_factory=Counter)
    """Pages that got a signal, by kind of side file."""
    cached: int = 0
    """Answers of enrichers that came from the cache."""
    failures: list[Failure] = field(default_factory=list)
    damage: list[Damage] = field(default_factory=list)
    ids: bytearray = field(default_factory=bytearray)
    """The UUIDs that an index acknowledged, 16 bytes each, by which it is verified later."""
    cut_short: bool = False
    """Whether `limit` ended the shard."""

    def skip(self, reason: Skip) -> None:
        self.skipped[reason.value] += 1

    def fail(self, origin: Origin, page_id: str, reason: str) -> None:
        self.failures.append(Failure(origin, page_id, reason))

    def report(self, origin: Origin, flaw: str) -> None:
        """Count a flaw as damage, if there is one."""
        if flaw:
            self.damage.append(Damage(origin, flaw))

    def lose(self, origin: Origin, reason: str, skip: Skip = Skip.DAMAGED, count: int = 1) -> None:
        """Account for records that could not even be read."""
        self.records += count
        self.skipped[skip.value] += count
        self.damage.append(Damage(origin, reason))

    def problems(self) -> Iterator[str]:
        """Each failure and flaw as a line for users."""
        problems: list[Failure | Damage] = [*self.failures, *self.damage]
        for problem in problems:
            file, offset, skip = problem.origin
            place = f"{offset} + {skip} decoded" if skip else offset
            yield f"{file}, offset {place}: {problem.reason.rstrip('.')}."
