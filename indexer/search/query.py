"""From what a user typed to search requests. No character of it has a special meaning."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from indexer.document.errors import SetupError
from indexer.document.field_style import FieldStyle
from indexer.document.languages import FIELD_LANGUAGES, UNKNOWN, field_suffix

MAX_QUERY_LENGTH = 1000
MAX_SIZE = 10_000

_LANGUAGE_WEIGHTS = {
    "title_lang": 3,
    "anchor_texts_lang": 2,
    "headings_lang": 1.5,
    "meta_desc_lang": 1.2,
    "body_lang": 1,
    "full_body_lang": 0.5,
}
_SHARED_WEIGHTS: dict[str, float] = {
    "warc_target_hostname": 1,
    "warc_target_path": 1,
    "warc_target_query_string": 0.3,
    "meta_keywords": 0.7,
}
_PHRASE_WEIGHTS = {"title_lang": 1, "body_lang": 0.5}
_FURTHER_FIELDS_SHARE = 0.3
_SNIPPET_LENGTH = 200
# Pages added to each language, so that one match among two pages does not settle the weights.
_SMOOTHING = 20
_MOST_LANGUAGES = 1000

# Servers allow 1,024 clauses in a query. The rest is left for filters.
_CLAUSE_BUDGET = 960
# Thai to Myanmar, Hangul Jamo, Khmer, and the CJK blocks: each character may be a term.
_UNSPACED = re.compile(
    "[\u0e00-\u109f\u1100-\u11ff\u1780-\u17ff\u2e80-\ud7ff\uf900-\ufaff\uff61-\uffdc"
    "\U00020000-\U0003ffff]"
)
_LONGEST_TERM = 255


class QueryError(SetupError):
    """The query or one of its options is at fault, not the server or the index."""


@dataclass(frozen=True)
class Query:
    text: str
    lang: str | None
    size: int

    @classmethod
    def parse(cls, text: str, lang: str | None, size: int) -> Self:
        # Bytes of a command line that are not UTF-8 arrive as surrogates, which JSON cannot hold.
        text = unicodedata.normalize("NFC", text.encode(errors="replace").decode()).strip()
        if not text:
            raise QueryError("The query is empty. Give the words to search for.")
        if len(text) > MAX_QUERY_LENGTH:
            raise QueryError(f"The query is longer than {MAX_QUERY_LENGTH} characters. Shorten it.")
        if not 0 <= size <= MAX_SIZE:
            raise QueryError(f"--size must be between 0 and {MAX_SIZE}.")
        return cls(text, None if lang is None else _language_code(lang), size)


def _language_code(typed: str) -> str:
    code = re.split("[-_]", typed.strip().lower())[0]
    if not re.fullmatch(f"[a-z]{{2,3}}|{UNKNOWN}", code):
        raise QueryError(f"--lang {typed!r} is not a language code. Give one such as de or ja.")
    return "no" if code in ("nb", "nn") else code


def counting_requests(query: Query, suffixes: Sequence[str]) -> list[dict[str, Any]]:
    """Requests for the pages by language: first all of them, then those that match."""
    matches = [{"match_all": {}}, *_matches(query, dict.fromkeys(suffixes, 1))]
    by_language = {"lang": {"terms": {"field": "lang", "size": _MOST_LANGUAGES}}}
    return [{"query": match, "size": 0, "aggs": by_language} for match in matches]


def weigh_languages(answers: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """A weight for each suffix that has matches, from the answers to `counting_requests`.

    Words are rare in languages other than their own, so BM25 alone puts a Chinese page with
    one English line above all English pages. The share of a language's pages that match
    tells how much the query is at home in it.
    """
    pages, matching = _count_by_suffix(answers[:1]), _count_by_suffix(answers[1:])
    shares = {suffix: count / (pages[suffix] + _SMOOTHING) for suffix, count in matching.items()}
    return {suffix: math.sqrt(share / max(shares.values())) for suffix, share in shares.items()}


def _count_by_suffix(answers: Sequence[Mapping[str, Any]]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for answer in answers:
        for bucket in answer["aggregations"]["lang"]["buckets"]:
            counts[field_suffix(bucket["key"])] += bucket["doc_count"]
    return counts


def ranking_requests(query: Query, weights: Mapping[str, float]) -> list[dict[str, Any]]:
    """Requests for the best hits in the languages with these suffixes."""
    return [_request(query, match) for match in _matches(query, weights)]


def _matches(query: Query, weights: Mapping[str, float]) -> list[dict[str, Any]]:
    """Queries that cover the languages between them. No page matches two.

    Every term is a clause in every field of every language, so the longer the query,
    the fewer languages fit into one.
    """
    terms = _most_terms(query.text)
    # A place in a phrase can hold both a character and a bigram.
    per_language = terms * (len(_LANGUAGE_WEIGHTS) + 2 * len(_PHRASE_WEIGHTS))
    fitting = (_CLAUSE_BUDGET - terms * len(_SHARED_WEIGHTS)) // per_language
    weighted = list(weights.items())
    if fitting < 1:
        return [_passage_match(query, suffix, weight) for suffix, weight in weighted]
    starts = range(0, len(weighted), fitting)
    return [_fields_match(query, dict(weighted[start : start + fitting])) for start in starts]


def _most_terms(text: str) -> int:
    """How many terms an analyzer can make of the text."""

    def spaced(character: str) -> str:
        category = unicodedata.category(character)
        if category in ("So", "No") or _UNSPACED.match(character):
            return " x "
        return character if category[0] in "LMN" else " "

    # A tokenizer may cut where a word turns from letters to digits, and at their longest term.
    words = re.findall(
        rf"\d{{1,{_LONGEST_TERM}}}|[^ \d]{{1,{_LONGEST_TERM}}}", "".join(map(spaced, text))
    )
    return max(len(words), 1)


def _fields_match(query: Query, weights: Mapping[str, float]) -> dict[str, Any]:
    # Each language has clauses of its own, as only its analyzer knows which words to require.
    ways = [_all_words(query, _fields(_SHARED_WEIGHTS))]
    for suffix, weight in weights.items():
        words = _all_words(query, _language_fields(_LANGUAGE_WEIGHTS, suffix))
        # Phrases keep their stop words, so this also finds "to be or not to be".
        phrase = {
            "query": query.text,
            "type": "phrase",
            "fields": _language_fields(_PHRASE_WEIGHTS, suffix),
        }
        ways.append({"bool": {"should": [words, {"multi_match": phrase}], "boost": weight}})
    return {"bool": {"should": ways, "minimum_should_match": 1, "filter": _in_languages(weights)}}


def _passage_match(query: Query, suffix: str, weight: float) -> dict[str, Any]:
    """For a query so long that the clauses suffice for one field only."""
    return _all_words(query, _language_fields({"full_body_lang": weight}, suffix))


def _language_fields(weights: dict[str, float], suffix: str) -> list[str]:
    # Servers pass over the names that an index lacks, so one query suits both field styles.
    return [field for style in FieldStyle for field in _fields(weights, style.ending(suffix))]


def _fields(weights: dict[str, float], ending: str = "") -> list[str]:
    return [f"{name}{ending}^{weight}" for name, weight in weights.items()]


def _all_words(query: Query, fields: list[str]) -> dict[str, Any]:
    return {
        "multi_match": {
            "query": query.text,
            "type": "cross_fields",
            "operator": "and",
            "fields": fields,
            "tie_breaker": _FURTHER_FIELDS_SHARE,
        }
    }


def _in_languages(suffixes: Collection[str]) -> dict[str, Any]:
    if UNKNOWN not in suffixes:
        return {"terms": {"lang": list(suffixes)}}
    others = [lang for lang in FIELD_LANGUAGES if lang not in suffixes]
    return {"bool": {"must_not": {"terms": {"lang": others}}}}


def _request(query: Query, match: dict[str, Any]) -> dict[str, Any]:
    if query.lang:
        match = {"bool": {"must": match, "filter": {"term": {"lang": query.lang}}}}
    opening = {"no_match_size": _SNIPPET_LENGTH}
    snippets = {
        "title_lang*": {},
        "body_lang*": opening,
        "meta_desc_lang*": opening,
        "full_body_lang*": {},
    }
    return {
        "query": match,
        "size": query.size,
        "track_total_hits": True,
        "_source": ["warc_t*", "lang", "date", "page_rank", "spam_rank"],
        "fields": ["title_lang*"],
        "highlight": {
            # With the page's text escaped, only the server's own <em> marks a match.
            "encoder": "html",
            "fragment_size": _SNIPPET_LENGTH,
            # The best one may be no more than the headline.
            "number_of_fragments": 2,
            "order": "score",
            "fields": snippets,
        },
    }
