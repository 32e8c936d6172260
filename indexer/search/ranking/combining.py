"""A whole query as clauses: its words, operators and filters, in each language."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from indexer.common.errors import QueryError
from indexer.document.languages import FIELD_LANGUAGES, UNKNOWN
from indexer.search.queries.filters import Filter
from indexer.search.queries.query import Query
from indexer.search.ranking.clauses import (
    CLAUSE_BUDGET,
    CLAUSES_TO_SPARE,
    EVERY_PAGE,
    MOST_LEVELS,
    Clause,
    levels,
    most_clauses,
)
from indexer.search.ranking.expansion import Expansion
from indexer.search.ranking.fields import Weights
from indexer.search.ranking.matching import (
    anywhere,
    in_place,
    one_of,
    quoted,
    rewards,
    unscored,
    ways_to_match,
)
from indexer.search.ranking.schemes import USUAL_SCHEMES, Scheme

FilterClause = Callable[[Filter], Clause]
"""Each server has its own."""

_UNEXPANDED = Expansion()
_FEW_FILTERS = 12


def matches(
    query: Query,
    languages: Weights,
    filters: list[Clause],
    filter_clause: FilterClause,
    schemes: Sequence[Scheme] = USUAL_SCHEMES,
    expansion: Expansion = _UNEXPANDED,
) -> list[Clause]:
    """Queries that cover the languages with these suffixes between them. No page matches two.

    `filters` stand for the query's own, and `filter_clause` makes those within its brackets.
    Every term is a clause in every field of every language, so the longer the query,
    the fewer languages fit into one.
    """
    budget = CLAUSE_BUDGET - most_clauses(filters)
    # All languages have the same fields, so that their scores compare.
    for scheme in schemes:
        each = [
            _Language(suffix, scheme, filter_clause).whole(query, weight, expansion)
            for suffix, weight in languages.items()
        ]
        sizes = list(map(most_clauses, each))
        if max(sizes, default=0) <= budget:
            break
    excess = max(sizes, default=0) - budget
    if excess > 0 and excess > _to_spare(query, filter_clause):
        raise _too_long(scheme, expansion)
    if (query.choices or query.excluded_queries) and levels(each) > MOST_LEVELS:
        raise QueryError("The query is nested deeper than a search server allows. Simplify it.")
    groups: list[list[Clause]] = []
    room = 0
    for clause, size in zip(each, sizes, strict=True):
        if size > room:
            groups.append([])
            room = budget
        groups[-1].append(clause)
        room -= size
    return [{"bool": {"filter": filters, **one_of(group)["bool"]}} for group in groups]


def for_counting(clauses: Iterable[Clause], suffixes: Iterable[str]) -> list[Clause]:
    """Of `matches`, the part in these languages, without what only adds to a score."""
    wanted, kept = list(map(has_suffix, suffixes)), []
    for whole in (one["bool"] for one in clauses):
        languages = (one["bool"] for one in whole["should"])
        if own := [{"bool": one | {"should": []}} for one in languages if one["filter"] in wanted]:
            kept.append({"bool": whole | {"should": own}})
    return kept


def _too_long(scheme: Scheme, expansion: Expansion) -> QueryError:
    if len(scheme.texts) > 1:
        return QueryError(
            "The query is too long for so many fields. Shorten it, or set some `weights` to 0."
        )
    if expansion.terms:
        return QueryError(
            "With its added terms, the query is longer than a search server allows. "
            "Shorten it, or lower `expand_terms`."
        )
    return QueryError("The query has more operators than a search server allows. Shorten it.")


def _to_spare(query: Query, filter_clause: FilterClause) -> int:
    """Text alone fits whatever its length, though the count of its clauses may say otherwise."""
    text = Query(query.words, query.phrases, query.excluded, any_word=query.any_word)
    size = most_clauses(_Language(UNKNOWN, USUAL_SCHEMES[-1], filter_clause).whole(text, 1))
    return max(CLAUSES_TO_SPARE, size - CLAUSE_BUDGET + _FEW_FILTERS)


def passing(
    query: Query, suffixes: Iterable[str], filters: list[Clause], filter_clause: FilterClause
) -> list[Clause]:
    """As `matches`, for all that a query demands apart from its loose words."""
    rest = replace(query, words=(), pasted=())
    if rest == replace(rest, phrases=(), excluded=(), placed=(), choices=(), excluded_queries=()):
        return [{"bool": {"filter": filters}}]
    return matches(rest, dict.fromkeys(suffixes, 1), filters, filter_clause)


@dataclass(frozen=True)
class _Language:
    """Each has clauses of its own, as only its analyzer knows which words to require."""

    suffix: str
    scheme: Scheme
    filter_clause: FilterClause

    def whole(self, query: Query, boost: float, expansion: Expansion = _UNEXPANDED) -> Clause:
        boost *= expansion.scale
        added = expansion.clauses(self.scheme.texts, self.suffix)
        # They can stand in for loose words. Beside all else, they only add to the score.
        in_place_of_words, beside = (
            (added, []) if query.words and not query.all_words else ([], added)
        )
        leads = [
            {"constant_score": {"filter": self.filter_clause(address), "boost": lead / boost}}
            for address, lead in zip(query.pasted, self.scheme.leads, strict=False)
        ]
        return {
            "bool": {
                "filter": has_suffix(self.suffix),
                "must": list(self._required(query, in_place_of_words)) or EVERY_PAGE,
                "must_not": list(self._excluded(query)),
                "should": [*rewards(query.sought, self.scheme, self.suffix), *leads, *beside],
                "boost": boost,
            }
        }

    def _inner(self, query: Query) -> Clause:
        filters = [one_of(list(map(self.filter_clause, group))) for group in query.filters]
        excluded = [*self._excluded(query), *map(self.filter_clause, query.excluded_filters)]
        # Only a phrase keeps stop words, and `the AND disk` has no other way to match.
        has_no_phrase = query.words and not self.scheme.whole_phrase
        as_phrase = [unscored(query.words, self.scheme, self.suffix)] if has_no_phrase else []
        required = list(self._required(query, as_phrase))
        # Servers allow few levels.
        if len(required) == 1 and "bool" in required[0] and not (filters or excluded):
            return required[0]
        every = [] if required else [EVERY_PAGE]
        return {"bool": {"filter": filters or every, "must": required, "must_not": excluded}}

    def _required(self, query: Query, added: Sequence[Clause] = ()) -> Iterator[Clause]:
        yield from (quoted(one, self.scheme, self.suffix) for one in query.phrases)
        yield from (in_place(one, self.scheme, self.suffix) for one in query.placed)
        for group in query.choices:
            each = list(map(self._inner, group))
            yield one_of(each) if len(each) > 1 else each[0]
        if query.words:
            pasted = query.pasted if self.scheme.leads else ()
            own_pages = [{"bool": {"filter": self.filter_clause(one)}} for one in pasted]
            yield one_of([*ways_to_match(query, self.scheme, self.suffix), *own_pages, *added])

    def _excluded(self, query: Query) -> Iterator[Clause]:
        yield from (anywhere(one, self.scheme, self.suffix) for one in query.excluded)
        yield from map(self._inner, query.excluded_queries)


def has_suffix(suffix: str) -> Clause:
    if suffix != UNKNOWN:
        return {"term": {"lang": suffix}}
    return {"bool": {"must_not": {"terms": {"lang": FIELD_LANGUAGES}}}}
