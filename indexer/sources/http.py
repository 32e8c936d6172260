"""HTTP responses as crawlers store them."""

import re
from typing import NamedTuple

from indexer.sources.limits import MAX_HEADER_BYTES

_STATUS_LINE = re.compile(rb"\s{0,16}HTTP(?:/[\d.]+)?[ \t]+(\d{1,3})", re.IGNORECASE)
_HEAD_END = re.compile(rb"\n\r{0,2}\n")
_HEADER = re.compile(
    r"\n(content-type|content-encoding|transfer-encoding|date)[ \t]*:(.*(?:\n[ \t].*)*)",
    re.IGNORECASE,
)


class HeadTooLarge(Exception):
    pass


class Response(NamedTuple):
    status: int
    headers: dict[str, str]
    """Those that shape a document, with names in lower case."""
    body: bytes


def parse_response(block: bytes) -> Response | None:
    status = _STATUS_LINE.match(block)
    if not status:
        return None
    end = _HEAD_END.search(block, status.end(), MAX_HEADER_BYTES)
    if not end and len(block) >= MAX_HEADER_BYTES:
        raise HeadTooLarge
    size = end.end() if end else len(block)
    headers = {
        name.lower(): " ".join(value.split())
        for name, value in _HEADER.findall(block[:size].decode("latin-1"))
    }
    return Response(int(status[1]), headers, block[size:])
