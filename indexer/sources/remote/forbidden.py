"""Tells a file that is forbidden from a server that throttles with 403, as Common Crawl does."""

from contextlib import closing

from indexer.common.urls import has_credentials
from indexer.sources.remote.replies import (
    Failure,
    Forbidden,
    MaybeThrottled,
    Reply,
    Request,
    Throttled,
)
from indexer.sources.remote.urls import is_s3

_THROTTLING_HOSTS = ("data.commoncrawl.org",)

_last_served: dict[str, str] = {}
"""A URL by host."""


def heeding_403(request: Request, url: str, part: range | None, expected: bool = False) -> Reply:
    """`expected` says that the file has been seen, or stands in a list of the server's files."""
    host = url.split("/")[2].lower()
    # Credentials may have expired, which no waiting mends.
    may_pass = not (has_credentials(url) or is_s3(url))
    try:
        reply = request(url, part)
    except Forbidden as refusal:
        served = _last_served.get(host) if part else None
        refuses_all = served and (served == url or _is_refused(request, served))
        if may_pass and (refuses_all or host in _THROTTLING_HOSTS):
            raise Throttled(refusal.cause) from None
        if may_pass and expected and not served:
            raise MaybeThrottled(refusal.cause) from None
        if refuses_all or not served:
            raise
        try:
            reply = request(url, part)  # The throttling may just have ended.
        except Forbidden:
            raise Failure(refusal.cause, refusal.remedy) from None  # It concerns this file alone.
    if part:
        _last_served[host] = url
    return reply


def _is_refused(request: Request, url: str) -> bool:
    try:
        with closing(request(url, range(1))):
            return False
    except Forbidden:
        return True
