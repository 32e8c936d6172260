"""What a semantic or hybrid search finds: the tops of one or two rankings, as one."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from indexer.search.ranking.order import Ranked, firsts
from indexer.search.results import Ranks

FUSION_DEPTH = 1000
"""How much of each ranking is fused. It is the same for every page of hits, so none repeats."""

# Cormack, Clarke and Büttcher's, which search servers use too.
_RANK_CONSTANT = 60


@dataclass(frozen=True)
class Candidates:
    nearest: Sequence[Ranked]
    matching: Sequence[Ranked] | None = None
    """By keywords, in a hybrid search."""

    @property
    def pages(self) -> list[Ranked]:
        """Each once, copies included."""
        return list({one.page: one for one in (*(self.matching or ()), *self.nearest)}.values())

    def ranked(self, *, collapse: bool) -> dict[Ranked, Ranks]:
        """Collapsed, copies share one place in each ranking, and so push no other page down."""
        nearest = firsts(self.nearest, collapse=collapse)
        matching = firsts(self.matching or (), collapse=collapse)
        by_meaning, by_words = _ranks(nearest), _ranks(matching)
        cosines = {name: one.score for name, one in nearest.items()}
        scores = cosines if self.matching is None else fuse(matching, nearest)
        return {
            replace(matching.get(name) or nearest[name], score=score): Ranks(
                by_words.get(name), by_meaning.get(name), cosines.get(name)
            )
            for name, score in scores.items()
        }


def fuse(*rankings: Iterable[Hashable]) -> dict[Hashable, float]:
    """All pages by the sum of their reciprocal ranks. A tie goes to the earlier ranking."""
    scores: dict[Hashable, float] = {}
    for ranking in rankings:
        for page, rank in _ranks(ranking).items():
            scores[page] = scores.get(page, 0) + 1 / (_RANK_CONSTANT + rank)
    return dict(sorted(scores.items(), key=lambda scored: -scored[1]))


def _ranks(pages: Iterable[Hashable]) -> dict[Hashable, int]:
    return {page: rank for rank, page in enumerate(dict.fromkeys(pages), start=1)}
