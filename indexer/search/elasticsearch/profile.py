"""What ranking needs to know about an index as a whole."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from indexer.search.ranking.language_weights import BY_LANGUAGE, pages_by_suffix
from indexer.search.ranking.priors import SPAM, Prior

_SAMPLE_SIZE = 1000

PROFILE_REQUESTS: Sequence[dict[str, Any]] = (
    {
        "size": 0,
        "aggs": {
            "lang": BY_LANGUAGE,
            "page_rank": {"stats": {"field": "page_rank"}},
            "spam_rank": {"value_count": {"field": "spam_rank"}},
            "unhashed": {"filter": {"bool": {"must_not": {"exists": {"field": "content_hash"}}}}},
            "entities": {"filter": {"exists": {"field": "entities.type"}}},
        },
    },
    {
        "size": _SAMPLE_SIZE,
        "query": {
            "function_score": {
                "query": {"exists": {"field": "page_rank"}},
                # With a seed, every page of results sees the same sample.
                "random_score": {"seed": 0, "field": "_seq_no"},
            }
        },
        "stored_fields": "_none_",
        "docvalue_fields": ["page_rank"],
    },
)


@dataclass(frozen=True)
class Profile:
    pages: Mapping[str, int]
    """By the suffix of their language."""
    languages: frozenset[str]
    priors: Sequence[Prior]
    has_unhashed: bool
    has_entities: bool

    @classmethod
    def read(cls, answers: Sequence[Mapping[str, Any]]) -> Self:
        counts, sampled = answers
        found = counts["aggregations"]
        sample = [hit["fields"]["page_rank"][0] for hit in sampled["hits"]["hits"]]
        ends = [found["page_rank"][end] for end in ("min", "max") if found["page_rank"]["count"]]
        page_rank = Prior.by_standing("page_rank", sample, ends)
        return cls(
            pages=pages_by_suffix(counts),
            languages=frozenset(bucket["key"] for bucket in found["lang"]["buckets"]),
            priors=[one for one in (page_rank, found["spam_rank"]["value"] and SPAM) if one],
            has_unhashed=bool(found["unhashed"]["doc_count"]),
            has_entities=bool(found["entities"]["doc_count"]),
        )
