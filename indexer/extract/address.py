"""The parts of a page's address."""

import re
from typing import NamedTuple

from ada_url import parse_url

_LOOSE_URL = re.compile(r"(?:[^:/?#]*:)?/*(?:[^/?#]*@)?(\[[^/?#]*\]|[^:/?#]*)[^/?#]*(.*)", re.S)


class Address(NamedTuple):
    hostname: str
    path: str
    query_string: str


def split_address(url: str) -> Address:
    try:
        return _parse(url)
    except ValueError:
        # Crawlers fetch what browsers refuse, such as port 99999 or a host with a space.
        host, rest = _LOOSE_URL.findall(url)[0]
        return _parse(f"http://host{rest}")._replace(hostname=host.lower())


def _parse(url: str) -> Address:
    parts = parse_url(url, attributes=("hostname", "pathname", "search"))
    return Address(parts["hostname"], parts["pathname"], parts["search"][1:])
