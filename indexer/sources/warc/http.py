"""HTTP responses as crawlers store them."""

import re
from typing import NamedTuple

from indexer.sources.limits import MAX_HEADER_BYTES

_STATUS_LINE = re.compile(rb"\s{0,16}HTTP(?:/[\d.]+)?[ \t]+(\d{1,3})", re.IGNORECASE)
# A blank line, or where that is missing, the page's first tag.
_HEAD_END = re.compile(rb"\n(?:[ \t]*\r{0,2}\n|(?=<[!?a-zA-Z]+[\s>-]))")
_HEAD_WITHOUT_STATUS = re.compile(
    rb"(?:[\w-]{1,60}:.{0,999}\n){0,40}content-type:.{0,999}\n(?:[\w-]{1,60}:.{0,999}\n){0,40}\r?\n",
    re.IGNORECASE,
)
_LINE_END = re.compile(rb"\r*\n|\r")
_HEADER = re.compile(
    r"\n(content-(?:type|encoding|length|range|language)|transfer-encoding|date|link|x-robots-tag)"
    r"[ \t]*:(.*(?:\n[ \t].*)*)",
    re.IGNORECASE,
)
_LISTS = ("link", "x-robots-tag")


class HeadTooLarge(Exception):
    pass


class Response(NamedTuple):
    status: int
    headers: dict[str, str]
    """Those that shape a document, with names in lower case. A list has a line for each header."""
    body: bytes


def parse_response(block: bytes) -> Response | None:
    start = 0
    while status := _STATUS_LINE.match(block, start):
        end = _head_end(block, status.end())
        # 100 Continue and 103 Early Hints come ahead of the real response.
        if not (status[1].startswith(b"10") and _STATUS_LINE.match(block, end)):
            return Response(int(status[1]), _headers(block[start:end]), block[end:])
        start = end
    head = _HEAD_WITHOUT_STATUS.match(block)
    return head and Response(200, _headers(b"\n" + head[0]), block[head.end() :])


def header_of(block: bytes, name: str) -> str:
    """One that few records are asked for, and that `Response` therefore lacks."""
    head = (
        block[: found.end()] if (found := _HEAD_END.search(block, 0, MAX_HEADER_BYTES)) else block
    )
    header = re.search(rb"(?i)\n%b[ \t]*:([^\r\n]*)" % name.encode(), head[:MAX_HEADER_BYTES])
    return header[1].strip().decode(errors="replace") if header else ""


def _head_end(block: bytes, start: int) -> int:
    line_end = _LINE_END.search(block, start, MAX_HEADER_BYTES)
    if line_end and line_end[0] == b"\r" and (end := block.find(b"\r\r", 0, MAX_HEADER_BYTES)) > 0:
        return end + 2
    if found := _HEAD_END.search(block, start, MAX_HEADER_BYTES):
        return found.end()
    if len(block) >= MAX_HEADER_BYTES:
        raise HeadTooLarge
    return len(block)


def _headers(head: bytes) -> dict[str, str]:
    lines = head.decode("latin-1") if b"\n" in head else head.decode("latin-1").replace("\r", "\n")
    found = [(name.lower(), " ".join(value.split())) for name, value in _HEADER.findall(lines)]
    headers = dict(found)
    if len(headers) < len(found):
        for repeated in headers.keys() & _LISTS:
            headers[repeated] = "\n".join(value for name, value in found if name == repeated)
    return headers
