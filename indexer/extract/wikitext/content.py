"""The order of the passes."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from indexer.extract.wikitext.blocks import blocks_of
from indexer.extract.wikitext.elements import drop_notes, open_galleries, protect_literals
from indexer.extract.wikitext.inline import strip_markup, tidy
from indexer.extract.wikitext.links import Links
from indexer.extract.wikitext.marks import HEADING, decode, without_marks
from indexer.extract.wikitext.templates import expand_templates

_REDIRECT = re.compile(r"\s*+#(\w++)\s*+:?\s*+(?=\[\[)")


class WikiContent(NamedTuple):
    text: str
    """Paragraphs, list items, table rows, captions and headings, with blank lines between."""
    headings: list[str]
    categories: list[str]
    links: list[tuple[str, str]]
    """The target and the label of each link to a page of the same wiki."""


def parse_wikitext(source: str, namespaces: Mapping[str, int], title: str = "") -> WikiContent:
    """`namespaces` has the number of each of the wiki's own namespace names, casefolded."""
    links = Links(namespaces)
    text = open_galleries(protect_literals(without_marks(_without_redirect_word(source))))
    # Most links go first, so that those in notes and dropped templates count.
    text = drop_notes(links.resolve_plain(text))
    text = links.resolve_all(expand_templates(text, title, links.resolve_all))
    blocks, headings = [], []
    for raw in tidy("\n".join(blocks_of(strip_markup(text)))).split("\n"):
        if block := decode(raw.removeprefix(HEADING)).strip():
            if raw[0] == HEADING:
                headings.append(block)
            blocks.append(block)
    return WikiContent("\n\n".join(blocks), headings, list(links.categories), links.found)


def _without_redirect_word(source: str) -> str:
    start = _REDIRECT.match(source)
    if start and (start[1] == start[1].upper() or start[1].lower() == "redirect"):
        return source[start.end() :]
    return source
