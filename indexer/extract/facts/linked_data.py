"""A page's JSON-LD, in the vocabulary of schema.org."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from indexer.extract.html.entities import unescaped

Node = dict[str, Any]

_MAX_NODES = 1000
_MAX_DEPTH = 4
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|,(?=\s*+[]}])', re.S)
_START = re.compile(r'(?<!CDATA)\[\s*+\{|\{\s*+"')
_LENIENT = json.JSONDecoder(strict=False)

_ARTICLE_ENDINGS = ("Article", "Posting")
_ARTICLES = frozenset({"Question", "Recipe", "Report", "HowTo", "BlogPost"})


def nodes_in(scripts: Iterable[bytes]) -> list[Node]:
    """Those that may stand for the page. What they hold, such as comments and teasers, does not."""
    nodes: list[Node] = []
    for script in scripts:
        _collect(_loaded(script), nodes, _MAX_DEPTH)
    return nodes


def _collect(value: object, nodes: list[Node], depth: int) -> None:
    for each in value if isinstance(value, list) else (value,):
        if isinstance(each, dict) and len(nodes) < _MAX_NODES:
            nodes.append(each)
            if depth and (inner := each.get("@graph") or each.get("mainEntity")):
                _collect(inner, nodes, depth - 1)


def _loaded(script: bytes) -> object:
    try:
        return orjson.loads(script)
    except ValueError:
        pass
    # Templates leave raw line breaks, trailing commas, entities and CDATA marks.
    text = script.decode("utf-8", "replace")
    text = text if '"' in text else unescaped(text)
    if not (start := _START.search(text)):
        return None
    try:
        return _LENIENT.raw_decode(_TRAILING_COMMA.sub(r"\1", text[start.start() :]))[0]
    except (ValueError, RecursionError):
        return None


def type_of(node: Node) -> str:
    """Of several, an article's comes first."""
    types = node.get("@type")
    if isinstance(types, list):
        names = [each for each in types if isinstance(each, str)]
        types = next(filter(is_article, names), names[0] if names else "")
    return types.rpartition("/")[2] if isinstance(types, str) else ""


def is_article(type: str) -> bool:
    return type.endswith(_ARTICLE_ENDINGS) or type in _ARTICLES


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def text_of(value: object) -> str:
    """A text may come in a list, or with its language."""
    if isinstance(value, list) and value:
        value = value[0]
    if isinstance(value, dict):
        value = value.get("@value")
    return value if isinstance(value, str) else ""


def addresses_of(node: Node) -> Iterator[str]:
    for key in ("url", "mainEntityOfPage", "@id"):
        value = node.get(key)
        value = (value.get("@id") or value.get("url")) if isinstance(value, dict) else value
        if isinstance(value, str) and not value.startswith("#") and "/" in value:
            yield value


def own_nodes(nodes: list[Node], page_addresses: Iterable[str]) -> list[Node]:
    """The page's article, and then the page itself. A list of articles has none of its own."""
    articles, pages = [], []
    for node in nodes:
        type = type_of(node)
        if type.endswith("Page"):
            pages.append(node)
        elif is_article(type) and ("author" in node or "datePublished" in node):
            articles.append(node)
    if len(articles) > 1:
        here = set(map(_place, page_addresses))
        own = [node for node in articles if here.intersection(map(_place, addresses_of(node)))]
        # Two plug-ins may each describe the one article.
        names = {text_of(node.get("headline") or node.get("name"))[:20] for node in articles}
        articles = own or (articles if len(names - {""}) <= 1 else [])
    return articles + pages


def _place(address: str) -> str:
    """Without the host, which sites have several names for."""
    address = address.partition("#")[0].rstrip("/")
    return (address.partition("//")[2] or address).partition("/")[2]


def authors_of(node: Node, nodes: list[Node]) -> Iterator[str]:
    by_id: dict[str, Node] = {}
    for author in listed(node.get("author")):
        if isinstance(author, dict) and "name" not in author:
            by_id = by_id or {"": {}} | {text_of(n.get("@id")): n for n in nodes if "name" in n}
            reference = text_of(author.get("@id"))
            author = by_id.get(reference, author) if reference else author
        if not isinstance(author, dict):
            yield text_of(author)
        elif "name" in author:
            yield from map(text_of, listed(author["name"]))
        else:
            yield f"{text_of(author.get('givenName'))} {text_of(author.get('familyName'))}"
