"""What the model is told about each block. Nothing here depends on a site or on a language."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from indexer.extract.html import layout as rules
from indexer.extract.html.layout import COUNTS, Layout
from indexer.extract.html.marks import MARKS
from indexer.extract.main_content.bearings import Bearings
from indexer.extract.main_content.survey import (
    ANCESTORS,
    BLOCKS,
    LINKS,
    OPEN_PROSE,
    OPEN_SIZE,
    PROSE,
    SIZE,
    Floats,
    Places,
    Survey,
)

Rows = NDArray[np.float32]

# Spans of blocks, counted from a block's own place: itself, its neighbours, its surroundings.
WINDOWS = ((0, 1), (-1, 0), (1, 2), (-4, 0), (1, 5), (-15, 0), (1, 16))
# Of the counts from `ended` on.
COUNT_CAPS = (1, 3, 6, 3, 6)
# A mark says less of a block, the more of the page it covers.
MARK_FADING = 0.8
MOST_LEVELS_APART = 4
LONGEST_FILLING = 8

_ENDED = COUNTS.index("ended")


def features(layout: Layout, page: Survey, found: Bearings, at_once: int) -> Iterator[Rows]:
    """A row for each block, in matrices of up to `at_once` rows.

    A row ends with the marks of the regions around the block, and those of the elements in it.
    """
    whole = page.before[:, -1] + 1
    regions = _profile(page.held, whole)
    strength = 1 - page.held[PROSE] * (MARK_FADING / whole[PROSE])
    strength[0] = 0
    columns = *_own(page, whole), *_placed(page, found, whole), *_likeness(page, found, whole)
    measures = np.empty((len(columns), len(page.owners)), np.float32)
    for row, column in zip(measures, columns, strict=True):
        row[:] = column
    inner_marks, bits = np.array(layout.inner_marks), np.arange(len(MARKS), dtype=np.uint64)
    stand_ins = stand_ins_of(page, found)
    for start in range(0, len(page.owners), at_once):
        places = stand_ins[start : start + at_once]
        lineages = page.lineages[:, places]
        edges = ([page.before.take(places + at, 1, mode="clip") for at in w] for w in WINDOWS)
        yield np.concatenate(
            (
                *(_profile(end - first, whole) for first, end in edges),
                *(regions[:, ancestors] for ancestors in lineages[:ANCESTORS]),
                measures[:, places],
                strength[lineages[ANCESTORS:]],
                inner_marks[places] >> bits[:, None] & 1,
            ),
            dtype=np.float32,
        ).T


def stand_ins_of(page: Survey, found: Bearings) -> Places:
    """For each block, the one that the model looks at in its place, which is mostly itself.

    Two in five of a page's blocks fill menus and the like, and a few can stand for the others.
    """
    places = np.arange(len(page.owners))
    says_little = (page.amounts[PROSE] == 0) & (found.title_shares == 0)
    is_trivial = says_little & ~page.is_open & (page.is_link() | ~page.in_core)
    is_filler = is_trivial & np.roll(is_trivial, 1) & (places % LONGEST_FILLING > 0)
    return np.maximum.accumulate(places * ~is_filler)


def _profile(amounts: Floats, whole: Floats) -> Floats:
    """Of stretches of text: what they are made of, how long their blocks are, what they weigh."""
    size = amounts[SIZE] + 1
    return np.vstack(
        (
            amounts[[LINKS, OPEN_SIZE, PROSE]] / size,
            _growth(size / (amounts[BLOCKS] + 1)),
            np.sqrt(amounts[OPEN_PROSE] / whole[OPEN_PROSE]),
        )
    )


def _growth(amounts: ArrayLike) -> Floats:
    """Over the sizes of a page this is much like a logarithm, and far quicker."""
    roots: Floats = np.sqrt(np.sqrt(amounts))
    return roots


def _own(page: Survey, whole: Floats) -> Iterator[ArrayLike]:
    counts, kinds = page.counts, page.regions[rules.KIND, page.owners]
    yield from counts[1:_ENDED] / counts[0]
    yield from (
        np.minimum(count, cap) for count, cap in zip(counts[_ENDED:], COUNT_CAPS, strict=True)
    )
    yield from (np.minimum(counts[COUNTS.index(name)], 10) for name in ("stops", "digits"))
    yield np.sqrt(page.amounts[SIZE] / whole[SIZE])
    yield from (kinds == kind for kind in (rules.H1 + 1, rules.H1 + 2, rules.ITEM, rules.CELL))
    yield page.held[BLOCKS, page.owners] > 1
    yield from (page.is_open, page.in_core, page.is_open & page.in_core)
    yield from (_growth(whole[PROSE]), _growth(whole[BLOCKS]), whole[OPEN_PROSE] / whole[PROSE])


def _placed(page: Survey, found: Bearings, whole: Floats) -> Iterator[ArrayLike]:
    """On the page, and seen from its headline and its first paragraph."""
    yield from (page.before[amount, :-1] / whole[amount] for amount in (BLOCKS, PROSE, OPEN_PROSE))
    yield page.before[BLOCKS, :-1] < page.core[0]
    since = page.before[:, :-1] - page.before[:, [found.headline]]
    yield from (found.title_shares, found.is_described, found.has_headline)
    yield from (since[BLOCKS] == 0, since[BLOCKS] > 0, since[PROSE] / whole[PROSE])
    yield from (_growth(np.maximum(sign * since[BLOCKS], 0)) for sign in (1, -1))
    yield from (_growth(abs(since[amount])) for amount in (PROSE, LINKS))
    depths = found.depths[page.owners]
    for around in found.with_headline[page.owners], found.with_lead[page.owners]:
        held = page.held[:, around]
        yield from (held[PROSE] / whole[PROSE], held[BLOCKS] / whole[BLOCKS])
        yield from (held[LINKS] / (held[SIZE] + 1), np.sqrt(depths - found.depths[around]))
    yield np.clip(depths - depths[found.lead], -MOST_LEVELS_APART, MOST_LEVELS_APART)
    yield _growth(depths)


def _likeness(page: Survey, found: Bearings, whole: Floats) -> Iterator[ArrayLike]:
    places, peers = np.arange(len(page.owners)), found.peers
    is_copy, copies = found.originals != places, np.bincount(found.originals)[found.originals]
    yield from (is_copy, (copies > 1) & ~is_copy, _growth(copies - 1))
    yield is_copy * np.minimum(page.amounts[SIZE] / 100, 1)
    amounts = *page.amounts[[BLOCKS, SIZE, LINKS, PROSE]], is_copy
    count, size, links, prose, copied = (np.bincount(peers, each)[peers] for each in amounts)
    lasts = np.zeros_like(peers)
    np.maximum.at(lasts, peers, places)
    yield from (_growth(count), _growth(size / count), links / size, np.sqrt(prose / whole[PROSE]))
    yield from (count / (lasts[peers] - peers + 1), copied / count)
    yield from (places == peers, places == lasts[peers], peers == peers[found.lead])
