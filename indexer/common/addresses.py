"""The addresses of servers, as users type them."""

import re
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

_ADDRESS = re.compile(r"(?:(\w+)://)?(?:(.*)@)?([^/?#]*)([^?#]*)(?:\?([^#]*))?.*", re.DOTALL)
_SCHEME_PORTS = {"http": 80, "https": 443}


class Address(NamedTuple):
    scheme: str
    account: tuple[str, str]
    """The user and the password, either of which may be empty."""
    host: str
    port: int
    path: str
    query: str

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{joined(self.host, self.port)}"


def parse_address(typed: str, usual_scheme: str, usual_port: int) -> Address:
    """One HOST, HOST:PORT or HTTP URL. Else a ValueError: quote neither it nor the address.

    A mistyped address can hold a password in any of its parts.
    """
    match = _ADDRESS.fullmatch(typed)
    assert match
    typed_scheme, account, place, path, query = match.groups("")
    scheme = (typed_scheme or usual_scheme).lower()
    if scheme not in _SCHEME_PORTS or "," in path:
        raise ValueError
    host, port = split(place)
    port = port or (_SCHEME_PORTS[scheme] if typed_scheme else usual_port)
    user, _, password = map(unquote, account.partition(":"))
    return Address(scheme, (user, password), host, port, path.rstrip("/"), query)


def joined(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def split(address: str) -> tuple[str, int | None]:
    """Raises ValueError for anything but HOST or HOST:PORT."""
    parts = urlsplit(f"//{address}")
    if not (re.fullmatch(r"[\w.:\[\]-]+", address) and parts.hostname) or parts.port == 0:
        raise ValueError(address)
    parts.hostname.encode("idna")  # Refuses an empty or overlong label.
    return parts.hostname, parts.port
