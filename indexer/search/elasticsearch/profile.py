"""The profile of an index on Elasticsearch or OpenSearch."""

from indexer.search.elasticsearch.dates import DATED_BY
from indexer.search.elasticsearch.exchange import Exchange, Request, buckets
from indexer.search.ranking.priors import SAMPLE_SIZE, priors_of
from indexer.search.ranking.profile import Profile
from indexer.servers.elasticsearch.vectors import VectorField

BY_LANGUAGE = {"terms": {"field": "lang", "size": 1000}}
_COUNTS = {
    "lang": BY_LANGUAGE,
    "page_rank": {"stats": {"field": "page_rank"}},
    "spam_rank": {"value_count": {"field": "spam_rank"}},
    "unaddressed": {"filter": {"bool": {"must_not": {"exists": {"field": "warc_target_uri"}}}}},
    **{f"by_{name}": {"filter": pages} for name, pages in DATED_BY.items()},
    "grouped": {"filter": {"exists": {"field": "duplicate_group"}}},
    "collected": {"filter": {"exists": {"field": "collection"}}},
    "trec_ids": {"filter": {"exists": {"field": "warc_trec_id"}}},
    "entities": {"filter": {"exists": {"field": "entities.type"}}},
}
_SAMPLE: Request = {
    "size": SAMPLE_SIZE,
    "query": {
        "function_score": {
            "query": {"exists": {"field": "page_rank"}},
            # With a seed, every page of results sees the same sample.
            "random_score": {"seed": 0, "field": "_seq_no"},
        }
    },
    "stored_fields": "_none_",
    "docvalue_fields": ["page_rank"],
}


def profile_of(exchange: Exchange, vectors: VectorField | None) -> Profile:
    held = {"vectors": {"filter": {"exists": {"field": vectors.type.field}}}} if vectors else {}
    requests = [{"size": 0, "aggs": _COUNTS | held}, _SAMPLE]
    # The server keeps these answers until the index changes.
    counts, sampled = exchange.answers(requests, request_cache=True)
    found = counts["aggregations"]
    sample = [hit["fields"]["page_rank"][0] for hit in sampled["hits"]["hits"]]
    ends = [found["page_rank"][end] for end in ("min", "max") if found["page_rank"]["count"]]
    return Profile(
        languages=buckets([counts], "lang"),
        priors=priors_of(sample, ends, bool(found["spam_rank"]["value"])),
        time_fields=[name for name in DATED_BY if found[f"by_{name}"]["doc_count"]] or [None],
        has_unaddressed=bool(found["unaddressed"]["doc_count"]),
        has_groups=bool(found["grouped"]["doc_count"]),
        has_collections=bool(found["collected"]["doc_count"]),
        has_entities=bool(found["entities"]["doc_count"]),
        with_trec_ids=found["trec_ids"]["doc_count"],
        with_vectors=found["vectors"]["doc_count"] if vectors else 0,
    )
