"""What the model is told about each block. Nothing here depends on a site or on a language."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from indexer.extract.html.layout import ANCESTORS
from indexer.extract.main_content.survey import (
    AMOUNTS,
    BLOCKS,
    LINKS,
    OPEN_PROSE,
    OPEN_SIZE,
    PROSE,
    SIZE,
    Floats,
    Survey,
)

# Spans of blocks, counted from a block's own place: itself, its neighbours, its surroundings.
WINDOWS = np.array([(0, 1), (-1, 0), (1, 2), (-4, 0), (1, 5), (-15, 0), (1, 16)]).T[:, :, None]
_SHARES = np.array([LINKS, OPEN_SIZE, PROSE])
_PLACES = np.array([BLOCKS, PROSE, OPEN_PROSE])
COUNT_CAPS = np.array([[10], [10], [1], [2]], np.intc)
# A mark says less of a block, the more of the page it covers.
MARK_FADING = 0.8


def features(page: Survey, at_once: int) -> Iterator[NDArray[np.float32]]:
    """A row for each block, in matrices of up to `at_once` rows."""
    whole = page.before[:, -1:] + 1
    regions = _profile(page.held, whole)
    strength = (1 - page.held[PROSE] * (MARK_FADING / whole[PROSE])).astype(np.float32)
    strength[0] = 0
    for start in range(0, len(page.owners), at_once):
        end = min(start + at_once, len(page.owners))
        places, count = np.arange(start, end), end - start
        lineages, counts = page.lineages[:, start:end], page.counts[:, start:end]
        edges = page.before.take(places + WINDOWS, 1, mode="clip")
        is_open, in_core = page.is_open[start:end], page.in_core[start:end]
        yield np.concatenate(
            (
                _profile((edges[:, 1] - edges[:, 0]).reshape(len(AMOUNTS), -1), whole).reshape(
                    -1, count
                ),
                regions.take(lineages[:ANCESTORS], 1).reshape(-1, count),
                strength.take(lineages[ANCESTORS:]),
                counts[1:-2] / counts[0],
                np.minimum(counts[-4:], COUNT_CAPS),
                page.before[_PLACES, start:end] / whole[_PLACES],
                (is_open, in_core, is_open & in_core, places < page.core[0]),
                page.held[BLOCKS].take(page.owners[None, start:end]) > 1,
            ),
            dtype=np.float32,
        ).T


def _profile(amounts: Floats, whole: Floats) -> NDArray[np.float32]:
    """Of stretches of text: how long their blocks are, what they are made of, what they weigh."""
    brief = amounts.astype(np.float32)
    size = brief[SIZE] + 1
    profile = np.empty((5, len(size)), np.float32)
    np.divide(brief.take(_SHARES, 0), size, out=profile[:3])
    np.log(size / (brief[BLOCKS] + 1), out=profile[3])
    np.sqrt(brief[OPEN_PROSE] / whole.item(OPEN_PROSE), out=profile[4])
    return profile
