"""The parts of a page's address."""

import re
from typing import NamedTuple

from ada_url import parse_url

_LOOSE_URL = re.compile(r"(?:[^:/?#]*:)?/*(?:[^/?#]*@)?(\[[^/?#]*\]|[^:/?#]*)[^/?#]*(.*)", re.S)
# Most addresses are as a browser would write them already, and this is much cheaper than a parse.
_NORMAL_URL = re.compile(
    r"https?://(?!.*xn--)((?:[a-z0-9-]++\.)++[a-z]++)((?:/(?!\.|%2[eE])[\w.~%+,:;=@-]*+)++)"
    r"(?:\?([\w.~%+,:;=@&/-]*+))?",
    re.A,
)


class Address(NamedTuple):
    hostname: str
    path: str
    query_string: str


def is_normal(url: str) -> bool:
    """True only for a web address that a browser would leave as it is. It has no fragment."""
    return bool(_NORMAL_URL.fullmatch(url))


def split_address(url: str) -> Address:
    if normal := _NORMAL_URL.fullmatch(url):
        return Address(*normal.groups(""))
    try:
        return _parse(url)
    except ValueError:
        # Crawlers fetch what browsers refuse, such as port 99999 or a host with a space.
        host, rest = _LOOSE_URL.findall(url)[0]
        return _parse(f"http://host{rest}")._replace(hostname=host.lower())


def _parse(url: str) -> Address:
    parts = parse_url(url, attributes=("hostname", "pathname", "search"))
    return Address(parts["hostname"], parts["pathname"], parts["search"][1:])
