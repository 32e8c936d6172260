"""The modes of a search, and how the hybrid one merges two rankings."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

from indexer.common.errors import QueryError

KEYWORD, SEMANTIC, HYBRID = MODES = ("keyword", "semantic", "hybrid")

FUSION_DEPTH = 1000
"""How much of each ranking is fused. It is the same for every page of hits, so none repeats."""

# Cormack, Clarke and Büttcher's, which search servers use too.
_RANK_CONSTANT = 60

_Page = TypeVar("_Page", bound=Hashable)


def check_mode(mode: str) -> None:
    if mode not in MODES:
        raise QueryError(f"`mode` {mode!r} is unknown. Give keyword, semantic or hybrid.")


def reciprocal_rank(rank: int) -> float:
    """What a ranking gives to its page at `rank`, counted from 1."""
    return 1 / (_RANK_CONSTANT + rank)


def fuse(*rankings: Iterable[_Page]) -> dict[_Page, float]:
    """All pages with their scores, best first. A tie goes to the earlier ranking."""
    scores: dict[_Page, float] = {}
    for ranking in rankings:
        for rank, page in enumerate(dict.fromkeys(ranking), start=1):
            scores[page] = scores.get(page, 0) + reciprocal_rank(rank)
    return dict(sorted(scores.items(), key=lambda scored: -scored[1]))
