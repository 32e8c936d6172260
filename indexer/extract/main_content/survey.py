"""Measures of a page's blocks and regions, and what plain rules make of them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from indexer.extract.html.layout import COUNTS, END, PARENT, REGION, START, Layout
from indexer.extract.html.marks import FURNITURE_MARKS, MARKS

Floats = NDArray[np.float64]
Integers = NDArray[np.intc]
Places = NDArray[np.intp]
Flags = NDArray[np.bool_]

AMOUNTS = BLOCKS, SIZE, LINKS, PROSE, OPEN_SIZE, OPEN_PROSE, GAIN = range(7)
"""What is summed over blocks. Open text is outside furniture; gain is prose less all else."""

ANCESTORS = 4
"""A region's lineage begins with so many regions around it that differ in size, inner ones first.
Then comes for each mark the innermost region that has it."""

_LENGTH, _LINKED, _WIDE = map(COUNTS.index, ("length", "linked", "wide"))
_COMMENTS = MARKS.index("comments")
# A block's prose is its size past this, less its links: labels and menu items have none.
LABEL_SIZE = 30
LABEL_COST = 5
# A region with this share of the page's prose is a wrapper, whatever it is called.
WRAPPER_SHARE = 0.6
# Or the footer would be the wrapper of a shop or a list, which have no prose of their own.
OTHER_TEXT_WEIGHT = 0.25
# After this much prose, comments are no wrapper however long they are.
PROSE_BEFORE_COMMENTS = 200
LEAST_PROSE_SHARE = 0.8
# An outer region is taken only if it is clearly better than the one inside it.
GROWTH = 1.1
LITTLE_PROSE = 300
LEAST_OPEN_SHARE = 0.2
MOST_LINK_SHARE = 0.8
SURE_FURNITURE = [MARKS.index("navigation"), MARKS.index("footer")]


class Survey(NamedTuple):
    """Matrices have a column for each block or region."""

    counts: Integers
    owners: Integers
    regions: Places
    """As the layout has them."""
    lineages: Integers
    """Of each block's region."""
    amounts: Floats
    before: Floats
    """The amounts before each block, and lastly those of the page."""
    held: Floats
    """The amounts in each region."""
    is_open: Flags
    core: tuple[int, int]
    """The span of the region that holds the most prose for the least else."""
    in_core: Flags

    def by_rules(self) -> Flags:
        """The open blocks of the core that are not mostly links."""
        chosen: Flags = self.is_open & self.in_core & ~self.is_link()
        return chosen

    def is_link(self) -> Flags:
        is_link: Flags = self.amounts[LINKS] >= MOST_LINK_SHARE * self.amounts[SIZE]
        return is_link

    def marked(self, mark: str) -> Flags:
        marked: Flags = self.lineages[ANCESTORS + MARKS.index(mark)] > 0
        return marked


def survey(layout: Layout) -> Survey:
    """The layout must have a block."""
    counts = np.frombuffer(layout.counts, np.intc).reshape(-1, len(COUNTS)).T
    owners = np.frombuffer(layout.owners, np.intc)
    regions = np.frombuffer(layout.regions, np.intc).reshape(-1, REGION).T.astype(np.intp)
    spans, lineages = regions[:2], _lineages(regions, layout).take(owners, 0).T

    amounts = np.ones((len(AMOUNTS), len(owners)))
    # An East Asian character says as much as three letters.
    size = amounts[SIZE] = counts[_LENGTH] + 2.0 * counts[_WIDE]
    links = amounts[LINKS] = np.rint(size * counts[_LINKED] / counts[_LENGTH])
    prose = amounts[PROSE] = np.maximum(size - 2 * links - LABEL_SIZE, 0)
    is_open = _outside_furniture(amounts, spans, lineages)
    amounts[OPEN_SIZE], amounts[OPEN_PROSE] = size, prose
    amounts[GAIN] = np.where(prose, prose, -LABEL_COST - links)
    amounts[OPEN_SIZE:] *= is_open

    before = np.zeros((len(AMOUNTS), len(owners) + 1))
    amounts.cumsum(1, out=before[:, 1:])
    held = before.take(spans[1], 1) - before.take(spans[0], 1)
    core = _core(spans, held, before[OPEN_PROSE, -1]) or (0, len(owners))
    in_core = np.zeros(len(owners), np.bool_)
    in_core[core[0] : core[1]] = True
    return Survey(counts, owners, regions, lineages, amounts, before, held, is_open, core, in_core)


def _lineages(regions: Places, layout: Layout) -> Integers:
    rows = np.zeros((len(layout.marks), ANCESTORS + len(MARKS)), np.intc)
    sizes, parents = (regions[END] - regions[START]).tolist(), regions[PARENT].tolist()
    for region, (parent, marks) in enumerate(zip(parents, layout.marks, strict=True)):
        rows[region] = row = rows[parent].copy()
        if 1 < sizes[region] != sizes[parent]:
            rows[region, :ANCESTORS] = region, *row[: ANCESTORS - 1]
        while marks:
            mark = marks.bit_length() - 1
            rows[region, ANCESTORS + mark], marks = region, marks ^ 1 << mark
    return rows


def _outside_furniture(amounts: Floats, spans: Places, lineages: Integers) -> Flags:
    weights = amounts[PROSE] + OTHER_TEXT_WEIGHT * amounts[SIZE]
    before = np.zeros(len(weights) + 1)
    total = weights.cumsum(out=before[1:])[-1]
    is_part = before[spans[1]] - before[spans[0]] <= total * WRAPPER_SHARE
    is_part[0] = False
    in_furniture = is_part.take(lineages[ANCESTORS : ANCESTORS + FURNITURE_MARKS])
    comments, prose_before = (
        lineages[ANCESTORS + _COMMENTS],
        amounts[PROSE].cumsum() - amounts[PROSE],
    )
    in_furniture[_COMMENTS] |= prose_before[spans[0, comments]] > PROSE_BEFORE_COMMENTS
    is_open: Flags = ~np.logical_or.reduce(in_furniture)
    if weights.dot(is_open) < min(LITTLE_PROSE, total * LEAST_OPEN_SHARE):
        # The names misled: this is a thread of comments, or a page built from widgets.
        is_open = ~np.logical_or.reduce(in_furniture[SURE_FURNITURE])
    return is_open


def _core(spans: Places, held: Floats, prose: float) -> tuple[int, int] | None:
    best, gain_to_beat = None, float("-inf")
    # Regions that hold most of the prose lie inside one another.
    nested = (held[OPEN_PROSE] > prose * LEAST_PROSE_SHARE).nonzero()[0][::-1]
    starts, ends = spans.take(nested, 1).tolist()
    for start, end, gain in zip(starts, ends, held[GAIN][nested].tolist(), strict=True):
        if end - start > 1 and gain > gain_to_beat:
            best, gain_to_beat = (start, end), max(gain, gain * GROWTH)
    return best
