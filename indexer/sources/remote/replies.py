"""What a server answers, in the same terms for HTTP and S3.

A failure's text is ours alone: those of libraries and servers repeat signed URLs and keys.
"""

import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http.client import responses
from typing import NamedTuple

CONNECT_SECONDS = 10
SILENCE_SECONDS = 60

_CONTENT_RANGE = re.compile(r"bytes[ =]*(?:(\d+)-(\d+)|\*)/(\d+)?", re.IGNORECASE)
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504, 509, 520, 521, 522, 523, 524)


class Failure(Exception):
    """Asking again would not help."""

    def __init__(self, cause: str, remedy: str = "Check the address.") -> None:
        super().__init__(cause, remedy)
        self.cause, self.remedy = cause, remedy

    def about(self, file: str) -> str:
        return f"Cannot read {file}: {self.cause}. {self.remedy}"


class Missing(Failure):
    pass


class Forbidden(Failure):
    """A 403 that may hold for the server's other files too."""


class GivenUp(Failure):
    """A setback has outlasted our patience."""


class Changed(Failure):
    def __init__(self) -> None:
        super().__init__("it changed on the server during the run", "Run the same command again.")


class Setback(Failure):
    """Asking again may help."""

    remedy_at_last = "Run the same command again later."

    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause, self.remedy_at_last)
        self.retry_after = retry_after


class Throttled(Setback):
    remedy_at_last = "Run the same command again later, or with a lower `max_downloads`."


class MaybeThrottled(Throttled):
    """A 403 of a server that has given nothing yet."""

    remedy_at_last = (
        "Check the address. If it is right, the server is throttling: run the same command again "
        "later, or with a lower `max_downloads`."
    )


class Unreachable(Setback):
    remedy_at_last = "Check the address and the network."


class Broken(Setback):
    def __init__(self) -> None:
        super().__init__("the connection broke or fell silent")


class Version(NamedTuple):
    """Tells one content of a file from another, as far as its server does."""

    size: int | None = None
    stamp: str = ""

    def confirmed_by(self, other: "Version") -> "Version":
        sizes, stamps = {self.size, other.size} - {None}, {self.stamp, other.stamp} - {""}
        if len(sizes) > 1 or len(stamps) > 1:
            raise Changed
        return Version(next(iter(sizes), None), self.stamp or other.stamp)


class Reply(NamedTuple):
    version: Version
    part: range | None
    """The bytes that follow, or None if the server ignored the range and sends the whole file."""
    read: Callable[[int], bytes]
    """At most so many bytes, and none at the end."""
    close: Callable[[], object]


Request = Callable[[str, range | None], Reply]
"""Asks for a part of a URL's file, or with None for its headers alone."""


def range_header(part: range) -> str:
    return f"bytes={part.start}-{part.stop - 1}"


def stamp_of(etag: str) -> str:
    return etag.removeprefix("W/").strip('"')


def understand(status: int, headers: Mapping[str, str]) -> tuple[Version, range | None]:
    """The version and the part that a response holds. Header names are in lower case."""
    stamp = stamp_of(headers.get("etag", "")) or headers.get("last-modified", "")
    span = _CONTENT_RANGE.match(headers.get("content-range", ""))
    size = int(span[3]) if span and span[3] else None
    if status == 416:
        return Version(size), range(0)
    if status in (200, 206) and span and span[1]:
        return Version(size, stamp), range(int(span[1]), int(span[2]) + 1)
    if status in (200, 203):
        length = headers.get("content-length", "")
        return Version(int(length) if length.isdecimal() else None, stamp), None
    raise failure_of(status, headers)


def failure_of(status: int, headers: Mapping[str, str]) -> Failure:
    cause = f"the server answers {status} {responses.get(status, '')}".strip()
    if status in _PASSING_STATUSES:
        kind = Throttled if status in (429, 503) else Setback
        return kind(cause, _seconds(headers.get("retry-after", "")))
    if status in (401, 403):
        kind_of_refusal = Forbidden if status == 403 else Failure
        return kind_of_refusal(cause, "Check the address and your credentials.")
    return Missing(cause) if status == 404 else Failure(cause)


def _seconds(retry_after: str) -> float:
    if re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return 0
