"""Tells a file that is forbidden from a server that throttles with 403, as Common Crawl does."""

from contextlib import closing

from indexer.document.urls import has_credentials
from indexer.sources.remote.replies import Forbidden, MaybeThrottled, Reply, Request, Throttled

_THROTTLING_HOSTS = ("data.commoncrawl.org",)

_last_served: dict[str, str] = {}
"""A URL by host."""


def heeding_403(request: Request, url: str, part: range | None, expected: bool = False) -> Reply:
    """`expected` says that the file has been seen, or stands in a list of the server's files."""
    if has_credentials(url) or not url.lower().startswith("http"):  # They may have expired.
        return request(url, part)
    host = url.split("/")[2].lower()
    try:
        reply = request(url, part)
    except Forbidden as refusal:
        served = _last_served.get(host) if part else None
        if host in _THROTTLING_HOSTS or (
            served and (served == url or _is_refused(request, served))
        ):
            raise Throttled(refusal.cause) from None
        if not served:
            raise (MaybeThrottled(refusal.cause) if expected else refusal) from None
        reply = request(url, part)  # The throttling may just have ended.
    if part:
        _last_served[host] = url
    return reply


def _is_refused(request: Request, url: str) -> bool:
    try:
        with closing(request(url, range(1))):
            return False
    except Forbidden:
        return True
