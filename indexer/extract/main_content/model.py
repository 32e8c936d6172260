"""The network that scores blocks. benchmarks/train_model.py makes it.

Its first layer reads a block's features and sums them up in a short message. Its second layer
also hears the messages of other blocks, so that it can tell a reply from a comment.
"""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

import numpy as np
import orjson
from threadpoolctl import threadpool_limits

from indexer.extract.html.layout import END, START
from indexer.extract.main_content.bearings import Bearings
from indexer.extract.main_content.features import Rows, stand_ins_of
from indexer.extract.main_content.survey import SIZE, Floats, Places, Survey

MODEL_FILE = files(__package__) / "model.json"
NEIGHBOURS = 4
HEARD_ANCESTORS = 3


@dataclass(frozen=True)
class Model:
    """The last row of each matrix has its biases."""

    first: Rows
    messages: Rows
    second: Rows
    """From the first layer's units."""
    heard: Rows
    """To the second layer as well, from the messages. It has no biases."""
    last: Rows

    @cached_property
    def flat(self) -> "array[float]":
        """All numbers in a row, for the compiled module."""
        # Its matrices have a multiple of 16 columns.
        outputs = np.hstack((self.second, self.messages, 0 * self.messages))
        parts = self.first, outputs, self.heard, self.last
        return array("f", np.concatenate(parts, axis=None, dtype=np.float32).tobytes())

    def log_odds(self, features: Iterable[Rows], page: Survey, found: Bearings) -> Rows:
        """For each block, that it is main content."""
        units = (np.maximum(_layer(rows, self.first), 0) for rows in features)
        outputs = [(_layer(each, self.messages), _layer(each, self.second)) for each in units]
        said, second = (np.concatenate(each) for each in zip(*outputs, strict=True))
        heard = _heard(said / (1 + abs(said)), page, found)
        for messages, weights in zip(heard, np.split(self.heard, len(heard)), strict=True):
            second += messages @ weights
        return _layer(np.maximum(second, 0), self.last)[:, 0].take(stand_ins_of(page, found))


def heard_spans(page: Survey, found: Bearings) -> tuple[Places, Places]:
    """The starts and ends of the spans that each block hears the mean message of.

    These are its neighbours, its regions, the page, and what lies between the headline and it.
    """
    count, ancestors = len(page.owners), page.lineages[:HEARD_ANCESTORS]
    places = np.arange(count)
    spans = (
        (places - NEIGHBOURS, places),
        (places + 1, places + 1 + NEIGHBOURS),
        *zip(page.regions[START, ancestors], page.regions[END, ancestors], strict=True),
        (places * 0, places * 0 + count),
        (np.minimum(places, found.headline), places),
    )
    starts, ends = np.clip(spans, 0, count).swapaxes(0, 1)
    return starts, ends


def _heard(messages: Rows, page: Survey, found: Bearings) -> list[Floats]:
    """After the means of the spans come that of the peers, and the peak since the headline."""
    weights = np.sqrt(page.amounts[SIZE])[:, None]
    weighted = np.hstack((messages * weights, weights))
    before = np.vstack((0 * weighted[:1], weighted.cumsum(0)))
    by_peers = np.zeros_like(weighted)
    np.add.at(by_peers, found.peers, weighted)
    spans = zip(*heard_spans(page, found), strict=True)
    sums = *(before[ends] - before[starts] for starts, ends in spans), by_peers[found.peers]
    peaks = np.full(messages.shape, -1.0)
    peaks[found.headline :] = np.maximum.accumulate(messages[found.headline :])
    return [*(each[:, :-1] / (each[:, -1:] + 1) for each in sums), peaks]


def _layer(rows: Rows, weights: Rows) -> Rows:
    sums: Rows = rows @ weights[:-1] + weights[-1]
    return sums


@cache
def shipped_model() -> Model:
    # Each core has a worker already, and BLAS threads spin while they wait.
    threadpool_limits(1, user_api="blas")
    stored = orjson.loads(MODEL_FILE.read_bytes())
    return Model(**{name: np.array(values, np.float32) for name, values in stored.items()})
