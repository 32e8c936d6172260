"""The kinds of signal, and the keys by which they find their pages."""

import re
from dataclasses import dataclass
from enum import StrEnum
from unicodedata import normalize

from xxhash import xxh3_128_digest

from indexer.document.document import uuid_bytes
from indexer.document.shard import Shard

KEY_BYTES = 16
MAX_ANCHORS = 1000
MAX_ANCHOR_CHARACTERS = 400

_HOST = re.compile(r"[^/]*//(?:[^/?#]*@)?(\[[^/?#\]]*\]|[^/?#:]*)")


class Kind(StrEnum):
    """Named as the flags are."""

    SPAM = "spamranks"
    PAGE_RANK = "pageranks"
    ANCHORS = "anchortexts"


@dataclass(frozen=True)
class SideFile:
    kind: Kind
    file: Shard


def host_name(host: str) -> str:
    """How a host stands among ids and URLs."""
    return f"//{host.lower().rstrip('.')}"


def page_names(page_id: str, url: str) -> tuple[str, ...]:
    """Every name that a side file may use for a page, the most specific first."""
    host = _HOST.match(url)
    return page_id, url, host_name(host[1] if host else "")


def is_address(name: str) -> bool:
    return name[:9].lstrip("<").lower().startswith(("http://", "https://", "ftp://", "//"))


def key_of(name: str, uuid_prefix: str) -> bytes:
    """An id's key is its Webis UUID, which is all that a MapFile's keys tell of a page."""
    if is_address(name):
        return xxh3_128_digest(normalize("NFC", name.strip("<>")).encode(errors="replace"))
    if name.startswith("urn:"):  # Side files often leave a record id's brackets out.
        name = f"<{name}>"
    return uuid_bytes(f"{uuid_prefix}:{name}".encode(errors="replace"))
