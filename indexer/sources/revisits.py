"""What a revisit says of the capture that has its payload, and whether a record is that one."""

import hashlib
import re
from base64 import b32encode
from contextlib import suppress
from http import HTTPStatus
from typing import NamedTuple

from indexer.sources.captures import response_of
from indexer.sources.limits import MAX_INFLATED_BYTES
from indexer.sources.record import Record
from indexer.sources.warc.bodies import decode_body
from indexer.sources.warc.http import Response, header_of

_USUAL_DIGEST = re.compile(r"sha1:[A-Z2-7]{32}")
_DIGEST_BYTES = {"md5": 16, "sha1": 20, "sha256": 32, "sha512": 64}
_SECONDS = len("2020-02-03T04:05:06")


class Reference(NamedTuple):
    """Crawlers give any of these."""

    record_id: str
    url: str
    """The original's, which need not be the revisit's."""
    date: str
    """The original's, as it is written."""
    digest: str
    """In its normal form."""
    is_unmodified: bool
    """Whether it rests on the server's word, and the crawler has not seen the payload."""
    etag: str


def reference_of(record: Record, response: Response | None) -> Reference:
    fields, digest = record.fields, normal_digest(record.fields.get("warc-payload-digest", ""))
    is_unmodified = fields.get("warc-profile", "").endswith("server-not-modified") or bool(
        response and response.status == HTTPStatus.NOT_MODIFIED
    )
    if is_unmodified and digest == _digest_of(b"", digest):  # That of the answer's own body.
        digest = ""
    etag = fields.get("warc-etag") or (header_of(record.block, "etag") if is_unmodified else "")
    url = fields.get("warc-refers-to-target-uri", "").removeprefix("<").removesuffix(">")
    named = bare_id(fields.get("warc-refers-to", ""))
    date = fields.get("warc-refers-to-date", "")
    return Reference(named, url or record.url, date, digest, is_unmodified, etag)


def bare_id(record_id: str) -> str:
    return record_id.strip("<>")


def normal_digest(stated: str) -> str:
    """Crawlers write base 32 or hexadecimal, in either case."""
    if not stated or _USUAL_DIGEST.fullmatch(stated):
        return stated
    algorithm, _, value = stated.rpartition(":")
    algorithm, value = algorithm.lower().replace("-", "") or "sha1", value.upper().rstrip("=")
    if len(value) == 2 * _DIGEST_BYTES.get(algorithm, -1):
        with suppress(ValueError):
            return _written(algorithm, bytes.fromhex(value))
    return f"{algorithm}:{value}"


def is_original(record: Record, reference: Reference) -> bool:
    fields, digest = record.fields, reference.digest
    if record.type not in ("response", "resource"):
        return False
    if reference.record_id and reference.record_id == bare_id(fields.get("warc-record-id", "")):
        return True
    stated = normal_digest(fields.get("warc-payload-digest", ""))
    if digest and stated.partition(":")[0] == digest.partition(":")[0]:
        return stated == digest
    if record.url != reference.url:
        return False
    if reference.date:
        return reference.date[:_SECONDS] == fields.get("warc-date", "")[:_SECONDS]
    if digest:  # ARC has no digests.
        return _has_digest(response_of(record), digest)
    etag = header_of(record.block, "etag")
    return reference.is_unmodified and (
        not (etag and reference.etag)
        or etag.removeprefix("W/") == reference.etag.removeprefix("W/")
    )


def _has_digest(response: Response, digest: str) -> bool:
    """Some crawlers take the chunks apart first."""
    chunking = {"transfer-encoding": response.headers.get("transfer-encoding", "")}
    joined = decode_body(response.body, chunking, MAX_INFLATED_BYTES).data
    return digest in (_digest_of(response.body, digest), _digest_of(joined, digest))


def _digest_of(payload: bytes, like: str) -> str:
    if (algorithm := like.partition(":")[0]) not in _DIGEST_BYTES:
        return ""
    return _written(algorithm, hashlib.new(algorithm, payload, usedforsecurity=False).digest())


def _written(algorithm: str, value: bytes) -> str:
    return f"{algorithm}:{b32encode(value).decode().rstrip('=')}"
