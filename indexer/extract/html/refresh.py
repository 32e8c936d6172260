"""Tells the pages that only send the browser on."""

import re

from indexer.extract.facts.canonical import web_address
from indexer.extract.html.entities import attribute_text
from indexer.extract.html.statements import Statements

_MOST_CHARACTERS = 200
_MOST_SECONDS = 10

_REFRESH = re.compile(r"""\s*+(\d{1,9})[.\d]*+[\s;,]++(?:url\s*+=\s*+)?+['"]?+([^'"]+)""", re.I)
_ANNOUNCES = re.compile(r"redir[ei]|\bmoved\b|weiter(?:ge)?leit", re.I)
_HREF = re.compile(rb"""<a\s[^<>]{0,200}?href\s*+=\s*+["']?+([^\s"'<>]++)""", re.I)


def is_stub(statements: Statements, markup: bytes, text: str, url: str) -> bool:
    """It shows nothing, or only a line that announces the move or links to its target."""
    if "refresh" not in statements.values or len(text) > _MOST_CHARACTERS:
        return False
    refresh = _REFRESH.match(attribute_text(statements.values["refresh"][0]))
    if not refresh or int(refresh[1]) > _MOST_SECONDS:
        return False
    target = web_address(refresh[2], url)
    if not target or target == web_address(url, url):
        return False
    if not text or _ANNOUNCES.search(text):
        return True
    link = _HREF.search(markup)
    return link is not None and web_address(attribute_text(link[1]), url) == target
