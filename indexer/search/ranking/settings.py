"""How pages are scored by their words. `warcdex --help` imports this module."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from indexer.common.errors import QueryError
from indexer.common.settings import Texts, given_settings, setting

DEFAULT, BM25 = RANKINGS = ("default", "bm25")
K1, B = 1.2, 0.75
"""Those of Lucene, and so of every index on a server."""
# The body is also a part of the full body, and a title is mostly repeated in a heading.
TEXT_WEIGHTS = {
    "title": 1.0,
    "anchor_texts": 1.0,
    "body": 1.0,
    "full_body": 0.5,
    "headings": 0.25,
    "meta_desc": 0.25,
}
ADDRESS_WEIGHTS = {"host": 0.5, "path": 0.5, "query_string": 0.25, "meta_keywords": 0.25}
_WEIGHTS = TEXT_WEIGHTS | ADDRESS_WEIGHTS
_LEAST_WEIGHT, _MOST_WEIGHT = 0.001, 100
PRIOR, _MOST_PRIOR = 0.1, 0.9
_RESCORED = 1000
_FEEDBACK = {"expand_pages": 10, "expand_terms": 20, "expand_query_weight": 0.5}


@dataclass(frozen=True, kw_only=True)
class Bm25Settings:
    """Those that the stand-alone index serves too."""

    SECTION = "Ranking"

    k1: float | None = setting(
        None, "N", "How much BM25 rewards a repeated word.", least=0, most=100, usual=str(K1)
    )
    b: float | None = setting(
        None, "N", "How much BM25 discounts a long text.", least=0, most=1, usual=str(B)
    )

    @property
    def bm25(self) -> tuple[float, float]:
        """k1 and b."""
        return K1 if self.k1 is None else self.k1, B if self.b is None else self.b

    def resolved(self) -> dict[str, object]:
        """The values in force, as JSON holds them. They are valid settings themselves."""
        return dict(zip(("k1", "b"), self.bm25, strict=True))


@dataclass(frozen=True, kw_only=True)
class RankingSettings(Bm25Settings):
    """Those of a search on a server."""

    SECTION = "Ranking"

    ranking: str = setting(
        DEFAULT, "", "bm25 is the plain baseline, on title and full text.", choices=RANKINGS
    )
    weights: Texts | Mapping[str, float] = setting(
        (),
        "FIELD=N",
        f"A field's weight, or 0 to leave it out. The fields are {', '.join(_WEIGHTS)}.",
    )
    page_rank_prior: float | None = setting(
        None,
        "N",
        "The share of its score that a page can gain or lose by its page rank. 0 turns that off.",
        least=0,
        most=_MOST_PRIOR,
        usual=f"{PRIOR}, or 0 for bm25",
    )
    spam_rank_prior: float | None = setting(
        None,
        "N",
        "Likewise for its spam rank.",
        least=0,
        most=_MOST_PRIOR,
        usual=f"{PRIOR}, or 0 for bm25",
    )
    rescore_depth: int | None = setting(
        None,
        "N",
        "How many of the best pages are scored anew with `k1` and `b`.",
        least=1,
        most=10_000,
        usual=f"{_RESCORED:,}",
    )
    expand: bool = setting(False, "", "Add terms from the best pages to the query (RM3).")
    expand_pages: int | None = setting(
        None, "N", "How many pages give terms.", least=1, most=100, usual="10"
    )
    expand_terms: int | None = setting(
        None, "N", "How many terms are added.", least=1, most=100, usual="20"
    )
    expand_query_weight: float | None = setting(
        None, "N", "The query's own share of the expanded one.", least=0, most=1, usual="0.5"
    )

    @property
    def field_weights(self) -> dict[str, float]:
        """Of all fields."""
        usual = dict.fromkeys(_WEIGHTS, 0.0) | {"title": 1.0, "full_body": 1.0}
        return (usual if self.ranking == BM25 else _WEIGHTS) | _weights_in(self.weights)

    @property
    def prior_strengths(self) -> dict[str, float]:
        """By the field that holds the signal."""
        given = {"page_rank": self.page_rank_prior, "spam_rank": self.spam_rank_prior}
        usual = 0.0 if self.ranking == BM25 else PRIOR
        return {name: usual if one is None else one for name, one in given.items()}

    @property
    def pages_rescored(self) -> int:
        return 0 if self.bm25 == (K1, B) else self.rescore_depth or _RESCORED

    @property
    def feedback(self) -> tuple[int, int, float]:
        """The pages, the terms, and the query's weight."""
        given = {name: one for name in _FEEDBACK if (one := getattr(self, name)) is not None}
        pages, terms, weight = (_FEEDBACK | given).values()
        return int(pages), int(terms), weight

    def resolved(self) -> dict[str, object]:
        return {
            "ranking": self.ranking,
            **super().resolved(),
            **({"rescore_depth": self.pages_rescored} if self.pages_rescored else {}),
            "weights": self.field_weights,
            **{f"{name}_prior": one for name, one in self.prior_strengths.items()},
            "expand": self.expand,
            **(dict(zip(_FEEDBACK, self.feedback, strict=True)) if self.expand else {}),
        }

    def check_ranking(self) -> None:
        """Refuses settings that contradict each other, or that would be ignored."""
        if not any(map(self.field_weights.get, TEXT_WEIGHTS)):
            raise QueryError(f"`weights` must leave one of {', '.join(TEXT_WEIGHTS)} above 0.")
        given = [one.name for one in given_settings(self, RankingSettings)]
        if not self.expand and (idle := [name for name in given if name in _FEEDBACK]):
            raise QueryError(f"`{idle[0]}` needs `expand`. Add that, or leave it out.")
        if self.rescore_depth and self.k1 is None and self.b is None:
            raise QueryError("`rescore_depth` needs `k1` or `b`. Add one, or leave it out.")
        # A whole request has these two.
        if given and getattr(self, "mode", None) == "semantic":
            raise QueryError(
                f"`{given[0]}` is for a ranking by words, and `mode=semantic` has none. "
                "Leave it out, or use `mode=hybrid`."
            )
        is_by_date = getattr(self, "sort", "relevance") != "relevance"
        if is_by_date and self.pages_rescored:
            raise QueryError(
                "`k1` and `b` reorder the best hits, and `sort` goes by date. Leave out one."
            )
        if is_by_date and self.expand:
            raise QueryError(
                "`expand` finds many pages that only a ranking keeps at the end. "
                "Leave out `sort` or `expand`."
            )


def _weights_in(given: Texts | Mapping[str, float]) -> dict[str, float]:
    weights: dict[str, float] = {}
    for pair in _pairs(given):
        name, _, number = (part.strip() for part in pair.partition("="))
        name = name.lower().replace("-", "_")
        if name not in _WEIGHTS:
            raise QueryError(
                f"`weights` names no field in {pair[:50]!r}. Write FIELD=N, with one of "
                f"{', '.join(_WEIGHTS)}."
            )
        if name in weights:
            raise QueryError(f"`weights` has {name} twice. Keep one.")
        weights[name] = _weight(name, number)
    return weights


def _pairs(given: Texts | Mapping[str, float]) -> Iterator[str]:
    if isinstance(given, Mapping):
        yield from (f"{name}={weight}" for name, weight in given.items())
    else:
        for text in [given] if isinstance(given, str) else given or ():
            yield from filter(str.strip, str(text).split(","))


def _weight(name: str, number: str) -> float:
    try:
        if (weight := float(number)) == 0 or _LEAST_WEIGHT <= weight <= _MOST_WEIGHT:
            return abs(weight)
    except ValueError:
        pass
    raise QueryError(
        f"In `weights`, {name} must be 0, or between {_LEAST_WEIGHT} and {_MOST_WEIGHT}, "
        f"as in {name}=0.5."
    )
