"""URLs as 64-bit keys, on which a link and the record of its target agree."""

import re
from functools import lru_cache
from typing import NamedTuple

from ada_url import join_url, normalize_url
from xxhash import xxh3_64_intdigest

from indexer.common.composing import composed
from indexer.extract.text import storable
from indexer.signals.kinds import page_names

_SCHEMES = ("http://", "https://", "ftp://")
_ESCAPE = re.compile(rb"%([0-9a-fA-F]{2})")
_DELIMITERS = b"/?#&=+;%"
_MAX_NAME_CHARACTERS = 8192
_UNWRITABLE = re.compile(r"[\t\r\n]")


class Address(NamedTuple):
    url: int
    host: int


class Page(NamedTuple):
    address: Address
    name: str
    """What a side file must call the page for the join to find it."""
    host_name: str
    """The same for its host. Empty where a side file cannot hold it."""


def page_at(recorded_url: str, page_id: str) -> Page:
    # Spellings that the join takes for one must be one node, or it would add their ranks up.
    url = composed(storable(recorded_url).strip("<>")).strip()
    try:
        address = _address(normalize_url(url).partition("#")[0])
    except ValueError:  # Crawlers fetch what browsers refuse.
        address = _address(url)
    writable = len(url) <= _MAX_NAME_CHARACTERS and not _UNWRITABLE.search(url)
    host = _host_of(url)
    return Page(
        address,
        url if writable else " ".join(storable(page_id).split()),
        host if host.isprintable() and '"' not in host else "",
    )


def absolute(base: str, reference: str) -> str:
    """Without the fragment. Empty if the reference leads to no web address."""
    try:
        url: str = join_url(base, reference)
    except ValueError:
        try:
            url = normalize_url(reference)  # The fault may be the base's.
        except ValueError:
            return ""
    return url.partition("#")[0] if url.startswith(_SCHEMES) else ""


def resolve(base: str, reference: str) -> Address | None:
    url = absolute(base, reference)
    return _address(url) if url else None


def _address(url: str) -> Address:
    spelled = url.encode()
    if "%" in url:
        spelled = _ESCAPE.sub(_unescaped, spelled)
    site_end = url.find("/", len("https://"))
    return Address(xxh3_64_intdigest(spelled), _host_key(url[:site_end] if site_end > 0 else url))


def _unescaped(escape: re.Match[bytes]) -> bytes:
    """Crawlers differ from browsers in what they escape, and in the case of the digits."""
    byte = bytes.fromhex(escape[1].decode())
    return escape[0].upper() if byte in _DELIMITERS else byte


@lru_cache(4096)
def _host_key(site: str) -> int:
    return xxh3_64_intdigest(_host_of(site).encode())


def _host_of(url: str) -> str:
    return page_names("", url)[-1].removeprefix("//")
