"""Takedown rules, and the one test of whether they cover an address."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple
from urllib.parse import quote

from indexer.common.web_addresses import address_key

RuleKind = Literal["url", "prefix", "host"]

DELIMITERS = "/?#%&=+"
"""Their escapes mean something else than they do."""

_KEY = re.compile(r"(.*?)\.?(:\d*)?([/?].*|)", re.DOTALL)
_ESCAPE_OR_UNSAFE = re.compile(r"%([0-9a-fA-F]{2})|[^!-~]")
_USUAL_PORTS = (":", ":80", ":443")


class Place(NamedTuple):
    """An `address_key` in parts, and the same however its characters are escaped."""

    host: str
    port: str
    rest: str

    @classmethod
    def of(cls, url: str) -> "Place":
        parts = _KEY.fullmatch(address_key(url))
        assert parts
        host, port, rest = parts.groups("")
        rest = _ESCAPE_OR_UNSAFE.sub(_one_spelling, rest) or "/"
        return cls(host.lower(), "" if port in _USUAL_PORTS else port, rest)

    def __str__(self) -> str:
        return "".join(self)


def _one_spelling(found: re.Match[str]) -> str:
    if not found[1]:
        return quote(found[0], errors="surrogatepass")
    character = chr(int(found[1], 16))
    return (
        character if "!" <= character <= "~" and character not in DELIMITERS else found[0].upper()
    )


class Rule(NamedTuple):
    kind: RuleKind
    value: str
    """A `Place` as text, or a host. Indexes store it, so its form never changes."""
    date: str = ""
    reason: str = ""

    @property
    def name(self) -> str:
        """Equal for rules that differ only in date and reason. It hides the address."""
        return hashlib.sha256(f"{self.kind} {self.value}".encode()).hexdigest()[:16]

    def __str__(self) -> str:
        return f"{self.kind} {self.value}"


class Takedowns:
    """Of rules with the same name, the last counts."""

    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        self.rules = {rule.name: rule for rule in rules}
        self.names = frozenset(self.rules)
        self._urls, self._hosts = set(self._values("url")), set(self._values("host"))
        # Without those that a shorter one covers, only the nearest before an address can begin it.
        self._prefixes: list[str] = []
        for prefix in sorted(self._values("prefix")):
            if not (self._prefixes and prefix.startswith(self._prefixes[-1])):
                self._prefixes.append(prefix)

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules.values())

    def without(self, others: "Takedowns") -> "Takedowns":
        return Takedowns(rule for name, rule in self.rules.items() if name not in others.names)

    def covers(self, url: str) -> bool:
        if not (self.rules and url):
            return False
        place = Place.of(url)
        key = str(place)
        nearest = bisect_right(self._prefixes, key)
        return (
            key in self._urls
            or (nearest > 0 and key.startswith(self._prefixes[nearest - 1]))
            or self._covers_host(place.host)
        )

    def _covers_host(self, host: str) -> bool:
        # So a rule for www.example.org takes example.org, but not the other hosts below that.
        host = f"www.{host}"
        while host and host not in self._hosts:
            host = host.partition(".")[2]
        return bool(host)

    def _values(self, kind: RuleKind) -> Iterator[str]:
        return (rule.value for rule in self if rule.kind == kind)
