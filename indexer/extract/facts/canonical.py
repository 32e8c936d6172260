"""The address that a page names as its own."""

import re
from collections.abc import Iterable, Iterator

from ada_url import join_url, normalize_url

from indexer.extract.address import is_normal

MAX_URL = 2048

_LINK = re.compile(r'<([^<>]*+)>((?:[^<",]++|"[^"]*+")*+)')
_IS_CANONICAL = re.compile(r';\s*rel\s*=\s*(?:"(?:[^"]*\s)?)?canonical\b', re.I)
# A host without a dot is nearly always the start of a path, after a slash too many.
_WEB_URL = re.compile(r"https?://(?=[^/]*[.:]|localhost/)[^/@]+/")
# What a template leaves where it has no value.
_UNFILLED = re.compile(r"\{\{|\$\{|<[%?]")
_NO_VALUES = ("undefined", "null", "none")
_BARE_HOST = re.compile(r"www\.[\w.-]+(?:/|$)")


def web_address(reference: str, base: str) -> str:
    """Absolute and without a fragment. Nothing unless it is http or https."""
    reference = reference.strip()
    if not 0 < len(reference) <= MAX_URL or reference.rpartition("/")[2].lower() in _NO_VALUES:
        return ""
    if is_normal(reference):
        return reference
    if _UNFILLED.search(reference):
        return ""
    try:
        if reference.startswith(("http://", "https://")):
            url: str = normalize_url(reference)
        else:
            url = join_url(base, f"//{reference}" if _BARE_HOST.match(reference) else reference)
    except ValueError:
        return ""
    return url.partition("#")[0] if _WEB_URL.match(url) and len(url) <= MAX_URL else ""


def only_address(references: Iterable[str], base: str) -> str:
    """Nothing where they contradict each other."""
    found = {web_address(reference, base) for reference in references} - {""}
    return found.pop() if len(found) == 1 else ""


def canonical_links(link_header: str) -> Iterator[str]:
    if "canonical" in link_header.lower():
        # Headers are read as Latin-1, and servers write addresses in UTF-8.
        text = link_header.encode("latin-1", "replace").decode("utf-8", "replace")
        yield from (url for url, rest in _LINK.findall(text) if _IS_CANONICAL.search(rest))


def is_home_page(url: str) -> bool:
    return not url.partition("//")[2].partition("/")[2]
