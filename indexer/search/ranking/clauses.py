"""The clauses of a query, and how many a server makes of them. It allows 1,024 in all.

They are written in Elasticsearch's query language, and translated for Solr.
"""

import re
import unicodedata
from functools import lru_cache
from typing import Any

from indexer.servers.analysis import DICTIONARY

Clause = dict[str, Any]

EVERY_PAGE: Clause = {"match_all": {}}
CLAUSE_BUDGET = 960
"""The rest is left for what a request adds."""
CLAUSES_TO_SPARE = 48
"""Of that rest, for a query that nothing else makes short enough."""
MOST_LEVELS = 24
"""Of clauses within each other. Elasticsearch allows 30, and a request adds some."""
LUCENE = "lucene"
"""A clause for Solr alone, which holds a query in Lucene's syntax."""

# Thai to Myanmar, Hangul Jamo, Khmer, and the CJK blocks: each character may be a term.
_UNSPACED = re.compile(
    "[\u0e00-\u109f\u1100-\u11ff\u1780-\u17ff\u2e80-\ud7ff\uf900-\ufaff\uff61-\uffdc"
    "\U00020000-\U0003ffff]"
)
_LUCENE_CLAUSE = re.compile(r"[a-z*]:|\{!")
_LONGEST_TERM = 255
# A tokenizer may cut where a word turns from letters to digits, and at their longest term.
_TERM = re.compile(rf"\d{{1,{_LONGEST_TERM}}}|[^ \d]{{1,{_LONGEST_TERM}}}")
# A Ukrainian word can be a form of several.
_MOST_BASE_FORMS = 4


@lru_cache(maxsize=1024)
def most_terms(text: str) -> int:
    """How many terms an analyzer can make of the text."""
    return max(len(_TERM.findall("".join(map(_spaced, text)))), 1)


@lru_cache(maxsize=1024)
def _spaced(character: str) -> str:
    category = unicodedata.category(character)
    if category in ("So", "No") or character in "+#" or _UNSPACED.match(character):
        return " x "
    return character if category[0] in "LMN" else " "


def most_clauses(query: Any) -> int:
    """For a query, or a list of them."""
    if isinstance(query, list):
        return sum(map(most_clauses, query))
    ((kind, body),) = query.items()
    if kind == "bool":
        # Servers add a clause for all pages to a query that only excludes.
        parts = [body.get(part, []) for part in ("must", "should", "filter", "must_not")]
        return most_clauses(parts) + (not any(parts[:3]))
    if kind == "nested":
        return 1 + most_clauses(body["query"])
    if kind == "constant_score":
        return most_clauses(body["filter"])
    if kind == LUCENE:
        return len(_LUCENE_CLAUSE.findall(body))
    if kind != "multi_match":
        return 1
    # A field is named in both styles, and an index has one of them.
    fields = len({field.partition("_lang")[0] for field in body["fields"]})
    if body.get("analyzer") == "keyword":
        return fields
    if body["type"] == "cross_fields" and f".{DICTIONARY}^" in body["fields"][0]:
        return fields * most_terms(body["query"]) * _MOST_BASE_FORMS
    if body["type"] == "phrase" and not _UNSPACED.search(body["query"]):
        return fields * most_terms(body["query"])  # Elasticsearch 9 counts the terms of a phrase.
    # A place in a phrase can hold both a character and a bigram.
    return fields * most_terms(body["query"]) * (2 if body["type"] == "phrase" else 1)


def levels(query: Any) -> int:
    """How deep the clauses of a query, or of a list of them, lie within each other."""
    if isinstance(query, list):
        return max(map(levels, query), default=0)
    ((kind, body),) = query.items()
    inner = ("must", "should", "filter", "must_not", "query")
    is_compound = kind in ("bool", "nested", "constant_score")
    return 1 + (levels([body.get(part, []) for part in inner]) if is_compound else 0)
