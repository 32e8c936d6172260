"""The kinds of signal, and the keys by which they find their pages."""

import re
from dataclasses import dataclass
from enum import StrEnum
from unicodedata import normalize

from xxhash import xxh3_128_digest

from indexer.document.shard import Shard

KEY_BYTES = 16
MAX_ANCHORS = 1000
MAX_ANCHOR_CHARACTERS = 400

_HOST = re.compile(r"[^/]*//(?:[^/?#]*@)?([^/?#:]*)")


class Kind(StrEnum):
    """Named as the flags are."""

    SPAM = "spamranks"
    PAGE_RANK = "pageranks"
    ANCHORS = "anchortexts"


@dataclass(frozen=True)
class SideFile:
    kind: Kind
    file: Shard


def name_key(name: str) -> bytes:
    """Of an id or a URL. Side files write record ids both with and without their brackets."""
    return xxh3_128_digest(normalize("NFC", name.strip("<>")).encode(errors="replace"))


def host_key(host: str) -> bytes:
    return xxh3_128_digest(host.lower().rstrip(".").encode(errors="replace"), seed=1)


def page_keys(page_id: str, url: str) -> tuple[bytes, ...]:
    """Every key that a side file may use for a page, the most specific first."""
    host = _HOST.match(url)
    return name_key(page_id), name_key(url), host_key(host[1] if host else "")
