"""Where a page's content begins, and which of its blocks are alike."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np

from indexer.extract.html.layout import END, KIND, PARENT, START, Layout
from indexer.extract.main_content.survey import (
    LINKS,
    OPEN_PROSE,
    SIZE,
    Flags,
    Floats,
    Places,
    Survey,
)

# In characters. Shorter texts agree by chance.
LEAST_OF_TITLE = 6
TITLE_START = 20
DESCRIPTION_START = 30
LEAD_PROSE = 100
# What speaks for a headline, besides the share of the title that it has.
H1_BONUS, HEADING_BONUS, OPEN_BONUS, LINK_MALUS = 0.5, 0.15, 0.1, 0.2
LEAST_HEADLINE_SCORE = 0.25


class Bearings(NamedTuple):
    title_shares: Floats
    is_described: Flags
    """Whether a block and the page's description begin alike."""
    has_headline: bool
    headline: int
    """Or else the first open block of the core."""
    lead: int
    """The first paragraph from there on."""
    originals: Places
    """For each block, the first with its text."""
    peers: Places
    """For each block, the first whose regions have the same kinds and marks, as posts do."""
    depths: Places
    """For each region."""
    with_headline: Places
    """For each region, the innermost of it and those around it that holds the headline."""
    with_lead: Places


def bearings(layout: Layout, page: Survey, title: str, description: str) -> Bearings:
    shares = np.array([_share_of(title, block) for block in layout.blocks])
    is_h1, is_titled = page.marked("headline"), shares > 0
    scores = (
        shares
        + H1_BONUS * is_h1
        + HEADING_BONUS * (page.marked("heading") & is_titled)
        + OPEN_BONUS * (page.is_open & (is_titled | is_h1))
        - LINK_MALUS * (is_titled & (2 * page.amounts[LINKS] > page.amounts[SIZE]))
    )
    has_headline = bool(scores.max() > LEAST_HEADLINE_SCORE)
    headline = int((scores if has_headline else page.in_core & page.is_open).argmax())
    lead = headline + int((page.amounts[OPEN_PROSE, headline:] > LEAD_PROSE).argmax())
    parents, kinds = page.regions[PARENT].tolist(), page.regions[KIND].tolist()
    depths, paths = [0], [0]
    known: dict[tuple[int, int, int], int] = {}
    for region, parent in enumerate(parents[1:], 1):
        depths.append(depths[parent] + 1)
        paths.append(known.setdefault((paths[parent], kinds[region], layout.marks[region]), region))
    described, is_long = description[:DESCRIPTION_START], len(description) >= DESCRIPTION_START
    return Bearings(
        shares,
        np.array([block.startswith(described) for block in layout.blocks]) & is_long,
        has_headline,
        headline,
        lead,
        _firsts(layout.blocks),
        _firsts(paths[owner] for owner in layout.owners),
        np.array(depths),
        _around(page, headline),
        _around(page, lead),
    )


def _share_of(title: str, block: str) -> float:
    if not LEAST_OF_TITLE <= len(block) <= 2 * len(title):
        return 0
    if block in title:
        return len(block) / len(title)
    return 0.5 * (len(title) >= TITLE_START and title[:TITLE_START] in block)


def _firsts(keys: Iterable[Hashable]) -> Places:
    firsts: dict[Hashable, int] = {}
    return np.array([firsts.setdefault(key, place) for place, key in enumerate(keys)])


def _around(page: Survey, block: int) -> Places:
    holds = ((page.regions[START] <= block) & (block < page.regions[END])).tolist()
    around = [0]
    for region, parent in enumerate(page.regions[PARENT, 1:].tolist(), 1):
        around.append(region if holds[region] else around[parent])
    return np.array(around)
