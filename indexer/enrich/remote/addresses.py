"""Hosts and ports, as users type them."""

import re
from urllib.parse import urlsplit


def joined(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def split(address: str) -> tuple[str, int | None]:
    """Raises ValueError for anything but HOST or HOST:PORT."""
    parts = urlsplit(f"//{address}")
    if not (re.fullmatch(r"[\w.:\[\]-]+", address) and parts.hostname) or parts.port == 0:
        raise ValueError(address)
    parts.hostname.encode("idna")  # Refuses an empty or overlong label.
    return parts.hostname, parts.port
