"""Takes each fact from the most trusted place that states it."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from indexer.document.capture import Capture
from indexer.extract.facts import linked_data
from indexer.extract.facts.canonical import (
    canonical_links,
    is_home_page,
    only_address,
    web_address,
)
from indexer.extract.facts.mentions import Mentions
from indexer.extract.facts.names import names_in
from indexer.extract.facts.published import first_date
from indexer.extract.facts.robots import directives_in
from indexer.extract.html import statements as stated
from indexer.extract.html.entities import attribute_text

Values = Mapping[str, list[bytes]]

_DATE_RANKS = {name: rank for rank, name in enumerate(stated.DATE_NAMES)}
_AUTHOR_RANKS = {name: rank for rank, name in enumerate(stated.AUTHOR_NAMES)}
_MAX_TAG_CHARACTERS = 100


class Facts(NamedTuple):
    published: str
    authors: list[str]
    canonical_url: str
    robots: list[str]
    language_tags: list[str]


def header_facts(capture: Capture) -> Facts:
    """Of a page that is not HTML."""
    return Facts("", [], _canonical({}, capture), _robots({}, capture), _languages({}, capture))


def page_facts(statements: stated.Statements, markup: bytes, title: str, capture: Capture) -> Facts:
    values, mentions = statements
    canonical = _canonical(values, capture)
    scripts = values.get(stated.LINKED_DATA, ())
    # Most JSON-LD describes only the site, a trail of links or a product.
    is_telling = any(b"datePublished" in each or b"author" in each for each in scripts)
    nodes = linked_data.nodes_in(scripts) if is_telling else []
    own = linked_data.own_nodes(nodes, (capture.url, canonical or capture.url)) if nodes else []
    in_body = Mentions(markup, mentions, title)
    dates = chain(
        (linked_data.text_of(node.get("datePublished")) for node in own),
        (attribute_text(each[0]) for each in _ranked(values, _DATE_RANKS)),
        (linked_data.text_of(node.get("dateCreated")) for node in own),
        in_body.dates() if mentions[stated.DATE] else (),
    )
    bylines = chain(
        (linked_data.authors_of(node, nodes) for node in own),
        (map(attribute_text, each) for each in _ranked(values, _AUTHOR_RANKS)),
        [in_body.authors()] if mentions[stated.AUTHOR] else (),
    )
    return Facts(
        first_date(dates, capture.warc_date),
        next(filter(None, map(names_in, bylines)), []),
        canonical,
        _robots(values, capture),
        _languages(values, capture),
    )


def _ranked(values: Values, ranks: dict[str, int]) -> Iterator[list[bytes]]:
    for name in sorted(ranks.keys() & values, key=ranks.__getitem__):
        yield values[name]


def _canonical(values: Values, capture: Capture) -> str:
    base = url = capture.url
    if stated.BASE in values:
        base = web_address(attribute_text(values[stated.BASE][0]), url) or url
    if stated.CANONICAL in values:
        return only_address(map(attribute_text, values[stated.CANONICAL]), base)
    if "link" in capture.headers and (links := list(canonical_links(capture.headers["link"]))):
        return only_address(links, url)
    if "og:url" not in values:
        return ""
    # Templates often give the address of the site for each of its pages.
    shared = only_address(map(attribute_text, values["og:url"]), base)
    return "" if is_home_page(shared) and not is_home_page(url) else shared


def _robots(values: Values, capture: Capture) -> list[str]:
    lines = [attribute_text(each) for each in values.get("robots", ())]
    lines += capture.headers.get("x-robots-tag", "").splitlines()
    return directives_in(lines) if lines else []


def _languages(values: Values, capture: Capture) -> list[str]:
    names = (stated.LANG, "content-language", "og:locale")
    tags = [values[name][0].decode("latin-1") for name in names if name in values]
    tags.append(capture.headers.get("content-language", ""))
    return [tag for tag in tags if 0 < len(tag) <= _MAX_TAG_CHARACTERS]
