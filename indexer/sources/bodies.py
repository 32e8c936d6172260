"""Undoes transfer and content encodings. The headers are hints: crawlers and servers both lie."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from itertools import pairwise, product

import brotli

from indexer.sources.chunks import dechunk
from indexer.sources.codecs import DECODING_ERRORS, DEFLATE, GZIP, ZLIB, ZSTD, Codec
from indexer.sources.media import is_binary, looks_like_html, promises_page

_BLANK_LINE = re.compile(rb"\A\r?\n")
_NAME = re.compile(r"\w+")
_PLAIN_STARTS = (b"<!DOCTYPE", b"<!doctype", b"<html")
_MAX_LAYERS = 3
_STEP_BYTES = 2**14


def decode_body(body: bytes, headers: Mapping[str, str], limit: int) -> bytes:
    """The body as its author wrote it. Inflating stops soon after `limit` bytes."""
    transfer = headers.get("transfer-encoding", "").lower()
    declared = _NAME.findall(f"{headers.get('content-encoding', '').lower()} {transfer}")
    body = dechunk(body, declared="chunked" in transfer)
    if body.startswith(_PLAIN_STARTS):
        return body
    for _ in range(_MAX_LAYERS):
        if promises_page(headers.get("content-type", "")) and is_binary(body):
            declared = list(_WITHOUT_MAGIC)
        decoded = _inflate(body, declared, limit)
        if not decoded:
            break
        if len(decoded) > limit:
            return decoded
        body = dechunk(decoded, declared=False)
    return body


def _inflate(body: bytes, declared: list[str], limit: int) -> bytes:
    """Remove one layer of compression. Empty if there is none."""
    # Common Crawl once put a blank line ahead of each body.
    blank = _BLANK_LINE.match(body)
    start = blank.end() if blank else 0
    for codec in (GZIP, ZSTD):
        if body.startswith(codec.magic, start):
            return _decode(codec, body[start:], limit)[0]
    # These have no magic number, and a text can pass for the start of their streams.
    for name in reversed(declared):
        for decode, skipped in product(_WITHOUT_MAGIC.get(name, ()), {start, 0}):
            decoded, whole = decode(body[skipped:], limit)
            if decoded and (whole or (is_binary(body) and looks_like_html(decoded))):
                return decoded
            if len(decoded) > limit and not is_binary(decoded):
                return decoded
    return b""


def _decode(codec: Codec, body: bytes, limit: int) -> tuple[bytes, bool]:
    """Returns all that comes before an error or the limit, and whether that was the whole body."""
    decoder, decoded, unused = codec.decoder(), bytearray(), b""
    try:
        # An error takes its call's output with it, so gzip's checksum is a step of its own.
        checksum = max(0, len(body) - 8)
        for start, end in pairwise([*range(0, checksum, _STEP_BYTES), checksum, len(body)]):
            unused += body[start:end]
            while unused:
                if decoder.eof:
                    if not codec.magic or not codec.magic.startswith(unused[: len(codec.magic)]):
                        return bytes(decoded), not unused.strip()
                    decoder = codec.decoder()
                decoded += decoder.decompress(unused, limit + 1 - len(decoded))
                if len(decoded) > limit:
                    return bytes(decoded), False
                unused = decoder.unused_data if decoder.eof else b""
    except DECODING_ERRORS:
        return bytes(decoded), False
    return bytes(decoded), decoder.eof


def _decode_brotli(body: bytes, limit: int) -> tuple[bytes, bool]:
    decoder = brotli.Decompressor()
    try:
        return decoder.process(body, output_buffer_limit=limit + 1), decoder.is_finished()
    except brotli.error:
        return b"", False


# Servers send "deflate" both with and without zlib's wrapping, and sometimes call it gzip.
_DEFLATES = (partial(_decode, ZLIB), partial(_decode, DEFLATE))
_WITHOUT_MAGIC: dict[str, tuple[Callable[[bytes, int], tuple[bytes, bool]], ...]] = {
    "br": (_decode_brotli,),
    "deflate": _DEFLATES,
    "gzip": _DEFLATES,
}
