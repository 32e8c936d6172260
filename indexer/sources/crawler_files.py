"""Tells the files that sites keep for crawlers, which are no pages."""

import re

from indexer.document.tally import Skip
from indexer.sources.media import PROLOGUE, SNIFFED_BYTES, looks_like_html

_NAMED = re.compile(r"[^/]*//[^/?#]*(/[^?#]*?)?/(robots\.txt|[^/?#]*sitemap[^/?#]*)(?:[?#]|$)")
_RULES = re.compile(
    rb"(?:\xef\xbb\xbf|\s|#[^\r\n]*+)*+(?:user-agent|sitemap|(?:dis)?allow|crawl-delay)[ \t]*:",
    re.I,
)
_ADDRESSES = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s*+https?://\S++)++\s*+")
_XML_SITEMAP = re.compile(PROLOGUE + rb"<(?:\w+:)?(?:urlset|sitemapindex)[\s>/]", re.I | re.S)
_MAX_URL = 2048


def crawler_file(url: str, body: bytes) -> Skip | None:
    """Many sites answer any address with a page, so a name alone proves little."""
    if _XML_SITEMAP.match(body, 0, SNIFFED_BYTES):
        return Skip.SITEMAP
    lower = url.lower()
    if not ("robots.txt" in lower or "sitemap" in lower) or len(url) > _MAX_URL:
        return None
    if not (named := _NAMED.match(lower)):
        return None
    folder, name = named.groups()
    if name != "robots.txt":
        return Skip.SITEMAP if _ADDRESSES.fullmatch(body) else None
    return Skip.ROBOTS_TXT if _RULES.match(body) or not (folder or looks_like_html(body)) else None
