"""Turns a URL into shards."""

from contextlib import closing
from functools import partial

from indexer.common.errors import SetupError
from indexer.document.shard import Shard
from indexer.sources.remote.forbidden import heeding_403
from indexer.sources.remote.patience import patiently
from indexer.sources.remote.replies import (
    Failure,
    Missing,
    Request,
    Setback,
    Throttled,
    Unreachable,
)
from indexer.sources.remote.urls import is_s3, request_for, shown


def list_remote(url: str) -> list[tuple[Shard, bool]]:
    """The files that a URL names, each with whether it was named itself."""
    request = request_for(url)
    try:
        if is_s3(url):
            return patiently(url, partial(_list_s3, request, url))
        return [(patiently(url, partial(_describe, partial(heeding_403, request), url)), True)]
    except Failure as failure:
        raise SetupError(failure.about(shown(url))) from None


def _describe(request: Request, url: str) -> Shard:
    try:
        with closing(request(url, None)) as head:
            if head.version.size and head.version.stamp:
                return Shard(url, head.version.size, head.version.stamp)
    except (Throttled, Unreachable):
        raise
    except Failure:  # Some servers know no HEAD, and a signed URL is good for GET alone.
        pass
    with closing(request(url, range(1))) as reply:
        return Shard(url, reply.version.size or 0, reply.version.stamp)


def _list_s3(request: Request, url: str) -> list[tuple[Shard, bool]]:
    from indexer.sources.remote.s3 import objects_under

    address = url.partition("://")[2]
    bucket, _, key = address.partition("/")
    if not bucket or any(sign in bucket for sign in "*?["):
        raise Failure("it names no single bucket")
    refusal = Failure("no object has this name, prefix or pattern")
    if key and not key.endswith("/"):
        try:
            return [(_describe(request, f"s3://{address}"), True)]
        except Setback:
            raise
        except Missing:
            pass
        except Failure as failure:  # The right to list a prefix is separate from that to read it.
            refusal = failure
    if objects := objects_under(url):
        return [(shard, False) for shard in objects]
    raise refusal
