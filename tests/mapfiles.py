"""Writes Webis MapFiles, for tests."""

import bz2
import gzip
import json
import struct
import zlib

import cramjam
import lz4.block

from indexer.document.document import webis_uuid
from indexer.sources.compression.codecs import zstd

SYNC = bytes(range(100, 116))
MARK = b"\xff" * 4 + SYNC


def framed(compress):
    def frame(data):
        parts = [bytes(compress(data[start : start + 300])) for start in range(0, len(data), 300)]
        return struct.pack(">I", len(data)) + b"".join(struct.pack(">I", len(p)) + p for p in parts)

    return frame


CODECS = {
    "Default": zlib.compress,
    "Gzip": gzip.compress,
    "BZip2": bz2.compress,
    "ZStandard": zstd.compress,
    "Snappy": framed(cramjam.snappy.compress_raw),
    "Lz4": framed(lambda data: lz4.block.compress(data, store_size=False)),
}


def number(value):
    size = (value.bit_length() + 7) // 8
    return bytes([value]) if value < 128 else bytes([144 - size]) + value.to_bytes(size)


def text(data):
    return number(len(data)) + data


def pair(name, body, encoding="plain", prefix="corpus", **headers):
    value = {
        "metadata": {
            "WARC-Type": "response",
            "WARC-TREC-ID": f"doc-{name}",
            "WARC-Target-URI": f"http://example.org/{name}",
        },
        "payload": {
            "headers": {"__HTTP_STATUS__": "HTTP/1.1 200 OK", "Content-Type": "text/html"}
            | {header.replace("_", "-"): content for header, content in headers.items()},
            "body": body,
            "encoding": encoding,
        },
    }
    return text(webis_uuid(prefix, f"doc-{name}").encode()), text(json.dumps(value).encode())


def header(codec, in_blocks):
    classes = text(b"org.apache.hadoop.io.Text") * 2
    name = text(f"org.apache.hadoop.io.compress.{codec}Codec".encode()) if codec else b""
    return b"SEQ\x06" + classes + bytes([bool(codec), in_blocks]) + name + bytes(4) + SYNC


def block(pairs, codec="BZip2"):
    buffers = []
    for column in zip(*pairs, strict=True):
        buffers += [b"".join(number(len(each)) for each in column), b"".join(column)]
    return MARK + number(len(pairs)) + b"".join(text(CODECS[codec](each)) for each in buffers)


def single(key, value, codec=""):
    value = CODECS[codec](value) if codec else value
    return struct.pack(">II", len(key) + len(value), len(key)) + key + value


def mapfile(pairs, codec="BZip2", in_blocks=True):
    if in_blocks:
        parts = [block(pairs[start : start + 2], codec) for start in range(0, len(pairs), 2)]
    else:
        parts = [MARK * (n % 2) + single(*each, codec) for n, each in enumerate(pairs)]
    return header(codec, in_blocks) + b"".join(parts)
