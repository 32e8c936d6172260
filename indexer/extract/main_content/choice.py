"""Chooses the blocks that are a page's main content.

The model decides first. It has learnt from articles, so rules then add what other kinds of page
need.
"""

from itertools import compress

import numpy as np

from indexer.extract.html.layout import Layout
from indexer.extract.main_content.model import Model
from indexer.extract.main_content.survey import LINKS, OPEN_SIZE, PROSE, SIZE, Flags, Survey, survey

# Below even odds, since a lost paragraph is worse than a kept menu.
LOG_ODDS = -0.3
PROSE_LOG_ODDS = -1.0
# The model has seen no page this small.
SMALL_PAGE = 1500
# The model has missed the point of a page if it keeps less than this of the core's text.
LEAST_CORE_SHARE = 0.5
LITTLE_TEXT = 400
LIST_SHARE = 0.5


def main_blocks(layout: Layout, model: Model) -> tuple[list[str], list[str]]:
    """The main content, and the same without code. Empty when nothing stands out."""
    if not layout.blocks:
        return [], []
    page = survey(layout)
    by_rules, code = page.by_rules(), page.marked("code")
    log_odds, size = model.log_odds(page), page.amounts[SIZE]
    kept = log_odds > np.where(by_rules & (page.amounts[PROSE] > 0), PROSE_LOG_ODDS, LOG_ODDS)
    chosen = size.dot(kept)
    if page.before[SIZE, -1] < SMALL_PAGE:
        kept = (kept | by_rules | page.marked("headline")) & page.is_open
    elif 2 * page.amounts[OPEN_SIZE].dot(kept) < chosen < page.before[OPEN_SIZE, -1]:
        # With no article to find, the model has taken a notice or a footer for one.
        kept = (kept | by_rules) & page.is_open
    elif chosen < max(SMALL_PAGE, LEAST_CORE_SHARE * size.dot(by_rules)):
        # A product, say, whose details are short lines.
        kept |= by_rules
    kept |= by_rules & code
    headings = page.marked("heading") & page.is_open & (page.amounts[LINKS] == 0)
    kept[:-1] |= headings[:-1] & kept[1:]
    places = kept.nonzero()[0]
    if not len(places):
        kept = page.is_open
    else:
        first, last = places.item(0), places.item(-1)
        listed = by_rules & (page.marked("item") | page.marked("cell"))
        kept[first:last] |= listed[first:last]
        _keep_link_list(page, first, kept)
    main = list(compress(layout.blocks, kept.tolist()))
    return main, list(compress(layout.blocks, (kept & ~code).tolist())) if code.any() else main


def _keep_link_list(page: Survey, first: int, kept: Flags) -> None:
    """In a directory or a table of contents, the links are the content."""
    size = page.amounts[SIZE].dot(kept)
    if size >= SMALL_PAGE:
        return
    links = page.amounts[LINKS] * (page.is_open & ~kept)
    if size < LITTLE_TEXT and links.sum() > size:
        kept |= page.is_open
    elif links[first:].sum() > LIST_SHARE * page.before[SIZE, -1]:
        kept[first:] |= page.is_open[first:]
