"""Captures and copies on Solr: selecting them, and counting them."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import orjson

from indexer.extract.address import Address
from indexer.search.ranking.selection import Selection
from indexer.search.solr import syntax
from indexer.search.solr.dates import SPAN, span_in
from indexer.search.solr.exchange import Exchange
from indexer.search.times import Span
from indexer.servers.solr.schema import ADDRESS_PARTS, GROUP

URL, HASH = "warc_target_uri", "content_hash"
# By default, Solr would make a counter for every value that the collection has.
_FEW_VALUES = {"type": "terms", "limit": -1, "method": "dvhash"}


def selected(among: Selection, has_groups: bool) -> list[str]:
    """As filter queries."""
    unwanted = [syntax.among(URL, among.without_urls)] if among.without_urls else []
    if among.without_copy_keys:
        unwanted += _with_copy_keys(among.without_copy_keys, has_groups).values()
    if among.without_pages:
        unwanted.append(syntax.among("uuid", (one.uuid for one in among.without_pages)))
    filters = [syntax.among(URL, among.only_urls)] if among.only_urls else []
    if among.only_names:
        fields = "warc_trec_id", "uuid"
        filters.append(syntax.any_of(syntax.among(one, among.only_names) for one in fields))
    return list(map(syntax.uncached, [*filters, syntax.none_of(unwanted)] if unwanted else filters))


def count_copies(
    exchange: Exchange,
    matches: Sequence[str],
    filters: Sequence[str],
    own_urls: Mapping[str, Collection[str]],
    has_groups: bool,
) -> Counter[str]:
    urls = {url for each in own_urls.values() for url in each}
    own = {"own": _FEW_VALUES | {"field": URL, "domain": {"filter": syntax.among(URL, urls)}}}
    counts = Counter[str]()
    for field, pages in _with_copy_keys(own_urls, has_groups).items():
        facet = _FEW_VALUES | {"field": field, "facet": own if urls else {}}
        for match in matches:
            for content in _buckets(exchange, match, [*filters, syntax.uncached(pages)], facet):
                key, by_url = content["val"], content.get("own", {}).get("buckets", ())
                own_pages = sum(one["count"] for one in by_url if one["val"] in own_urls[key])
                counts[key] += content["count"] - own_pages
    return counts


def count_captures(
    exchange: Exchange, urls: Collection[str], addresses: Collection[Address]
) -> dict[str, Span]:
    query = at_addresses(urls, addresses)
    found = _buckets(exchange, query, [], _FEW_VALUES | {"field": URL, "facet": SPAN})
    return {one["val"]: span_in(one, one["count"]) for one in found}


def at_addresses(urls: Collection[str], addresses: Collection[Address]) -> str:
    return syntax.any_of([syntax.among(URL, urls), *map(_with_parts, addresses)])


def _with_parts(address: Address) -> str:
    host, path, query = ADDRESS_PARTS
    hosts = syntax.among(host, [address.hostname, f"www.{address.hostname}"])
    same = f"+{syntax.term(query, address.query_string)}" if address.query_string else f"-{query}:*"
    return f"(+{hosts} +{syntax.term(path, address.path)} {same})"


def _with_copy_keys(keys: Collection[str], has_groups: bool) -> dict[str, str]:
    """By the field that holds the key."""
    if not has_groups:
        return {HASH: syntax.among(HASH, keys)}
    return {GROUP: syntax.among(GROUP, keys), HASH: f"(+{syntax.among(HASH, keys)} -{GROUP}:*)"}


def _buckets(
    exchange: Exchange, query: str, filters: list[str], facet: Mapping[str, Any]
) -> Iterator[Any]:
    asked = {"q": query, "fq": filters, "rows": 0, "json.facet": orjson.dumps({"values": facet})}
    yield from exchange.select(asked).get("facets", {}).get("values", {}).get("buckets", ())
