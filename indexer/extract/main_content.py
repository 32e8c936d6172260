"""Chooses the blocks that are a page's main content.

Furniture goes first. Of what is left, the region is taken that holds the most prose for the least
else, with the headline and lead above it. Lastly the blocks that are mostly links go.
"""

from itertools import accumulate, compress

from indexer.extract.furniture import is_furniture
from indexer.extract.walk import Layout

# A block's prose is its length past this, less its links: labels and menu items have none.
_LABEL_CHARACTERS = 30
_LABEL_COST = 5
# A region with this share of the page's text is a wrapper, whatever it is called.
_WRAPPER_SHARE = 0.6
_LEAST_PROSE_SHARE = 0.8
# An outer region is taken only if it is clearly better than the one inside it.
_GROWTH = 1.1
_LEAD_BLOCKS = 20
_LEAD_PROSE = 40
_MOST_LINK_SHARE = 0.8
_LITTLE_TEXT = 200


def main_blocks(layout: Layout) -> list[str]:
    """Empty when no main content stands out."""
    blocks, linked = layout.blocks, layout.linked
    unlinked = [len(block) - links for block, links in zip(blocks, linked, strict=True)]
    prose = [
        surplus if (surplus := own - links - _LABEL_CHARACTERS) > 0 else 0
        for own, links in zip(unlinked, linked, strict=True)
    ]
    kept = _outside_furniture(layout, prose if any(prose) else unlinked, by_name=True)
    if sum(compress(prose, kept)) < min(_LITTLE_TEXT, sum(prose) / 5):
        # The names misled: this is a thread of comments, or a page built from widgets.
        kept = _outside_furniture(layout, prose, by_name=False)
    prose = [amount if keep else 0 for amount, keep in zip(prose, kept, strict=True)]

    start, end = _best_region(layout, prose, kept)
    chosen = [
        blocks[i]
        for i in (*_lead(layout, prose, start), *range(start, end))
        if kept[i] and linked[i] < _MOST_LINK_SHARE * len(blocks[i])
    ]
    if sum(map(len, chosen)) < min(_LITTLE_TEXT, sum(compress(linked, kept)) / 2):
        # In a list or a table of contents, the links are the content.
        return list(compress(blocks, kept))
    return chosen


def _outside_furniture(layout: Layout, weights: list[int], *, by_name: bool) -> list[bool]:
    before = [0, *accumulate(weights)]
    wrapper_weight = before[-1] * _WRAPPER_SHARE
    kept = [True] * len(weights)
    dropped_from = len(weights)
    # Outer regions come first this way round, so nothing inside a dropped one is looked at.
    for start, end, node in reversed(layout.regions):
        if start >= dropped_from or before[end] - before[start] > wrapper_weight:
            continue
        if is_furniture(node, by_name):
            kept[start:end] = [False] * (end - start)
            dropped_from = start
    return kept


def _best_region(layout: Layout, prose: list[int], kept: list[bool]) -> tuple[int, int]:
    gains = (
        (amount or -_LABEL_COST - links) if keep else 0
        for amount, links, keep in zip(prose, layout.linked, kept, strict=True)
    )
    gain_before = [0, *accumulate(gains)]
    prose_before = [0, *accumulate(prose)]
    least_prose = prose_before[-1] * _LEAST_PROSE_SHARE
    best, gain_to_beat = (0, len(prose)), float("-inf")
    # Regions that hold most of the prose lie inside one another, and come innermost first.
    for start, end, _ in layout.regions:
        if prose_before[end] - prose_before[start] > least_prose and end - start > 1:
            gain = gain_before[end] - gain_before[start]
            if gain > gain_to_beat:
                best, gain_to_beat = (start, end), max(gain, gain * _GROWTH)
    return best


def _lead(layout: Layout, prose: list[int], start: int) -> list[int]:
    """The headline shortly above the block `start`, and the prose between the two."""
    for first, end, node in reversed(layout.regions):
        if start - _LEAD_BLOCKS <= first and end <= start and node.tag == "h1":
            return [*range(first, end), *(i for i in range(end, start) if prose[i] > _LEAD_PROSE)]
    return []
