"""The words of an index on a server.

A server holds stems, which are no words to show. So it is asked for pages with a term near the
typed word, or near a beginning of it, and the words are taken from their texts.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from indexer.common.composing import composed
from indexer.common.errors import SetupError
from indexer.document.languages import UNKNOWN
from indexer.search.notices import is_widened
from indexer.search.queries.spellings import plain
from indexer.search.ranking.clauses import Clause
from indexer.search.ranking.combining import has_suffix
from indexer.search.ranking.fields import language_fields, named
from indexer.search.ranking.language_weights import by_suffix
from indexer.search.ranking.matching import one_of, phrase
from indexer.search.request import SEMANTIC
from indexer.search.retrieval import Found, Retrieval
from indexer.search.showing.long_texts import LONGEST_ANALYSED, SHORT_PAGES
from indexer.search.suggestions.choosing import WORD, most_for_a_slip, suggest
from indexer.search.survey import Survey
from indexer.search.texts import fetch_texts
from indexer.servers.analysis import WRITTEN_FORMS

logger = logging.getLogger(__name__)

_TEXTS = ("title", "full_body")
_AS_WRITTEN = named({WRITTEN_FORMS: 1})
_SAMPLE = 20
_FEW_LANGUAGES = 2
_SHORTEST_STEM, _LONGEST_ENDING = 4, 6


def suggest_on_server(retrieval: Retrieval, survey: Survey, found: Found) -> str | None:
    query, request = retrieval.query, retrieval.request
    has_every_word = found.candidates is None and not (is_widened(retrieval) or query.choices)
    if has_every_word and found.total > most_for_a_slip(survey.profile.languages.total()):
        return None
    # A search by meaning alone does not need the index to have its words.
    if request.mode == SEMANTIC:
        return None
    if query.pasted or survey.partial() or not (suffixes := survey.profile.pages_in_reach(query)):
        return None
    vocabulary = _Vocabulary(retrieval, list(suffixes))
    try:
        return suggest(request.query, query.text, vocabulary, sum(suffixes.values()))
    except SetupError as error:
        # A cluster may forbid fuzzy queries, and the hits are right without.
        logger.debug("No suggestion: %s", error)
        return None


@dataclass(frozen=True)
class _Vocabulary:
    retrieval: Retrieval
    suffixes: Sequence[str]

    def pages_with(self, words: Sequence[str]) -> list[int]:
        fields = [name for suffix in self.suffixes for name in _fields(suffix)]
        counted = self.retrieval.pages_with_words
        known = {one: counted[one] for one in words if counted.get(one) and plain(one) == one}
        rest = [one for one in words if one not in known]
        clauses = [one_of([phrase(form, fields) for form in {one, plain(one)}]) for one in rest]
        known |= zip(rest, self.retrieval.count_pages(clauses), strict=True)
        return [known[one] for one in words]

    def around(self, word: str, edits: int) -> Counter[str]:
        clauses = [_near(plain(word), edits, one) for one in self._likely(plain(word), edits)]
        pages = self.retrieval.best_pages(clauses, _SAMPLE)
        words = Counter[str]()
        for _, held in fetch_texts(self.retrieval, pages, _TEXTS):
            text = " ".join(held.get(name, "")[:LONGEST_ANALYSED] for name in _TEXTS)
            distinct = " ".join(set(text.split()))
            words.update(set(WORD.findall(composed(distinct, "NFC").lower())))
        return words

    def _likely(self, word: str, edits: int) -> Sequence[str]:
        """The languages that can have the best pages, as each costs many searches for near terms.

        Those with a near word as written go before all others, if they are enough.
        """
        if len(self.suffixes) <= _FEW_LANGUAGES:
            return self.suffixes
        written = {"bool": {"filter": [_fuzzy(word, edits, _AS_WRITTEN), SHORT_PAGES]}}
        (found,) = map(by_suffix, self.retrieval.pages_by_language([written]))
        if sum(found[one] for one in self.suffixes) < _SAMPLE:
            return self.suffixes
        # A page without a language is not counted.
        return [one for one in self.suffixes if found[one] or one == UNKNOWN]


def _fields(suffix: str) -> list[str]:
    return language_fields({f"{name}_lang": 1 for name in _TEXTS}, suffix)


def _fuzzy(term: str, edits: int, fields: list[str]) -> Clause:
    options = {"fuzziness": edits, "fuzzy_rewrite": "constant_score", "analyzer": "keyword"}
    return {"multi_match": {"query": term, "fields": fields, **options}}


def _near(word: str, edits: int, suffix: str) -> Clause:
    """A longer beginning outweighs all shorter ones, and the word as written outweighs those."""

    def ways() -> Iterator[tuple[str, list[str]]]:
        shortest = max(_SHORTEST_STEM, len(word) - _LONGEST_ENDING)
        yield from ((word[:end], _fields(suffix)) for end in range(shortest, len(word) + 1))
        yield word, _AS_WRITTEN

    scored = [
        {"constant_score": {"filter": _fuzzy(term, edits, fields), "boost": 2**place}}
        for place, (term, fields) in enumerate(ways())
    ]
    return {"bool": {"filter": [has_suffix(suffix), SHORT_PAGES], **one_of(scored)["bool"]}}
