"""Undoes transfer and content encodings. The headers are hints: crawlers and servers both lie."""

import re
from collections.abc import Callable, Mapping
from functools import partial

import brotli

from indexer.sources.codecs import DECODING_ERRORS, DEFLATE, GZIP, ZLIB, ZSTD, Codec
from indexer.sources.media import is_binary

_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,8})[ \t]*(?:;[^\r\n]{0,200})?\r?\n")
_LINE_BREAKS = (b"\r\n", b"\n")
_MAX_LAYERS = 3
_STEP_BYTES = 2**14


def decode_body(body: bytes, headers: Mapping[str, str], limit: int) -> bytes:
    """The body as its author wrote it. Inflating stops soon after `limit` bytes."""
    transfer = headers.get("transfer-encoding", "").lower()
    declared = re.findall(r"\w+", f"{headers.get('content-encoding', '').lower()} {transfer}")
    body = _dechunk(body, declared="chunked" in transfer)
    for _ in range(_MAX_LAYERS):
        decoded = _inflate(body, declared, limit)
        if not decoded:
            break
        body = decoded
        if len(body) > limit:
            break
    return body


def _dechunk(body: bytes, declared: bool) -> bytes:
    chunks: list[bytes] = []
    position = 0
    while line := _CHUNK_SIZE.match(body, position):
        end = line.end() + int(line[1], 16)
        if end == line.end():
            if chunks or not body[end:].strip():
                return b"".join(chunks)
            break
        cut_off = end >= len(body) - 1 and line[0].endswith(b"\r\n")
        if not (cut_off or body.startswith(_LINE_BREAKS, end)):
            break
        chunks.append(body[line.end() : end])
        position = end
    # Without the last chunk, only the header tells this from a text that starts with a number.
    return b"".join([*chunks, body[position:]]) if declared and chunks else body


def _inflate(body: bytes, declared: list[str], limit: int) -> bytes:
    """Remove one layer of compression. Empty if there is none."""
    # Common Crawl once put a blank line ahead of each body.
    start = 2 if body.startswith(b"\r\n") else 0
    for codec in (GZIP, ZSTD):
        if body.startswith(codec.magic, start):
            return _decode(codec, body[start:], limit)[0]
    # These have no magic number, and a text can pass for the start of their streams.
    for name in reversed(declared):
        for decode in _WITHOUT_MAGIC.get(name, ()):
            decoded, whole = decode(body, limit)
            if decoded and (whole or (is_binary(body) and not is_binary(decoded))):
                return decoded
    return b""


def _decode(codec: Codec, body: bytes, limit: int) -> tuple[bytes, bool]:
    """Returns all that comes before an error or the limit, and whether that was the whole body."""
    decoder, decoded, unused = codec.decoder(), bytearray(), b""
    try:
        for start in range(0, len(body), _STEP_BYTES):
            unused += body[start : start + _STEP_BYTES]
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
