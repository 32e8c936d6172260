"""Deduplicated crawls, for tests."""

import hashlib
from base64 import b32encode

from tests.archives import HTML, gzipped, html, record, response

SITE = "http://example.org"


def digest_of(body):
    return f"sha1:{b32encode(hashlib.sha1(body).digest()).decode()}"


def date_of(month):
    return f"2024-{month:02}-15T10:00:00Z"


def capture(path, month, text, content_type=HTML, status="200 OK", headers=None, **fields):
    """`text` is the number of a page, or a body."""
    body = text if isinstance(text, bytes) else html(text)
    own = {"WARC_Date": date_of(month), "WARC_Payload_Digest": digest_of(body)} | fields
    own = {name: value for name, value in own.items() if value}
    block = response(body, content_type, status, **(headers or {}))
    return record(block, url=f"{SITE}/{path}", name=f"{path}-{month}", **own)


def revisit(path, month, text=None, content_type=HTML, status="200 OK", block=None, **fields):
    own = {"WARC_Date": date_of(month), "WARC_Truncated": "length"}
    if text is not None:
        own["WARC_Payload_Digest"] = digest_of(text if isinstance(text, bytes) else html(text))
    block = response(b"", content_type, status) if block is None else block
    return record(
        block, kind="revisit", url=f"{SITE}/{path}", name=f"{path}-{month}", **own | fields
    )


def ending(path, month, status="404 Not Found", **headers):
    return capture(path, month, b"<p>No such page.</p>", status=status, headers=headers)


def write_months(folder, *months):
    """Returns the files, one for each list of records."""
    folder.mkdir(exist_ok=True)
    files = [folder / f"2024-{number:02}.warc.gz" for number in range(1, len(months) + 1)]
    for file, records in zip(files, months, strict=True):
        file.write_bytes(gzipped(records))
    return files


def name_of(document):
    return document["warc_record_id"].removeprefix("<urn:test:").removesuffix(">")


def titles(documents):
    """By the capture's name, such as about-2. No name may be there twice."""
    found = {
        name_of(each): next(value for name, value in each.items() if name.startswith("title"))
        for each in documents
    }
    assert len(found) == len(documents)
    return found


def checked(summary):
    assert not summary.errors
    assert summary.records == summary.indexed + sum(summary.skipped.values()) + summary.failed
    assert all(count > 0 for count in summary.skipped.values())
    return summary
