"""What ranking needs to know about a collection as a whole."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import orjson

from indexer.document.languages import field_suffix
from indexer.search.ranking.priors import SPAM, Prior
from indexer.search.solr.exchange import Exchange
from indexer.servers.solr.fields import ENTITY_KEYS

_SAMPLE_SIZE = 1000

BY_LANGUAGE = {"type": "terms", "field": "lang", "limit": -1}
_FACETS = {
    "lang": BY_LANGUAGE,
    "least": "min(page_rank)",
    "greatest": "max(page_rank)",
    **{
        name: {"type": "query", "q": f"{name}:*"}
        for name in ("spam_rank", "embedding_model", ENTITY_KEYS)
    },
}


@dataclass(frozen=True)
class Profile:
    languages: Counter[str]
    factors: Mapping[str, str]
    """By signal, the function by which it multiplies a page's text score."""
    with_vectors: int
    has_entities: bool

    @classmethod
    def of(cls, exchange: Exchange) -> Self:
        found = exchange.select({"q": "*:*", "rows": 0, "json.facet": orjson.dumps(_FACETS)})
        facets = found.get("facets", {})

        def count(name: str) -> int:
            return int(facets.get(name, {}).get("count", 0))

        factors = {"spam_rank": _line(SPAM)} if count("spam_rank") else {}
        if "least" in facets:
            ends = facets["least"], facets["greatest"]
            if prior := Prior.by_standing("page_rank", _page_ranks(exchange), ends):
                factors["page_rank"] = _steps(prior.field, prior.values, prior.factors)
        return cls(
            buckets(facets, "lang"),
            {name: f"if(exists({name}),{factor},1)" for name, factor in factors.items()},
            count("embedding_model"),
            bool(count(ENTITY_KEYS)),
        )

    def pages(self, languages: set[str] | None) -> Counter[str]:
        """By suffix, for those that these languages have."""
        wanted = set(map(field_suffix, self.languages if languages is None else languages))
        pages: Counter[str] = Counter()
        for lang, count in self.languages.items():
            if (suffix := field_suffix(lang)) in wanted:
                pages[suffix] += count
        return pages


def buckets(facets: Mapping[str, Any], name: str) -> Counter[str]:
    return Counter({one["val"]: one["count"] for one in facets.get(name, {}).get("buckets", ())})


def _page_ranks(exchange: Exchange) -> list[float]:
    # Ids are hashes, so the first are a sample, and the same one for every page of results.
    asked = {"q": "page_rank:*", "sort": "uuid asc", "rows": _SAMPLE_SIZE, "fl": "page_rank"}
    return [one["page_rank"] for one in exchange.select(asked)["response"]["docs"]]


def _line(prior: Prior) -> str:
    (start, end), (first, last) = prior.values, prior.factors
    slope = (last - first) / (end - start)
    return f"linear(min(max({prior.field},{start}),{end}),{slope},{first - slope * start})"


def _steps(field: str, values: Sequence[float], factors: Sequence[float]) -> str:
    """The factor of the nearest value. Solr compares doubles, but would interpolate in floats."""
    if not (half := len(values) // 2):
        return repr(factors[0])
    below = _steps(field, values[:half], factors[:half])
    above = _steps(field, values[half:], factors[half:])
    return f"if(lt({field},{values[half - 1] / 2 + values[half] / 2!r}),{below},{above})"
