"""Chooses the blocks that are a page's main content.

The model decides first. Rules then mend what it gets wrong on pages unlike those it has seen.
"""

import numpy as np

from indexer.extract.html.layout import Layout
from indexer.extract.html.marks import MARKS
from indexer.extract.main_content.bearings import Bearings, bearings
from indexer.extract.main_content.features import features
from indexer.extract.main_content.model import Model
from indexer.extract.main_content.survey import ANCESTORS, LINKS, PROSE, SIZE, Flags, Survey, survey

SMALL_PAGE = 1500
LITTLE_TEXT = 300
LIST_SHARE = 0.5
LONG_COPY = 100
# What belongs to the text around it, however little it looks like prose.
PARTS_OF_TEXT = ("cell", "code", "grid", "heading", "item", "quotation")

# Bounds the memory for a page of very many blocks.
_BLOCKS_AT_ONCE = 1024


def main_blocks(
    layout: Layout, title: str, description: str, model: Model
) -> tuple[list[int], list[int]]:
    """The numbers of the main content's blocks, and of those that are not code."""
    if not layout.blocks:
        return [], []
    page = survey(layout)
    found = bearings(layout, page, title, description)
    log_odds = model.log_odds(features(layout, page, found, _BLOCKS_AT_ONCE), page, found)
    kept = _mended(log_odds > 0, page, found)
    return kept.nonzero()[0].tolist(), (kept & ~page.marked("code")).nonzero()[0].tolist()


def _mended(by_model: Flags, page: Survey, found: Bearings) -> Flags:
    allowed = ~_asks_for_consent(page, found)
    kept, by_rules, is_open = by_model & allowed, page.by_rules() & allowed, page.is_open & allowed
    kept &= is_open | ~page.marked("footer")
    if page.before[SIZE, -1] < SMALL_PAGE:
        kept = (kept | by_rules | page.marked("headline") | (page.amounts[PROSE] > 0)) & is_open
    elif page.amounts[SIZE].dot(kept) < LITTLE_TEXT:
        kept |= by_rules
    kept |= by_rules & page.marked("code")
    _keep_lists_whole(kept, is_open & (page.marked("item") | page.is_link()), by_rules, page)
    _keep_parts_amid_text(kept, by_rules & np.any([*map(page.marked, PARTS_OF_TEXT)], 0))
    kept &= ~_is_echo(kept, page, found)
    headings = page.marked("heading") & is_open & (page.amounts[LINKS] == 0)
    kept[:-1] |= headings[:-1] & kept[1:]
    return next(each for each in (kept, is_open, allowed, ~allowed) if each.any())


def _asks_for_consent(page: Survey, found: Bearings) -> Flags:
    """Such a dialog may well have most of a page's prose. Content about consent lies elsewhere."""
    regions = page.lineages[ANCESTORS + MARKS.index("consent")]
    holds_headline = found.has_headline & (found.with_headline[regions] == regions)
    asks: Flags = (regions > 0) & ~holds_headline & ~page.marked("landmark")
    return asks


def _is_echo(kept: Flags, page: Survey, found: Bearings) -> Flags:
    """A reply quotes a post, or a page has its text once more for small screens.

    Among peers a copy says something new, such as that another option has the same effect.
    """
    is_copy = kept[found.originals] & (found.peers != found.peers[found.originals])
    is_echo: Flags = is_copy & (page.amounts[SIZE] > LONG_COPY) & ~page.marked("code")
    return is_echo


def _keep_lists_whole(kept: Flags, is_item: Flags, by_rules: Flags, page: Survey) -> None:
    """Links count if most of their list is kept, or if it is a directory under a little text."""
    lists, size = np.cumsum(~is_item), page.amounts[SIZE]
    chosen, whole, links = (
        np.bincount(lists, amount * is_item)[lists]
        for amount in (size * kept, size, page.amounts[LINKS])
    )
    follows_little = (size.dot(kept) < SMALL_PAGE) & (np.cumsum(kept) > 0)
    is_directory = follows_little & (links > LIST_SHARE * page.before[SIZE, -1])
    kept |= is_item & ((by_rules & (chosen > 0)) | (2 * chosen > whole) | is_directory)


def _keep_parts_amid_text(kept: Flags, is_part: Flags) -> None:
    others = (~is_part).nonzero()[0]
    for before, after in zip(others[:-1].tolist(), others[1:].tolist(), strict=True):
        if kept[before] and kept[after]:
            kept[before:after] = True
