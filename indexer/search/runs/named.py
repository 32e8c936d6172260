"""A topic's ranking from names and scores alone.

Most of the time for 1,000 whole hits goes to their addresses and ids, by which equal scores are
ordered. A run file has its own order for those, so they matter only where the run is cut off.
"""

from indexer.common.trec import Ranking
from indexer.search.finding import MAX_DEPTH
from indexer.search.ranking.selection import Selection
from indexer.search.retrieval import Retrieval

_SPARE = 32
"""Hits beyond the last, for equal scores there and for names that several pages have."""


def by_names(retrieval: Retrieval, size: int) -> Ranking | None:
    """The first `size` names in the order of `matching`. None if it takes whole hits to tell."""
    depth = min(size + _SPARE, MAX_DEPTH)
    if (scored := retrieval.names_and_scores(depth)) is None:
        return None
    best = dict(scored)
    if len(best) < len(scored):
        best.update(reversed(scored))
    ranking, is_all = list(best.items()), len(scored) < depth
    if len(ranking) <= size:
        return ranking if is_all else None
    last = ranking[size - 1][1]
    if ranking[size][1] < last:
        return ranking[:size]
    if not is_all and scored[-1][1] == last:
        return None
    tied = {name for name, score in ranking if score == last}
    pages = retrieval.matching(depth, Selection(only_names=tied))
    in_order = dict.fromkeys(one.name for one in pages if one.name in tied)
    # The index has changed in between.
    if len(in_order) < len(tied):
        return None
    return [*(one for one in ranking if one[1] > last), *((name, last) for name in in_order)][:size]
