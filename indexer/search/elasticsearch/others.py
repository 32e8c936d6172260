"""Captures and copies on Elasticsearch and OpenSearch: selecting them, and counting them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from indexer.common.parts import in_parts
from indexer.document.languages import UNKNOWN, field_suffix
from indexer.extract.address import Address
from indexer.search.elasticsearch.contents import these_pages
from indexer.search.elasticsearch.dates import SPAN, span_in
from indexer.search.elasticsearch.exchange import Exchange, buckets
from indexer.search.ranking.clauses import Clause
from indexer.search.ranking.matching import one_of
from indexer.search.ranking.selection import Selection
from indexer.search.times import Span

URL, HASH, GROUP = "warc_target_uri", "content_hash", "duplicate_group"
NAMES = "warc_trec_id", "uuid"
_MOST_URLS = 10_000
# Each takes up to three of a request's 1,024 clauses.
_KEYS_AT_ONCE = 200


def selected(among: Selection) -> Clause:
    unwanted = [_among(URL, among.without_urls)] if among.without_urls else []
    if among.without_copy_keys:
        unwanted += _with_copy_keys(among.without_copy_keys).values()
    if among.without_pages:
        unwanted.append(these_pages(among.without_pages))
    wanted = [_among(URL, among.only_urls)] if among.only_urls else []
    if among.only_names:
        wanted.append(one_of([_among(field, among.only_names) for field in NAMES]))
    return {"bool": {"filter": wanted, "must_not": unwanted}}


def suffixes_of_copies(
    exchange: Exchange, own_urls: Mapping[str, Collection[str]], has_groups: bool
) -> set[str]:
    """The languages of the pages that `count_copies` can count, whatever the query."""
    each = [
        {"bool": {"filter": pages, "must_not": _among(URL, urls)}}
        for key, urls in own_urls.items()
        for field, pages in _with_copy_keys([key]).items()
        if field == HASH or has_groups
    ]
    by_language = {"lang": {"terms": _by("lang", 1000)["terms"] | {"missing": UNKNOWN}}}
    requests = [
        {"query": one_of(some), "size": 0, "aggs": by_language}
        for some in in_parts(each, _KEYS_AT_ONCE)
    ]
    return set(map(field_suffix, buckets(exchange.answers(requests), "lang")))


def count_copies(
    exchange: Exchange,
    matches: Sequence[Clause],
    own_urls: Mapping[str, Collection[str]],
    has_groups: bool,
) -> Counter[str]:
    urls = {url for each in own_urls.values() for url in each}
    by_url = {"own": {"filter": _among(URL, urls), "aggs": {"urls": _by(URL, _MOST_URLS)}}}
    answers = exchange.answers(
        [
            {
                "query": {"bool": {"filter": [match, pages]}},
                "size": 0,
                "aggs": {"copies": _by(field, len(own_urls)) | {"aggs": by_url}},
            }
            for field, pages in _with_copy_keys(own_urls).items()
            if field == HASH or has_groups
            for match in matches
        ]
    )
    counts = buckets(answers, "copies")
    for content in (one for answer in answers for one in _buckets(answer, "copies")):
        for one in content["own"]["urls"]["buckets"]:
            counts[content["key"]] -= one["doc_count"] * (one["key"] in own_urls[content["key"]])
    return counts


def count_captures(
    exchange: Exchange, urls: Collection[str], addresses: Collection[Address]
) -> dict[str, Span]:
    request = {
        "query": at_addresses(urls, addresses),
        "size": 0,
        "aggs": {"urls": _by(URL, _MOST_URLS) | {"aggs": SPAN}},
    }
    (answer,) = exchange.answers([request])
    return {one["key"]: span_in(one, one["doc_count"]) for one in _buckets(answer, "urls")}


def at_addresses(urls: Collection[str], addresses: Collection[Address]) -> Clause:
    return one_of([_among(URL, urls), *map(_with_parts, addresses)])


def _with_parts(address: Address) -> Clause:
    host, path, query = address
    parts = [
        _among("warc_target_hostname.raw", [host, f"www.{host}"]),
        {"term": {"warc_target_path.raw": path}},
    ]
    if query:
        return {"bool": {"filter": [*parts, {"term": {"warc_target_query_string.raw": query}}]}}
    has_query = {"exists": {"field": "warc_target_query_string.raw"}}
    return {"bool": {"filter": parts, "must_not": has_query}}


def _with_copy_keys(keys: Collection[str]) -> dict[str, Clause]:
    """By the field that holds the key."""
    ungrouped = {"bool": {"filter": _among(HASH, keys), "must_not": {"exists": {"field": GROUP}}}}
    return {GROUP: _among(GROUP, keys), HASH: ungrouped}


def _among(field: str, values: Iterable[str]) -> Clause:
    return {"terms": {field: sorted(values)}}


def _by(field: str, size: int) -> Clause:
    # By default, a server would first number all the values that the index has.
    return {"terms": {"field": field, "size": size, "execution_hint": "map"}}


def _buckets(answer: Mapping[str, Clause], name: str) -> Iterator[Clause]:
    yield from answer.get("aggregations", {}).get(name, {}).get("buckets", ())
