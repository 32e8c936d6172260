"""Which pages match a query, and their text scores."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any
from unicodedata import normalize

from indexer.document.field_style import FieldStyle
from indexer.document.languages import FIELD_LANGUAGES, UNKNOWN
from indexer.search.query import Query, is_searchable
from indexer.search.ranking.clauses import CLAUSE_BUDGET, EVERY_PAGE, Clause, most_clauses
from indexer.search.ranking.fields import Weights, dictionary_fields, language_fields, named
from indexer.search.ranking.question_words import without_question_words
from indexer.search.spellings import as_address, plain, with_joined_as_phrases
from indexer.servers.analysis import UNSPACED_LANGUAGES, WRITTEN_FORMS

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
# Among few words, the typed form outweighs another form in the title.
_AS_TYPED, _AS_TYPED_AMONG_MANY = 2, 0.1
_PLAIN_WEIGHT = 0.2
"""Of a match without the accents that were typed."""
# For queries so long that the clauses do not suffice for all fields.
_FEWER_FIELDS: Weights = {"title_lang": 0.5, "full_body_lang": 1}
_LAST_RESORT: Weights = {"full_body_lang": 1}

_ALL, _SOME, _ANY = "100%", "-60%", "1"
_MOST_WORDS_FOR_ALL, _MOST_WORDS_FOR_SOME = 3, 5
# In scripts without spaces, a word has about two Han characters, or five of kana or Thai.
_WORD = re.compile(
    r"[\u3400-\u9fff]{1,2}(?:[\u3040-\u309f]{1,2})?|[\u30a0-\u30ff]+"
    r"|[\u0e00-\u0eff\u3040-\u309f]{1,5}|[^\s\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+"
)


def split_words(text: str) -> list[str]:
    """Roughly, as only the server knows each language."""
    return list(filter(is_searchable, _WORD.findall(text)))


def matches(query: Query, languages: Weights, filters: list[Clause]) -> list[Clause]:
    """Queries that cover the languages with these suffixes between them. No page matches two.

    Every term is a clause in every field of every language, so the longer the query,
    the fewer languages fit into one.
    """
    budget = CLAUSE_BUDGET - most_clauses(filters)
    # All languages have the same fields, so that their scores compare.
    for fields in (_TEXT, _FEWER_FIELDS, _LAST_RESORT):
        each = [_in_language(query, fields, suffix, weight) for suffix, weight in languages.items()]
        sizes = list(map(most_clauses, each))
        if max(sizes, default=0) <= budget:
            break
    groups: list[list[Clause]] = []
    room = 0
    for clause, size in zip(each, sizes, strict=True):
        if size > room:
            groups.append([])
            room = budget
        groups[-1].append(clause)
        room -= size
    return [{"bool": {"filter": filters, **one_of(group)["bool"]}} for group in groups]


def passing(query: Query, suffixes: Iterable[str], filters: list[Clause]) -> list[Clause]:
    """As `matches`, for all that a query demands apart from its words."""
    if not (query.phrases or query.excluded):
        return [{"bool": {"filter": filters}}]
    return matches(replace(query, words=()), dict.fromkeys(suffixes, 1), filters)


def _in_language(query: Query, weights: Weights, suffix: str, boost: float) -> Clause:
    """Each language has clauses of its own, as only its analyzer knows which words to require."""
    fields = language_fields(weights, suffix)
    address = named(_ADDRESS) if weights is _TEXT else []
    required = [_quoted(one, weights, suffix) for one in query.phrases]
    if typed := " ".join(query.words):
        ways = [_in_texts(query, weights, suffix)]
        if address and _is_short(typed):
            for one in dict.fromkeys((as_address(typed), as_address(plain(typed)))):
                ways.append({"bool": {"filter": _across(one, address, operator="and")}})
        required.append(one_of(ways))
    return {
        "bool": {
            "filter": _has_suffix(suffix),
            "must": required or EVERY_PAGE,
            "must_not": [phrase(one, fields + address) for one in query.excluded],
            "should": list(_rewards(query, fields, suffix)) if weights is _TEXT else [],
            "boost": boost,
        }
    }


def _quoted(text: str, weights: Weights, suffix: str) -> Clause:
    fields = language_fields(weights, suffix)
    typed = phrase(text, fields, tie_breaker=1)
    if weights is _LAST_RESORT or plain(text) == text:
        return typed
    return one_of([typed, _weighted(phrase(plain(text), fields, tie_breaker=1), _PLAIN_WEIGHT)])


def _in_texts(query: Query, weights: Weights, suffix: str) -> Clause:
    """The loose words. A joined one is a phrase, and so is required unless any word suffices."""
    any_word = _needed(query) == _ANY
    apart = with_joined_as_phrases(replace(query, phrases=(), any_word=any_word))
    joined = [_quoted(one, weights, suffix) for one in apart.phrases]
    rest = replace(apart, phrases=query.phrases if any_word else query.phrases + apart.phrases)
    loose = [one_of(list(_ways(rest, weights, suffix)))] if rest.words else []
    return one_of(joined + loose) if any_word else {"bool": {"must": joined + loose}}


def _ways(query: Query, weights: Weights, suffix: str) -> Iterator[Clause]:
    """In which a page's texts can match the words."""
    loose = without_question_words(query.words, suffix)
    text, fields = " ".join(loose), language_fields(weights, suffix)
    yield _enough(query, text, fields)
    if weights is _LAST_RESORT:
        return
    if second := dictionary_fields(_TEXT, suffix):
        yield _enough(query, text, second)
    if changed := [plain(word) for word in loose if plain(word) != word]:
        if _needed(query) == _ANY:
            respelt = _enough(query, " ".join(changed), language_fields(_FEWER_FIELDS, suffix))
        else:
            respelt = _enough(query, plain(text), fields)
        yield _weighted(respelt, _PLAIN_WEIGHT)
    if weights is _TEXT:
        # Phrases keep their stop words, so this also finds "to be or not to be".
        yield phrase(" ".join(query.words), language_fields(_WHOLE_PHRASE, suffix), tie_breaker=1)


def _enough(query: Query, text: str, fields: list[str]) -> Clause:
    """As many of the words as the query needs, in any of the fields."""
    needed = _needed(query)
    if len(fields) == len(FieldStyle):
        return words(text, fields, minimum_should_match=needed, **_beside_phrases(query))
    if needed == _ANY:
        optional = [EVERY_PAGE] if query.phrases else []
        return {"bool": {"should": [words(text, fields)], "filter": optional}}
    enough = _across(text, fields, minimum_should_match=needed, **_beside_phrases(query))
    return {"bool": {"filter": enough, "should": words(text, fields)}}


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


def _is_few(query: Query) -> bool:
    return len(split_words(query.text)) <= _MOST_WORDS_FOR_ALL


def _rewards(query: Query, fields: list[str], suffix: str) -> Iterator[Clause]:
    """What adds to the score of a page that matches."""
    if query.phrases:
        yield words(" ".join(query.phrases), fields)
    if query.text and _is_short(query.text):
        yield words(as_address(query.text), named(_ADDRESS))
    if query.text and suffix not in UNSPACED_LANGUAGES:
        # Stemmers drop accents too, and a word without accents is indexed for those with them.
        typed = without_question_words(query.text.split(), suffix)
        forms = dict.fromkeys((*typed, *(normalize("NFD", word) for word in typed)))
        weight = _AS_TYPED if _is_few(query) else _AS_TYPED_AMONG_MANY
        yield words(" ".join(forms), named({WRITTEN_FORMS: weight}))
    for pair in dict.fromkeys(pairwise(split_words(" ".join(query.words)))):
        yield phrase(" ".join(pair), language_fields(_PAIRS, suffix), slop=_PAIR_SLOP)


def words(text: str, fields: list[str], **options: Any) -> Clause:
    # In the underscore style, a stop word at the very start would be required.
    return _multi_match(f" {text}", fields, **{"type": "most_fields"} | options)


def phrase(text: str, fields: list[str], **options: Any) -> Clause:
    return _multi_match(text, fields, type="phrase", **options)


def _multi_match(text: str, fields: list[str], **options: Any) -> Clause:
    return {"multi_match": {"query": text, "fields": fields, **options}}


def _weighted(clause: Clause, weight: float) -> Clause:
    return {"bool": {"must": clause, "boost": weight}}


def _across(text: str, fields: list[str], **options: Any) -> Clause:
    """Only for filters: its scores can be negative, and differ between index shards."""
    return words(text, fields, type="cross_fields", **options)


def one_of(clauses: list[Clause]) -> Clause:
    return {"bool": {"should": clauses, "minimum_should_match": 1}}


def _has_suffix(suffix: str) -> Clause:
    if suffix != UNKNOWN:
        return {"term": {"lang": suffix}}
    return {"bool": {"must_not": {"terms": {"lang": FIELD_LANGUAGES}}}}
