"""How much a query is at home in each language of an index.

Words are rare in languages other than their own, so BM25 alone puts a Chinese page with one
English line above all English pages. The share of a language's pages that hold a word tells
whose word it is. A borrowed word is at home in several, and then the one with more pages leads.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from statistics import geometric_mean

from indexer.document.languages import field_suffix
from indexer.search.queries.query import Query
from indexer.search.ranking.clauses import CLAUSE_BUDGET, Clause, most_clauses
from indexer.search.ranking.fields import language_fields
from indexer.search.ranking.matching import phrase, split_words

_FIELDS = {"title_lang": 1, "full_body_lang": 1}
_MOST_WORDS = 12
# Pages added to each language, so that one match among two pages does not settle the weights.
_SMOOTHING = 20
_LEAST_SHARE = 0.01
_AT_HOME = 0.5
"""Of the greatest share. Above it, shares differ by chance, by style and by stemmer."""
_LEAST_SIZE = 0.5
"""Of the largest language. A smaller one counts as this large, so that it keeps its own words."""
# Only the server knows where a Thai word ends, but its script tells whose it is.
_THAI, _IN_THAI = re.compile("[\u0e00-\u0e7f]"), {"term": {"lang": "th"}}


def counted_words(query: Query, suffixes: Collection[str]) -> dict[str, Clause]:
    """For each word whose pages are to be counted, the clause that finds them."""
    if len(suffixes) < 2:
        return {}
    fields = [field for suffix in suffixes for field in language_fields(_FIELDS, suffix)]
    # As a phrase, a stop word is counted too, and those tell most about a language.
    counted = (
        (word, _IN_THAI if _THAI.match(word) else phrase(word, fields))
        for word in dict.fromkeys(split_words(query.text))
    )
    return dict(
        islice((one for one in counted if most_clauses(one[1]) <= CLAUSE_BUDGET), _MOST_WORDS)
    )


def weigh_languages(pages: Mapping[str, int], found: Iterable[Counter[str]]) -> dict[str, float]:
    """A weight of at most 1 for each suffix in `pages`.

    `found` has the pages of each of the `counted_words`, by language.
    """
    counts = [by_suffix(languages) for languages in found if languages]
    by_word = [_shares(pages, holding, len(counts)) for holding in counts]
    if not by_word:
        return dict.fromkeys(pages, 1)
    # A language's size counts once for the whole query, so it decides only between near equals.
    largest, root = max(pages.values()), 1 / max(len(by_word), 2)
    means = {
        suffix: geometric_mean(shares[suffix] for shares in by_word)
        * max(count / largest, _LEAST_SIZE) ** root
        for suffix, count in pages.items()
    }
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


def _shares(pages: Mapping[str, int], holding: Counter[str], words: int) -> dict[str, float]:
    """As a part of the share at which the word is at home, and at most 1."""
    shares = {suffix: holding[suffix] / (count + _SMOOTHING) for suffix, count in pages.items()}
    # The words of a query share the allowance, since many do not all differ by chance.
    enough = _AT_HOME ** (1 / words) * max(shares.values()) or 1
    return {suffix: min(max(share / enough, _LEAST_SHARE), 1) for suffix, share in shares.items()}


def by_suffix(languages: Counter[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for lang, pages in languages.items():
        counts[field_suffix(lang)] += pages
    return counts
