"""The profile of a collection on Solr."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import orjson

from indexer.search.ranking.priors import SAMPLE_SIZE, priors_of
from indexer.search.ranking.profile import Profile
from indexer.search.solr.dates import DATED_BY
from indexer.search.solr.exchange import Exchange
from indexer.servers.solr.fields import ENTITY_KEYS
from indexer.servers.solr.schema import GROUP

BY_LANGUAGE = {"type": "terms", "field": "lang", "limit": -1}
_FACETS = {
    "lang": BY_LANGUAGE,
    "least": "min(page_rank)",
    "greatest": "max(page_rank)",
    **{
        name: {"type": "query", "q": f"{name}:*"}
        for name in ("spam_rank", "embedding_model", ENTITY_KEYS, "warc_target_uri")
    },
    **{f"by_{name}": {"type": "query", "q": pages} for name, pages in DATED_BY.items()},
}


def profile_of(exchange: Exchange, takes_groups: bool) -> Profile:
    later = [*[GROUP] * takes_groups, *exchange.declared("collection")]
    asked = _FACETS | {name: {"type": "query", "q": f"{name}:*"} for name in later}
    counting = {"q": "*:*", "rows": 0, "json.facet": orjson.dumps(asked), "shards.info": "true"}
    found = exchange.select(counting)
    facets = found.get("facets", {})

    def count(name: str) -> int:
        return int(facets.get(name, {}).get("count", 0))

    ends = [facets[end] for end in ("least", "greatest") if end in facets]
    return Profile(
        languages=buckets(facets, "lang"),
        priors=priors_of(_page_ranks(exchange) if ends else (), ends, bool(count("spam_rank"))),
        time_fields=[name for name in DATED_BY if count(f"by_{name}")] or [None],
        has_unaddressed=count("warc_target_uri") < facets.get("count", 0),
        has_groups=bool(count(GROUP)),
        has_collections=bool(count("collection")),
        has_entities=bool(count(ENTITY_KEYS)),
        with_vectors=count("embedding_model"),
    )


def buckets(facets: Mapping[str, Any], name: str) -> Counter[str]:
    return Counter({one["val"]: one["count"] for one in facets.get(name, {}).get("buckets", ())})


def _page_ranks(exchange: Exchange) -> list[float]:
    # Ids are hashes, so the first are a sample, and the same one for every page of results.
    asked = {"q": "page_rank:*", "sort": "uuid asc", "rows": SAMPLE_SIZE, "fl": "page_rank"}
    return [one["page_rank"] for one in exchange.select(asked)["response"]["docs"]]
