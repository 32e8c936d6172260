"""From what a user has typed or pasted to a rule. What may mean more than was meant is refused."""

import re
import unicodedata

from indexer.common.errors import SetupError
from indexer.common.takedowns import Place, Rule, RuleKind
from indexer.common.web_addresses import is_public_suffix

_PADDING = re.compile(r"^[\s\u200b\ufeff]+|[\s\u200b\ufeff]+$")
_WRAPPED = re.compile(r"<(.*)>|\"(.*)\"|'(.*)'")
_AUTHORITY = re.compile(r"(?:[a-z][a-z0-9+.-]*://|//)?([^/?#\\]*)(.*)", re.IGNORECASE)
_OTHER_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!//|\d+(?:[/?#]|$))", re.IGNORECASE)
_HOST = re.compile(r"[\w~-]+(?:\.[\w~-]+)*|\[[0-9a-f:.]+\]")
_WWW = re.compile(r"(?:.*@)?www\.", re.IGNORECASE)


def typed_rule(kind: RuleKind, typed: str) -> Rule:
    def refused(why: str) -> SetupError:
        return SetupError(f"`{kind}` cannot be {typed!r}: {why}.")

    text = _PADDING.sub("", typed)
    if wrapped := _WRAPPED.fullmatch(text):
        text = "".join(wrapped.groups("")).strip()
    if any(unicodedata.category(one) in ("Cc", "Cs") for one in text):
        raise refused("it has a line break or another control character. Give one value at a time")
    parts = _AUTHORITY.fullmatch(text)
    assert parts
    authority, rest = parts.groups()
    if "*" in authority or (kind == "prefix" and rest.endswith("*")):
        raise refused(
            "there are no wildcards. `host` takes the hosts below it too, and `prefix` all that "
            "begins with it. Write %2A for a star in a path"
        )
    # Only a scheme can say that the port is its usual one, and both of those are left out anyway.
    place = Place.of(f"http://{authority}{rest}")
    if not authority or _OTHER_SCHEME.match(text) or not _HOST.fullmatch(place.host):
        raise refused("it must begin with a host, as in example.org or https://example.org/")
    if kind == "url":
        return Rule(kind, str(place))
    if kind == "prefix":
        before, _, fragment = rest.partition("#")
        if fragment:
            raise refused("addresses are compared without the part from #. Leave that out")
        # An address loses an empty query, which would make /page? a prefix of /pages.
        return Rule(kind, str(place) + "?" * (before.endswith("?") and "?" not in place.rest))
    if place.port or rest not in ("", "/"):
        raise refused(f"give the host alone, {place.host}, or take a part of it with `prefix`")
    host = (
        f"www.{place.host}" if _WWW.match(unicodedata.normalize("NFKC", authority)) else place.host
    )
    if is_public_suffix(host):
        raise refused(
            "the sites below a public suffix belong to many owners. Name one of them, or take "
            "this one host with `prefix`"
        )
    return Rule(kind, host)
