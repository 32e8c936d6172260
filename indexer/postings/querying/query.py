"""What a user typed, as a tree. NOT binds tightest, then AND, then OR, and a space least."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from indexer.common.errors import QueryError
from indexer.postings.text.words import sought_words
from indexer.search.query import PHRASE, QUOTES, check_length

MAX_DEPTH = 32

_MINUS = rf"(?<![^\s(])-(?=[\w({QUOTES}])"
_TOKEN = re.compile(rf"(?P<minus>{_MINUS})|{PHRASE}|[()]|(?:(?!{PHRASE})[^\s()])+")


@dataclass(frozen=True)
class Phrase:
    """Also a single word."""

    words: tuple[tuple[int, str], ...]
    """With their positions, which leave room for stop words."""
    quoted: bool = False


@dataclass(frozen=True)
class Not:
    part: "Query"


@dataclass(frozen=True)
class And:
    parts: tuple["Query", ...]
    optional: tuple["Query", ...] = ()
    """These only add to the score."""


@dataclass(frozen=True)
class Or:
    parts: tuple["Query", ...]


Query = Phrase | Not | And | Or


def parse(typed: str, stop_words: frozenset[str], all_words: bool = False) -> Query | None:
    """None if it has no word that an index holds."""
    check_length(typed)
    query = _Parser(typed, stop_words, all_words).sequence(depth=0)
    if query and not any(scored_words(query)):
        raise QueryError("The query only leaves words out. Add one to search for.")
    return query


def of_topic(text: str, stop_words: frozenset[str], all_words: bool = False) -> Query | None:
    """Without operators."""
    words = tuple(Phrase(((0, word),)) for _, word in sought_words(text) if word not in stop_words)
    return (And if all_words else Or)(words) if words else None


def scored_words(query: Query) -> Iterator[str]:
    if isinstance(query, Phrase):
        yield from (word for _, word in query.words)
    elif not isinstance(query, Not):
        for part in query.parts + (query.optional if isinstance(query, And) else ()):
            yield from scored_words(part)


class _Parser:
    def __init__(self, typed: str, stop_words: frozenset[str], all_words: bool) -> None:
        self._rest = deque(
            "NOT" if token["minus"] else token[0] for token in _TOKEN.finditer(typed)
        )
        self._stop_words, self._all_words = stop_words, all_words

    def sequence(self, depth: int) -> Query | None:
        """Phrases, AND and NOT must hold. Otherwise one of the words must occur."""
        required: list[Query] = []
        excluded: list[Query] = []
        optional: list[Query] = []
        while self._rest:
            if not self._take(")"):
                part = self._joined("OR", Or, lambda: self._conjunction(depth))
                if isinstance(part, Not):
                    excluded.append(part)
                elif isinstance(part, Phrase) and not (part.quoted or self._all_words):
                    optional += (Phrase((word,)) for word in part.words)
                elif part:
                    is_optional = isinstance(part, Or) and not self._all_words
                    (optional if is_optional else required).append(part)
            elif depth:
                break
        if optional and not required:
            if not excluded:
                return Or(tuple(optional))
            required, optional = [Or(tuple(optional))], []
        if len(excluded) == 1 and not required:
            return excluded[0]
        return And((*required, *excluded), tuple(optional)) if required or excluded else None

    def _conjunction(self, depth: int) -> Query | None:
        return self._joined("AND", And, lambda: self._one(depth))

    def _joined(
        self, operator: str, kind: type[And | Or], operand: Callable[[], Query | None]
    ) -> Query | None:
        found = [operand()]
        while self._take(operator):
            found.append(operand())
        parts = tuple(filter(None, found))
        return kind(parts) if len(parts) > 1 else next(iter(parts), None)

    def _one(self, depth: int) -> Query | None:
        if depth > MAX_DEPTH:
            raise QueryError(f"The query is nested more than {MAX_DEPTH} deep. Simplify it.")
        if not self._rest or self._rest[0] in ("AND", "OR", ")"):
            raise QueryError(
                "AND and OR need a word on each side, and NOT one after it. "
                "Add it, or write the operator in small letters."
            )
        token = self._rest.popleft()
        if token == "(":
            return self.sequence(depth + 1)
        if token == "NOT":
            part = self._one(depth + 1)
            return part.part if isinstance(part, Not) else part and Not(part)
        words = tuple(each for each in sought_words(token) if each[1] not in self._stop_words)
        return Phrase(words, bool(re.fullmatch(PHRASE, token))) if words else None

    def _take(self, token: str) -> bool:
        found = bool(self._rest) and self._rest[0] == token
        if found:
            self._rest.popleft()
        return found
