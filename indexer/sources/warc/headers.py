"""The syntax of WARC headers."""

import re

from indexer.sources.record import URL_BYTES, Header, Syntax

# The field after the version line tells a record from a page that speaks of WARC.
_RECORD_START = re.compile(rb"WARC/[01]\.\d\d?[ \t]*\r?\n[\w-]{1,80}[ \t]*:")
_FOLD = re.compile(r"\r?\n[ \t]+")


def _parse_header(raw: bytes) -> Header | None:
    text = raw.decode(errors=URL_BYTES)
    if "\n " in text or "\n\t" in text:
        text = _FOLD.sub(" ", text)
    fields = {}
    for line in text.split("\n")[1:]:
        name, colon, value = line.partition(":")
        if colon:
            fields[name.rstrip().lower()] = value.strip()
    if "warc-type" not in fields:
        return None
    length = fields.get("content-length", "")
    is_number = length.isascii() and length.isdigit() and len(length) < 30
    return Header(fields, raw, int(length) if is_number else None)


WARC = Syntax("WARC", _RECORD_START, re.compile(rb"\n\r?\n"), _parse_header, b"\r\n\r\n")
