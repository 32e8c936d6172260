"""A worker's end of a model on a card."""

import logging
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np

from indexer.enrich.models.batching import Sequences
from indexer.enrich.models.files import Model
from indexer.enrich.models.gpu.cards import group_of, seat_in
from indexer.enrich.models.gpu.link import Link
from indexer.enrich.models.gpu.messages import (
    COUNT_CARDS,
    Answer,
    BatchFailed,
    Copy,
    Unusable,
    Work,
)
from indexer.enrich.models.graph import Output
from indexer.enrich.models.pooling import Pooling
from indexer.enrich.models.weights import Floats
from indexer.enrich.placement import HALF, TORCH_CPU, Placement

logger = logging.getLogger(__name__)

# A broken card would otherwise fail every page of the run.
_MOST_FAILURES_IN_A_ROW = 5
# One waits while the card works on the other.
_BATCHES_UNDER_WAY = 2


class GpuNetwork:
    """Gives what `Network` gives. Thread-safe."""

    overlaps = True

    def __init__(self, model: Model, threads: int, output: Output, placement: Placement) -> None:
        if sys.platform != "linux":
            raise Unusable("Models run on PyTorch only under Linux.")
        group = group_of(placement.run, os.environ)
        self._seat, self._link = seat_in(group), Link(group, 0)
        self._seconds, self._failures = placement.seconds, 0
        self._threads = ThreadPoolExecutor(_BATCHES_UNDER_WAY)
        try:
            card = None
            if placement.device != TORCH_CPU:
                card = self._seat.card(self._link.ask(COUNT_CARDS))
                self._link = Link(group, card)
            self._copy = Copy(model, output, card, threads, placement.precision == HALF)
            self.width = self._answer(Work(self._copy, [], [], None, float("inf"))).width
        except BatchFailed as error:
            raise Unusable(f"PyTorch did not start: {error}.") from None

    def run(
        self, sequences: Sequences, types: Sequences = (), pooling: Pooling | None = None
    ) -> list[Floats]:
        if not sequences:
            return []
        ids, kinds = ([np.array(one, np.int64) for one in each] for each in (sequences, types))
        try:
            answer = self._answer(Work(self._copy, ids, kinds, pooling, self._seconds))
        except BatchFailed as error:
            self._failures += 1
            if self._failures < _MOST_FAILURES_IN_A_ROW:
                raise
            raise Unusable(f"The GPU fails on one batch after another: {error}.") from None
        self._failures = 0
        return answer.rows

    def begin(
        self, sequences: Sequences, pooling: Pooling | None = None
    ) -> Callable[[], list[Floats]]:
        """Returns at once. What it returns waits for the rows."""
        return self._threads.submit(self.run, sequences, (), pooling).result

    def _answer(self, work: Work) -> Answer:
        # The first failure may be that of another worker's batch, or a signal from outside.
        with suppress(BatchFailed):
            return _logged(self._link.ask(work))
        return _logged(self._link.ask(work._replace(alone=True), work.seconds))


def _logged(answer: Answer) -> Answer:
    for level, text in answer.notes:
        logger.log(level, "%s", text)
    return answer
