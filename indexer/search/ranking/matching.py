"""Which pages match a query, and their text scores."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from indexer.document.field_style import FieldStyle
from indexer.document.languages import FIELD_LANGUAGES, UNKNOWN
from indexer.search.query import Query, is_searchable
from indexer.search.ranking.clauses import CLAUSE_BUDGET, EVERY_PAGE, Clause, most_clauses

Weights = Mapping[str, float]

# The body is also a part of the full body, and a title is mostly repeated in a heading.
_TEXT: Weights = {
    "title_lang": 1,
    "anchor_texts_lang": 1,
    "body_lang": 1,
    "full_body_lang": 0.5,
    "headings_lang": 0.25,
    "meta_desc_lang": 0.25,
}
_ADDRESS: Weights = {
    "warc_target_hostname": 0.5,
    "warc_target_path": 0.5,
    "warc_target_query_string": 0.25,
    "meta_keywords": 0.25,
}
_WHOLE_PHRASE: Weights = {"title_lang": 0.5, "body_lang": 0.5}
_PAIRS: Weights = {"body_lang": 0.25}
_PAIR_SLOP = 3
# For queries so long that the clauses do not suffice for all fields.
_FEWER_FIELDS: Sequence[Weights] = ({"title_lang": 0.5, "full_body_lang": 1}, {"full_body_lang": 1})

_ALL, _SOME, _ANY = "100%", "-60%", "1"
_MOST_WORDS_FOR_ALL, _MOST_WORDS_FOR_SOME = 3, 5
# In scripts without spaces, a word has about two Han characters, or five of kana or Thai.
_WORD = re.compile(
    r"[\u3400-\u9fff]{1,2}(?:[\u3040-\u309f]{1,2})?|[\u30a0-\u30ff]+"
    r"|[\u0e00-\u0eff\u3040-\u309f]{1,5}|[^\s\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+"
)
_WEB_ADDRESS = re.compile(r"\bhttps?://([^\s#]+)\S*", re.IGNORECASE)


def split_words(text: str) -> list[str]:
    """Roughly, as only the server knows each language."""
    return list(filter(is_searchable, _WORD.findall(text)))


def matches(query: Query, languages: Weights, filters: list[Clause]) -> list[Clause]:
    """Queries that cover the languages with these suffixes between them. No page matches two.

    Every term is a clause in every field of every language, so the longer the query,
    the fewer languages fit into one.
    """
    if not languages:
        return []
    budget = CLAUSE_BUDGET - most_clauses(filters)
    for fields in (_TEXT, *_FEWER_FIELDS):
        clauses = most_clauses(_in_language(query, fields, UNKNOWN, 1))
        if clauses <= budget:
            break
    each = [_in_language(query, fields, suffix, weight) for suffix, weight in languages.items()]
    fitting = max(budget // clauses, 1)
    return [
        {"bool": {"filter": filters, **one_of(each[start : start + fitting])["bool"]}}
        for start in range(0, len(each), fitting)
    ]


def passing(query: Query, suffixes: Iterable[str], filters: list[Clause]) -> list[Clause]:
    """As `matches`, for all that a query demands apart from its words."""
    if not (query.phrases or query.excluded):
        return [{"bool": {"filter": filters}}]
    return matches(replace(query, words=()), dict.fromkeys(suffixes, 1), filters)


def _in_language(query: Query, weights: Weights, suffix: str, boost: float) -> Clause:
    """Each language has clauses of its own, as only its analyzer knows which words to require."""
    fields = language_fields(weights, suffix)
    address = _named(_ADDRESS) if weights is _TEXT else []
    required = [phrase(one, fields, tie_breaker=1) for one in query.phrases]
    if query.words:
        required.append(_words(query, fields, suffix, address))
    return {
        "bool": {
            "filter": _has_suffix(suffix),
            "must": required or EVERY_PAGE,
            "must_not": [phrase(one, fields + address) for one in query.excluded],
            "should": list(_rewards(query, fields, suffix)) if weights is _TEXT else [],
            "boost": boost,
        }
    }


def _words(query: Query, fields: list[str], suffix: str, address: list[str]) -> Clause:
    text, needed = " ".join(query.words), _needed(query)
    if len(fields) == len(FieldStyle):
        return words(text, fields, minimum_should_match=needed, **_beside_phrases(query))
    # Phrases keep their stop words, so this also finds "to be or not to be".
    ways = [phrase(text, language_fields(_WHOLE_PHRASE, suffix), tie_breaker=1)] if address else []
    if needed == _ANY:
        optional = [EVERY_PAGE] if query.phrases else []
        ways.append({"bool": {"should": [words(text, fields)], "filter": optional}})
    else:
        enough = _across(text, fields, minimum_should_match=needed, **_beside_phrases(query))
        ways.append({"bool": {"filter": enough, "should": words(text, fields)}})
    if address and _is_short(text):
        ways.append({"bool": {"filter": _across(_as_address(text), address, operator="and")}})
    return one_of(ways)


def _beside_phrases(query: Query) -> dict[str, str]:
    # Words that are all stop words must not undo the match of a phrase.
    return {"zero_terms_query": "all" if query.phrases else "none"}


def _needed(query: Query) -> str:
    count = len(split_words(" ".join(query.words)))
    if query.any_word or count > _MOST_WORDS_FOR_SOME:
        return _ANY
    return _ALL if count <= _MOST_WORDS_FOR_ALL else _SOME


def _is_short(text: str) -> bool:
    # An address has no stop words, so the little words of a question would count as rare.
    return len(split_words(text)) <= _MOST_WORDS_FOR_SOME


def _as_address(text: str) -> str:
    """No field holds the scheme or the fragment of a pasted address."""
    return _WEB_ADDRESS.sub(r"\1", text)


def _rewards(query: Query, fields: list[str], suffix: str) -> Iterator[Clause]:
    """What adds to the score of a page that matches."""
    if query.phrases:
        yield words(" ".join(query.phrases), fields)
    if query.text and _is_short(query.text):
        yield words(_as_address(query.text), _named(_ADDRESS))
    for pair in dict.fromkeys(pairwise(split_words(" ".join(query.words)))):
        yield phrase(" ".join(pair), language_fields(_PAIRS, suffix), slop=_PAIR_SLOP)


def words(text: str, fields: list[str], **options: Any) -> Clause:
    return {"multi_match": {"query": text, "type": "most_fields", "fields": fields, **options}}


def phrase(text: str, fields: list[str], **options: Any) -> Clause:
    return words(text, fields, type="phrase", **options)


def _across(text: str, fields: list[str], **options: Any) -> Clause:
    """Only for filters: its scores can be negative, and differ between index shards."""
    return words(text, fields, type="cross_fields", **options)


def one_of(clauses: list[Clause]) -> Clause:
    return {"bool": {"should": clauses, "minimum_should_match": 1}}


def language_fields(weights: Weights, suffix: str) -> list[str]:
    # Servers pass over the names that an index lacks, so one query suits both field styles.
    return [field for style in FieldStyle for field in _named(weights, style.ending(suffix))]


def _named(weights: Weights, ending: str = "") -> list[str]:
    return [f"{name}{ending}^{weight}" for name, weight in weights.items()]


def _has_suffix(suffix: str) -> Clause:
    if suffix != UNKNOWN:
        return {"term": {"lang": suffix}}
    return {"bool": {"must_not": {"terms": {"lang": FIELD_LANGUAGES}}}}
