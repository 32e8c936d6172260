"""Tells URLs from paths, and finds the code that speaks to their servers."""

import re

from indexer.common.errors import SetupError
from indexer.common.extras import require_extra
from indexer.document.shard import Shard
from indexer.sources.remote.replies import Request

_URL = re.compile(r"([a-z][a-z0-9+]+)://", re.IGNORECASE)


def is_url(name: str) -> bool:
    """True for any scheme, so that one we cannot read is not reported as a missing file."""
    return bool(_URL.match(name))


def is_s3(url: str) -> bool:
    return url.lower().startswith("s3://")


def shown(url: str) -> str:
    return Shard(url, 0, "").source_file


def request_for(url: str) -> Request:
    if url.lower().startswith(("http://", "https://")):
        from indexer.sources.remote import web

        return web.request
    if not is_s3(url):
        raise SetupError(
            f"Cannot read {url.partition('://')[0]}:// addresses. "
            "Give a path, or an http://, https://, s3:// or kafka:// URL."
        )
    if re.match(r"s3://([^/]*@|[^/:]*:.*@)", url, re.IGNORECASE):
        raise SetupError(
            "An s3:// URL cannot hold credentials. "
            "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY instead."
        )
    require_extra("s3", "Reading from S3")
    from indexer.sources.remote import s3

    return s3.request
