"""Tells what a body is, since its declared type may be missing or wrong."""

import re
from functools import lru_cache

from indexer.document.capture import HTML, OFFICE, PDF, TEXT, XHTML
from indexer.sources.office_types import OFFICE_STARTS, may_be_office, office_type

SNIFFED_BYTES = 2048

_PAGE_TYPES = (HTML, XHTML, TEXT)
_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+")
_VAGUE_TYPES = frozenset(
    ["", "application/octet-stream", "application/unknown", "unknown/unknown", "content/unknown"]
)
PROLOGUE = rb"(?:\xef\xbb\xbf|\s|<\?xml[^>]*>|<!--.*?-->)*+"
_HTML_DOCUMENT = re.compile(PROLOGUE + rb"<(?:!doctype\s+html|html|head)[\s>]", re.I | re.S)
_HTML_TAG = re.compile(
    rb"<(?:html|head|body|title|meta|script|style|frameset|table|div|font|h[1-6]|br|[abp])[\s/>]",
    re.IGNORECASE,
)
_BINARY_MAGIC = (b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"PK\x03\x04")
_UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")
# Escape shifts between character sets in ISO 2022.
_CONTROL_BYTES = bytes(set(range(32)) - set(b"\t\n\f\r\x1b"))


@lru_cache(256)
def declared_type(content_type: str) -> str:
    found = _MEDIA_TYPE.search(content_type)
    return found[0].lower() if found else ""


def promises_page(content_type: str) -> bool:
    return declared_type(content_type) in _PAGE_TYPES


def may_label_page(content_type: str) -> bool:
    """Where there is no body to look at."""
    declared = declared_type(content_type)
    return declared in (*_PAGE_TYPES, *_VAGUE_TYPES, *OFFICE, PDF) or declared.endswith("html")


def looks_like_html(body: bytes) -> bool:
    return bool(_HTML_TAG.search(body, 0, SNIFFED_BYTES))


def ends_like_html(body: bytes) -> bool:
    """Caches add comments after the end."""
    _, end_tag, rest = body[-SNIFFED_BYTES:].lower().rpartition(b"</html>")
    rest = rest.strip()
    return bool(end_tag) and (not rest or (rest.startswith(b"<!--") and rest.endswith(b"-->")))


def is_binary(body: bytes) -> bool:
    start = body[:SNIFFED_BYTES]
    if start.startswith(_BINARY_MAGIC):
        return True
    # A tenth of compressed bytes are control bytes. Real pages hold stray ones.
    controls = len(start) - len(start.translate(None, _CONTROL_BYTES))
    return controls * 30 > len(start) and not looks_like_html(start)


def may_be_page(content_type: str, start: bytes) -> bool:
    if start.startswith(OFFICE_STARTS) and may_be_office(declared_type(content_type), start):
        return True
    return bool(page_type(content_type, start))


def page_type(content_type: str, body: bytes) -> str | None:
    """The media type to read a body as, or None if it is no page."""
    declared, start = declared_type(content_type), body[:SNIFFED_BYTES]
    if start.startswith(OFFICE_STARTS) and (office := office_type(declared, body)):
        return office
    if start.startswith(_UTF_16_MARKS) or "utf-16" in content_type.lower():
        start = start.replace(b"\0", b"").lstrip(b"\xff\xfe")
        if declared in _PAGE_TYPES:
            return declared
    if start.lstrip().startswith(b"%PDF-") or (declared == PDF and b"%PDF-" in start):
        return PDF
    is_document = _HTML_DOCUMENT.match(start)
    if not is_document and is_binary(start):
        return None
    if declared in (HTML, XHTML):
        return declared
    if is_document:
        return HTML
    if declared in _VAGUE_TYPES or declared.endswith("html"):
        if looks_like_html(start):
            return HTML
        return None if declared else TEXT
    return TEXT if declared == TEXT else None
