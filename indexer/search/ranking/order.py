"""The order of the matching pages, merged from several requests, without their content."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from indexer.search.elasticsearch.profile import Profile
from indexer.search.entity_names import NAME_FIELD
from indexer.search.operators import Clause
from indexer.search.ranking.priors import with_priors

Request = dict[str, Any]
Answers = Sequence[Mapping[str, Any]]
Facets = Mapping[str, Counter[str]]

_HASH = "content_hash"
_HASHED = {"exists": {"field": _HASH}}
_MOST_FACET_VALUES = 20
# A value's count is a sum over requests, so each gives more values than are shown.
_FACETS = {
    "languages": {"terms": {"field": "lang", "size": 1000}},
    "hosts": {"terms": {"field": "warc_target_hostname.raw", "size": 10 * _MOST_FACET_VALUES}},
    "entities": {"terms": {"field": NAME_FIELD, "size": 10 * _MOST_FACET_VALUES}},
}
RANKED_FIELDS: Mapping[str, Any] = {
    # Equal scores need an order too, or a hit could be on two pages of results.
    "sort": ["_score", "warc_target_uri", "uuid"],
    "stored_fields": "_none_",
    "docvalue_fields": ["lang", _HASH, "warc_trec_id", "_index"],
}


@dataclass(frozen=True)
class Ranked:
    score: float
    url: str
    uuid: str
    index: str
    lang: str
    content_hash: str | None
    trec_id: str | None


def ranking_requests(
    matches: Sequence[Clause], profile: Profile, depth: int, *, collapse: bool, facets: bool
) -> list[Request]:
    def request(match: Clause, **more: Any) -> Request:
        return {
            "query": with_priors(match, profile.priors),
            "size": depth,
            "track_total_hits": True,
            **RANKED_FIELDS,
            "aggs": _FACETS if facets else {},
            **more,
        }

    if not collapse:
        return [request(match) for match in matches]
    requests = [
        request({"bool": {"must": match, "filter": _HASHED}}, collapse={"field": _HASH})
        for match in matches
    ]
    if profile.has_unhashed:  # The server would take them all for copies of one page.
        requests += [request({"bool": {"must": match, "must_not": _HASHED}}) for match in matches]
    return requests


def merge_ranked(answers: Answers, *, collapse: bool) -> list[Ranked]:
    found = (_ranked(hit) for answer in answers for hit in answer["hits"]["hits"])
    return in_order(found, collapse=collapse)


def in_order(pages: Iterable[Ranked], *, collapse: bool) -> list[Ranked]:
    # The server's order, in which a missing address comes last.
    found = sorted(pages, key=lambda one: (-one.score, not one.url, one.url, one.uuid))
    if not collapse:
        return found
    best: dict[object, Ranked] = {}
    for one in found:
        best.setdefault(one.content_hash or one, one)
    return list(best.values())


def with_cosines(found: Sequence[Ranked]) -> list[Ranked]:
    """In place of the scores that servers give to near vectors."""
    return [replace(one, score=round(2 * one.score - 1, 7)) for one in found]


def _ranked(hit: Mapping[str, Any]) -> Ranked:
    score, url, uuid = hit["sort"]
    fields = {name: values[0] for name, values in hit["fields"].items() if values}
    return Ranked(
        score,
        url or "",
        uuid,
        fields["_index"],
        fields.get("lang", ""),
        fields.get(_HASH),
        fields.get("warc_trec_id"),
    )


def total(answers: Answers) -> int:
    return sum(answer["hits"]["total"]["value"] for answer in answers)


def read_facets(answers: Answers) -> Facets:
    return {name: bucket_counts(answers, name) for name in _FACETS}


def commonest(facets: Facets, name: str) -> list[tuple[str, int]]:
    counts = sorted(facets.get(name, Counter()).items(), key=lambda one: (-one[1], one[0]))
    return counts if name == "languages" else counts[:_MOST_FACET_VALUES]


def these_pages(pages: Iterable[Ranked]) -> Clause:
    # The indexes behind an alias or a pattern may have ids in common.
    ids: dict[str, list[str]] = {}
    for one in pages:
        ids.setdefault(one.index, []).append(one.uuid)
    each = [
        {"bool": {"filter": [{"term": {"_index": index}}, {"terms": {"uuid": uuids}}]}}
        for index, uuids in ids.items()
    ]
    return {"bool": {"should": each}}


def facet_requests(pages: Sequence[Ranked]) -> list[Request]:
    return [{"query": these_pages(pages), "size": 0, "aggs": _FACETS}] if pages else []


def copy_requests(matches: Sequence[Clause], shown: Iterable[Ranked]) -> list[Request]:
    """They count the matching pages with each hit's content, under the name `copies`."""
    hashes = [one.content_hash for one in shown if one.content_hash]
    counting = {"copies": {"terms": {"field": _HASH, "size": len(hashes)}}}
    return [
        {
            "query": {"bool": {"filter": [match, {"terms": {_HASH: hashes}}]}},
            "size": 0,
            "aggs": counting,
        }
        for match in (matches if hashes else ())
    ]


def bucket_counts(answers: Answers, name: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for answer in answers:
        for bucket in answer.get("aggregations", {}).get(name, {}).get("buckets", ()):
            counts[bucket["key"]] += bucket["doc_count"]
    return counts
