"""Which part of a ranking is shown."""

from dataclasses import dataclass

from indexer.common.errors import QueryError
from indexer.search.ranking.order import Facets, commonest
from indexer.search.results import Hit, Results

MAX_DEPTH = 10_000
"""How far down a ranking servers go."""


@dataclass(frozen=True)
class View:
    """Which hits are wanted, and with what."""

    size: int
    end: int
    collapse: bool
    explain: bool
    facets: bool

    @property
    def window(self) -> slice:
        return slice(self.end - self.size, self.end)

    @property
    def depth(self) -> int:
        """One hit more tells whether there is a next page."""
        return min(self.end + 1, MAX_DEPTH)

    def results(self, pages: int, hits: list[Hit], ranked: int, counts: Facets) -> Results:
        return Results(
            total=pages,
            hits=hits,
            languages=commonest(counts, "languages"),
            hosts=commonest(counts, "hosts"),
            entities=commonest(counts, "entities"),
            has_next=0 < self.size <= MAX_DEPTH - self.end and ranked > self.end,
        )


def check_paging(size: int, page: int) -> None:
    if not 0 <= size <= MAX_DEPTH:
        raise QueryError(f"`size` must be between 0 and {MAX_DEPTH}.")
    if page < 1:
        raise QueryError("`page` must be 1 or more.")
    if size * page > MAX_DEPTH:
        raise QueryError(
            f"Only the first {MAX_DEPTH:,} hits can be shown. Lower `page`, or narrow the query."
        )
