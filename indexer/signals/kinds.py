"""The kinds of signal, and the keys by which they find their pages."""

import re
from dataclasses import dataclass
from enum import StrEnum

from ada_url import idna_to_ascii
from xxhash import xxh3_128_digest

from indexer.common.composing import composed
from indexer.common.spreadsheets import whole_id
from indexer.document.document import uuid_bytes
from indexer.document.shard import Shard

KEY_BYTES = 16
MAX_ANCHORS = 1000
MAX_ANCHOR_CHARACTERS = 400
PAGE_NAMES = (
    r"(?:warc|trec|record|doc|document|page|target|clueweb\d*)*(?:id|uuid|url|uri|no|number|name)"
    r"|doc|document|page|key|target|host|hostname|hostrev",
    r"domain",
    r"address|link|(?:node|vertex)(?:id)?",
)
"""Of the column that names the page, the best first."""

# No registered domain has more, and a host may have any number.
_MOST_DOMAIN_LABELS = 6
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
    return f"//{_canonical(host)}"


def host_name_with_www(host: str) -> str:
    """Stands for www.HOST too, which Common Crawl's graphs of 2017 to 2025 list as HOST."""
    host = _canonical(host)
    return f"//{host}" if host.startswith("www.") else f"//[www.]{host}"


def domain_name(domain: str) -> str:
    """Stands for the domain itself and for every host below it."""
    return f"//*.{_canonical(domain)}"


def _canonical(host: str) -> str:
    if not host.isascii():
        host = idna_to_ascii(host.encode(errors="replace")).decode() or host
    return host.lower().rstrip(".")


def page_names(page_id: str, url: str) -> tuple[str, ...]:
    """Its id, its URL and its host, as side files name them."""
    host = _HOST.match(url)
    return page_id, url, host_name(host[1] if host else "")


def site_names(name_of_host: str) -> list[str]:
    """The names that stand for this host and others too, the most specific first."""
    host = name_of_host.removeprefix("//")
    labels = host.split(".")[-_MOST_DOMAIN_LABELS:]
    domains = (domain_name(".".join(labels[start:])) for start in range(len(labels) - 1))
    return [host_name_with_www(host.removeprefix("www.")), *domains]


def is_address(name: str) -> bool:
    return name[:9].lstrip("<").lower().startswith(("http://", "https://", "ftp://", "//"))


def key_of(name: str, uuid_prefix: str) -> bytes:
    """An id's key is its Webis UUID, which is all that a MapFile's keys tell of a page."""
    if is_address(name):
        return xxh3_128_digest(composed(name.strip("<>")).encode(errors="replace"))
    if name.startswith("urn:"):  # Side files often leave a record id's brackets out.
        name = f"<{name}>"
    return uuid_bytes(f"{uuid_prefix}:{whole_id(name)}".encode(errors="replace"))
