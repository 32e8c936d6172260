"""The syntax of ARC headers: one line of URL, IP address, date, type and length."""

import re
import sys

from indexer.sources.record import URL_BYTES, Header, Syntax

_MAX_URL_BYTES = 7000
# The URL and the type may both hold spaces, so the address and the date anchor the line.
_AFTER_URL = rb" [\w.:-]{0,45} (\d{10,17}) ([^\n]{0,500}) (-?\d{1,20})\r?\n"
_SCHEME = rb"(?:https?|ftp|filedesc|metadata|whois|file)://|dns:"
# In the middle of a line, "tp://" is the rest of a URL and no scheme of its own.
_LINE = re.compile(
    rb"((?:%b|(?<![^\n])[a-z][\w+-]{1,15}:)[^\n]{1,%d}?)%b" % (_SCHEME, _MAX_URL_BYTES, _AFTER_URL),
    re.IGNORECASE,
)
_LINE_END = re.compile(_AFTER_URL)
# After one of these characters, a URL is a part of another.
_URL_START = re.compile(rb"(?<![=?&;*/,])(?:%b)" % _SCHEME, re.IGNORECASE)
_ANY_URL_START = re.compile(_SCHEME, re.IGNORECASE)
# Version 2 puts status, checksum, location, offset and file name after the type.
_VERSION_2_FIELDS = re.compile(rb" \S+ \S+ \S+ \d+ \S+$")


class _HeaderLines:
    """Searches for the line's end, which is distinctive, and then goes back to its URL."""

    def match(self, data: bytes | bytearray, start: int = 0) -> re.Match[bytes] | None:
        return _LINE.match(data, start)

    def search(
        self, data: bytes | bytearray, start: int = 0, end: int = sys.maxsize
    ) -> re.Match[bytes] | None:
        for found in _LINE_END.finditer(data, start, end):
            first = max(start, found.start() - _MAX_URL_BYTES)
            first = max(first, data.rfind(b"\n", first, found.start()) + 1)
            if data[first - 1 : first] == b"\n" and _ANY_URL_START.match(data, first):
                return _LINE.match(data, first, end)
            # After a cut, the rest of another record stands on the same line.
            urls = list(_URL_START.finditer(data, first, found.start()))[-1:]
            urls = urls or list(_ANY_URL_START.finditer(data, first, found.start()))[:1]
            if line := _LINE.match(data, urls[0].start() if urls else first, end):
                return line
        return None


def _parse_header(raw: bytes) -> Header | None:
    line = _LINE.match(raw)
    if not line:
        return None
    url, date = line[1].decode(errors=URL_BYTES), line[2].decode().ljust(14, "0")
    content_type = _VERSION_2_FIELDS.sub(b"", line[3]).decode("latin-1")
    fields = {
        "warc-type": "warcinfo" if url.startswith("filedesc:") else "response",
        "warc-target-uri": url,
        "warc-date": "{}{}{}{}-{}{}-{}{}T{}{}:{}{}:{}{}Z".format(*date),
        "content-type": content_type,
    }
    return Header(fields, raw, int(line[4]) if line[4].isdigit() else None)


ARC = Syntax("ARC", _HeaderLines(), re.compile(rb"\n"), _parse_header, b"\n")
