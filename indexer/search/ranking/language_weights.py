"""How much a query is at home in each language of an index.

Words are rare in languages other than their own, so BM25 alone puts a Chinese page with one
English line above all English pages. The share of a language's pages that hold a word tells
whose word it is.
"""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from statistics import geometric_mean
from typing import Any

from indexer.document.languages import field_suffix
from indexer.search.query import Query
from indexer.search.ranking.clauses import CLAUSE_BUDGET, most_clauses
from indexer.search.ranking.matching import language_fields, phrase, split_words

BY_LANGUAGE = {"terms": {"field": "lang", "size": 1000}}

_FIELDS = {"title_lang": 1, "full_body_lang": 1}
_MOST_WORDS = 12
# Pages added to each language, so that one match among two pages does not settle the weights.
_SMOOTHING = 20
_LEAST_SHARE = 0.01


def counting_requests(query: Query, suffixes: Collection[str]) -> list[dict[str, Any]]:
    """One for each word, so that the server's cache has the common ones."""
    if len(suffixes) < 2:
        return []
    fields = [field for suffix in suffixes for field in language_fields(_FIELDS, suffix)]
    # As a phrase, a stop word is counted too, and those tell most about a language.
    counted = [phrase(word, fields) for word in dict.fromkeys(split_words(query.text))]
    fitting = [one for one in counted if most_clauses(one) <= CLAUSE_BUDGET]
    return [
        {"query": one, "size": 0, "aggs": {"lang": BY_LANGUAGE}} for one in fitting[:_MOST_WORDS]
    ]


def weigh_languages(
    pages: Mapping[str, int], answers: Sequence[Mapping[str, Any]]
) -> dict[str, float]:
    """A weight of at most 1 for each suffix in `pages`, by the answers to `counting_requests`."""
    counts = [holding for holding in map(pages_by_suffix, answers) if holding]
    by_word = [_shares(pages, holding) for holding in counts]
    if not by_word:
        return dict.fromkeys(pages, 1)
    means = {suffix: geometric_mean(shares[suffix] for shares in by_word) for suffix in pages}
    home = max(means, key=means.__getitem__)
    return {
        suffix: mean / means[home] * _rarity_correction(pages, counts, suffix, home)
        for suffix, mean in means.items()
    }


def _rarity_correction(
    pages: Mapping[str, int], counts: Sequence[Counter[str]], suffix: str, home: str
) -> float:
    """Takes back what BM25 gives a language because the words are rarer there than at home."""
    shared = [holding for holding in counts if holding[suffix] and holding[home]]

    def rarity(language: str) -> float:
        # BM25's inverse document frequency.
        return sum(
            math.log((max(pages[language], holding[language]) + 1) / (holding[language] + 0.5))
            for holding in shared
        )

    return min(rarity(home) / rarity(suffix), 1) if shared else 1


def _shares(pages: Mapping[str, int], holding: Counter[str]) -> dict[str, float]:
    """As a part of the greatest share."""
    shares = {suffix: holding[suffix] / (count + _SMOOTHING) for suffix, count in pages.items()}
    greatest = max(shares.values()) or 1
    return {suffix: max(share / greatest, _LEAST_SHARE) for suffix, share in shares.items()}


def pages_by_suffix(answer: Mapping[str, Any]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for bucket in answer["aggregations"]["lang"]["buckets"]:
        counts[field_suffix(bucket["key"])] += bucket["doc_count"]
    return counts
