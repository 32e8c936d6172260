"""Undoes transfer and content encodings. The headers are hints: crawlers and servers both lie."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from itertools import pairwise, product
from typing import NamedTuple

import brotli

from indexer.sources.compression.codecs import DECODING_ERRORS, DEFLATE, GZIP, ZLIB, ZSTD, Codec
from indexer.sources.media import ends_like_html, is_binary, looks_like_html, promises_page
from indexer.sources.warc.chunks import dechunk

BREAKS_OFF = "the body breaks off"

_CORRUPT = "the body's compressed data is corrupt"
_BLANK_LINE = re.compile(rb"\A\r?\n")
_NAME = re.compile(r"\w+")
_PLAIN_STARTS = (b"<!DOCTYPE", b"<!doctype", b"<html")
_MAX_LAYERS = 3
_STEP_BYTES = 2**14
# What compression can add to a very short text.
_WRAPPING_BYTES = 64
# What a page can lose to a crawler that changes its charset or its line ends.
_MOST_SHRINKAGE = 0.1


class Body(NamedTuple):
    data: bytes
    flaw: str = ""
    """Why a part is known to be missing."""


class _Inflated(NamedTuple):
    data: bytes
    """All that comes before an error or the limit."""
    flaw: str = ""
    has_rest: bool = False
    """Whether other bytes follow on the compressed ones."""


def decode_body(stored: bytes, headers: Mapping[str, str], limit: int) -> Body:
    """The body as its author wrote it. Inflating stops soon after `limit` bytes."""
    transfer = headers.get("transfer-encoding", "").lower()
    declared = _NAME.findall(f"{headers.get('content-encoding', '').lower()} {transfer}")
    body, breaks_off = dechunk(stored, declared="chunked" in transfer)
    is_as_sent = transfer.strip() in ("", "identity")
    flaw = BREAKS_OFF if breaks_off else _shortness(stored, headers) if is_as_sent else ""
    for layer in range(0 if body.startswith(_PLAIN_STARTS) else _MAX_LAYERS):
        if promises_page(headers.get("content-type", "")) and is_binary(body):
            declared = list(_WITHOUT_MAGIC)
        if not (inflated := _inflate(body, declared, limit)):
            break
        if len(inflated.data) > limit:
            return Body(inflated.data)
        # The end of a compressed stream is surer than any header.
        flaw = (flaw if layer else "") or inflated.flaw
        body, _ = dechunk(inflated.data, declared=False)
    # Servers often close the connection after a whole page, without ending its encoding.
    return Body(body, "" if flaw == BREAKS_OFF and ends_like_html(body) else flaw)


def lacks_text(body: bytes, missing: int) -> bool:
    """Takes the bytes by which a body falls short of a declared length."""
    return missing > (_MOST_SHRINKAGE * len(body) if missing > 0 and ends_like_html(body) else 0)


def _shortness(body: bytes, headers: Mapping[str, str]) -> str:
    length = headers.get("content-length", "").partition(",")[0]  # Proxies may repeat it.
    # The answer to HEAD has a length and no body.
    if not (body and length.isascii() and length.isdigit() and len(length) < 20):
        return ""
    # A crawler may store the body inflated, and leave the headers as they were.
    slack = _WRAPPING_BYTES if "content-encoding" in headers else 0
    is_short = lacks_text(body, int(length) - slack - len(body))
    return f"the body has {len(body)} of its {length} bytes" if is_short else ""


def _inflate(body: bytes, declared: list[str], limit: int) -> _Inflated | None:
    """Remove one layer of compression, if there is one."""
    # Common Crawl once put a blank line ahead of each body.
    blank = _BLANK_LINE.match(body)
    start = blank.end() if blank else 0
    for codec in (GZIP, ZSTD):
        if body.startswith(codec.magic, start):
            return _decode(codec, body[start:], limit)
    # These have no magic number, and a text can pass for the start of their streams.
    for name in reversed(declared):
        for decode, skipped in product(_WITHOUT_MAGIC.get(name, ()), {start, 0}):
            decoded, flaw, has_rest = inflated = decode(body[skipped:], limit)
            if decoded and not (flaw or has_rest):
                return inflated
            is_cut_text = flaw == BREAKS_OFF and len(decoded) > len(body) and not is_binary(decoded)
            if decoded and is_binary(body) and (looks_like_html(decoded) or is_cut_text):
                return inflated
            if len(decoded) > limit and not is_binary(decoded):
                return inflated
    return None


def _decode(codec: Codec, body: bytes, limit: int) -> _Inflated:
    decoder, decoded, unused = codec.decoder(), bytearray(), b""
    try:
        # An error takes its call's output with it, so gzip's checksum is a step of its own.
        checksum = max(0, len(body) - 8)
        for start, end in pairwise([*range(0, checksum, _STEP_BYTES), checksum, len(body)]):
            unused += body[start:end]
            while unused:
                if decoder.eof:
                    if not codec.magic or not codec.magic.startswith(unused[: len(codec.magic)]):
                        return _Inflated(bytes(decoded), has_rest=bool(unused.strip()))
                    decoder = codec.decoder()
                decoded += decoder.decompress(unused, limit + 1 - len(decoded))
                if len(decoded) > limit:
                    return _Inflated(bytes(decoded), has_rest=True)
                unused = decoder.unused_data if decoder.eof else b""
    except DECODING_ERRORS:
        return _Inflated(bytes(decoded), _CORRUPT)
    return _Inflated(bytes(decoded), "" if decoder.eof else BREAKS_OFF)


def _decode_brotli(body: bytes, limit: int) -> _Inflated:
    decoder = brotli.Decompressor()
    try:
        decoded = decoder.process(body, output_buffer_limit=limit + 1)
    except brotli.error:
        return _Inflated(b"", _CORRUPT)
    return _Inflated(decoded, "" if decoder.is_finished() else BREAKS_OFF)


# Servers send "deflate" both with and without zlib's wrapping, and sometimes call it gzip.
_DEFLATES = (partial(_decode, ZLIB), partial(_decode, DEFLATE))
_WITHOUT_MAGIC: dict[str, tuple[Callable[[bytes, int], _Inflated], ...]] = {
    "br": (_decode_brotli,),
    "deflate": _DEFLATES,
    "gzip": _DEFLATES,
}
