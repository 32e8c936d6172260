"""Ids and versions by which a server keeps only the newest capture of each address.

Both are stored in users' indexes, so neither may ever change.
"""

import re
from datetime import datetime
from hashlib import sha256

from indexer.document.document import Document, webis_uuid

_URL = re.compile(r"(?P<site>[^/?#]*//[^/?#]*)?/?(?P<rest>[^#]*)")
_USUAL_PORT = re.compile(r"^(http://.*):80$|^(https://.*):443$")
# A version has 63 bits. 34 of them count the seconds up to the year 2514.
_TIE_BITS, _LAST_SECOND = 29, 2**34 - 1


def address_uuid(prefix: str, url: str) -> str:
    """The same for the spellings of an address that no server can tell apart."""
    parts = _URL.match(url)
    assert parts
    site = _USUAL_PORT.sub(r"\1\2", (parts["site"] or "").lower())
    address = f"{site}/{parts['rest']}"
    return webis_uuid(prefix, address.encode(errors="backslashreplace").decode())


def capture_version(document: Document) -> int:
    """Higher for a later capture. Within a second, and among the undated, the id decides."""
    date = document.warc_date or document.date
    second = _second(date) if date else 0
    digest = sha256(document.id.encode(errors="backslashreplace")).digest()
    return second << _TIE_BITS | int.from_bytes(digest[:4]) >> (32 - _TIE_BITS)


def is_before(version: int, date: str) -> bool:
    """Whether a capture is from an earlier second. Raises ValueError for what is no date."""
    return version >> _TIE_BITS < _second(date)


def _second(date: str) -> int:
    return min(max(int(datetime.fromisoformat(date).timestamp()), 1), _LAST_SECOND)


def newer_is_stored(conflict: str, version: int) -> bool:
    """False also if the server words the conflict otherwise, which costs one more request."""
    stored = re.search(r"current version \[(\d+)\]", conflict)
    return stored is not None and int(stored[1]) > version
