"""The account of a shard or a run: records = indexed + skipped + failed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from indexer.document.capture import Origin


class Skip(StrEnum):
    """Why a record gave no document. docs/inputs.md explains each reason."""

    NOT_A_RESPONSE = "not_a_response"
    REVISIT = "revisit"
    NOT_A_WEB_ADDRESS = "not_a_web_address"
    REDIRECT = "redirect"
    HTTP_STATUS = "http_status"
    MEDIA_TYPE = "media_type"
    BINARY = "binary"
    NO_TEXT = "no_text"
    DAMAGED = "damaged"
    TOO_LARGE = "too_large"
    TOO_DEEP = "too_deep"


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
    failures: list[Failure] = field(default_factory=list)
    damage: list[Damage] = field(default_factory=list)

    def skip(self, reason: Skip) -> None:
        self.skipped[reason.value] += 1

    def fail(self, origin: Origin, page_id: str, reason: str) -> None:
        self.failures.append(Failure(origin, page_id, reason))

    def problems(self) -> Iterator[str]:
        """Each failure and flaw as a line for users."""
        problems: list[Failure | Damage] = [*self.failures, *self.damage]
        for problem in problems:
            file, offset, skip = problem.origin
            place = f"{offset} + {skip} decoded" if skip else offset
            yield f"{file}, offset {place}: {problem.reason.rstrip('.')}."
