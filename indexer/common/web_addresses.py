"""When two addresses of the crawled web are the same page, and whose site they are on."""

import re
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

from ada_url import parse_url

SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
_LOOSE = re.compile(r"(?:[^/?#]*@)?([^/?#]*)/?([^#]*)")
_NUMERIC_HOST = re.compile(r"[0-9.]+|\[.*\]")


def address_key(url: str) -> str:
    """As in example.org:8080/a?b, without scheme, account, www and fragment, as replay tools go.

    The scheme may be left out, as people do when they type an address.
    """
    url = url.strip()
    url = url if SCHEME.match(url) else f"http://{url}"
    with suppress(ValueError):
        parts = parse_url(url, attributes=("host", "pathname", "search"))
        return f"{parts['host'].removeprefix('www.')}{parts['pathname']}{parts['search']}"
    # Crawlers fetch what browsers refuse, such as port 99999.
    host, rest = _LOOSE.findall(url.partition("://")[2])[0]
    return f"{host.lower().removeprefix('www.')}/{rest}"


@lru_cache(4096)
def registered_domain(hostname: str) -> str:
    """By the Public Suffix List. A host that has none, such as an IP address, stands for itself."""
    host = hostname.removesuffix(".")
    if not host or _NUMERIC_HOST.fullmatch(host):
        return host
    return _public_suffixes("xn--" in host).privatesuffix(host) or host


def is_public_suffix(hostname: str) -> bool:
    """As org and co.uk are. A lone name that the list lacks, such as intranet, is not."""
    suffixes = _public_suffixes("xn--" in hostname)
    return bool(suffixes.publicsuffix(hostname, accept_unknown=False) == hostname)


@cache
def _public_suffixes(with_punycode: bool) -> Any:
    """Two thirds of the time to load them go into Punycode."""
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_encoded_idn=with_punycode)
