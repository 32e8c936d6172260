"""The times of captures, which servers give as milliseconds since 1970."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self

_EPOCH, _MILLISECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(milliseconds=1)
# Servers take years that Python does not.
_EARLIEST, _LATEST = (
    (end.replace(tzinfo=UTC) - _EPOCH) // _MILLISECOND for end in (datetime.min, datetime.max)
)


@dataclass(frozen=True)
class Span:
    """A number of captures, and the times of the first and the last that have one."""

    captures: int = 0
    first: str | None = None
    last: str | None = None

    @classmethod
    def of(cls, captures: int, times: Iterable[int]) -> Self:
        written = [f"{_moment(one).isoformat(timespec='seconds')[:19]}Z" for one in times]
        return cls(captures, min(written, default=None), max(written, default=None))

    def __bool__(self) -> bool:
        return self.captures > 0

    def __add__(self, other: "Span") -> "Span":
        ends = list(filter(None, (self.first, self.last, other.first, other.last)))
        captures = self.captures + other.captures
        return Span(captures, min(ends, default=None), max(ends, default=None))


def milliseconds(written: str) -> int:
    """Of a time in ISO 8601, with its zone."""
    return (datetime.fromisoformat(written) - _EPOCH) // _MILLISECOND


def year_of(time: int) -> int:
    return _moment(time).year


def _moment(time: int) -> datetime:
    return _EPOCH + min(max(time, _EARLIEST), _LATEST) * _MILLISECOND
