"""What a semantic or hybrid search finds: the tops of one or two rankings, as one."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from indexer.search.ranking.fusion import fuse
from indexer.search.ranking.order import Ranked
from indexer.search.results import Ranks


@dataclass(frozen=True)
class Pool:
    nearest: Sequence[Ranked]
    matching: Sequence[Ranked] | None = None
    """By keywords, in a hybrid search."""

    @property
    def pages(self) -> list[Ranked]:
        """Each once, copies included."""
        found = (*(self.matching or ()), *self.nearest)
        return list({_page(one): one for one in found}.values())

    def copies(self) -> Counter[str]:
        return Counter(one.content_hash for one in self.pages if one.content_hash)

    def ranked(self, *, collapse: bool) -> list[tuple[Ranked, Ranks]]:
        """Collapsed, copies share one place in each ranking, and so push no other page down."""
        key = _content if collapse else _page
        nearest = _firsts((key(one), one) for one in self.nearest)
        matching = _firsts((key(one), one) for one in self.matching or ())
        by_meaning, by_words = _ranks(nearest), _ranks(matching)
        if self.matching is None:
            scores = {name: one.score for name, one in nearest.items()}
        else:
            scores = fuse(matching, nearest)
        cosines = {name: one.score for name, one in nearest.items()}
        return [
            (
                replace(matching.get(name) or nearest[name], score=score),
                Ranks(by_words.get(name), by_meaning.get(name), cosines.get(name)),
            )
            for name, score in scores.items()
        ]


def _page(one: Ranked) -> Hashable:
    return one.index, one.uuid


def _content(one: Ranked) -> Hashable:
    return one.content_hash or _page(one)


def _firsts(keyed: Iterable[tuple[Hashable, Ranked]]) -> dict[Hashable, Ranked]:
    firsts: dict[Hashable, Ranked] = {}
    for name, one in keyed:
        firsts.setdefault(name, one)
    return firsts


def _ranks(names: Iterable[Hashable]) -> dict[Hashable, int]:
    return {name: rank for rank, name in enumerate(names, start=1)}
