"""Takes each fact from the most trusted place that states it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from indexer.document.capture import Capture
from indexer.extract.facts import linked_data
from indexer.extract.facts.canonical import (
    canonical_links,
    is_home_page,
    only_address,
    web_address,
)
from indexer.extract.facts.linked_data import Node
from indexer.extract.facts.mentions import Mentions
from indexer.extract.facts.names import names_in
from indexer.extract.facts.published import first_date
from indexer.extract.facts.robots import directives_in
from indexer.extract.html import statements as stated
from indexer.extract.html.entities import attribute_text

Values = Mapping[str, list[bytes]]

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
    return Facts(
        first_date(_dates(own, values, in_body), capture.warc_date),
        next(filter(None, map(names_in, _bylines(own, nodes, values, in_body))), []),
        canonical,
        _robots(values, capture),
        _languages(values, capture),
    )


def _dates(own: list[Node], values: Values, in_body: Mentions) -> Iterator[str]:
    for node in own:
        yield linked_data.text_of(node.get("datePublished"))
    for name in filter(values.__contains__, stated.DATE_NAMES):
        yield attribute_text(values[name][0])
    for node in own:
        yield linked_data.text_of(node.get("dateCreated"))
    if in_body.has(stated.DATE):
        yield from in_body.dates()


def _bylines(
    own: list[Node], nodes: list[Node], values: Values, in_body: Mentions
) -> Iterator[Iterable[str]]:
    for node in own:
        if "author" in node:
            yield linked_data.authors_of(node, nodes)
    for name in filter(values.__contains__, stated.AUTHOR_NAMES):
        yield map(attribute_text, values[name])
    if in_body.has(stated.AUTHOR):
        yield in_body.authors()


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
