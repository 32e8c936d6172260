"""Sequences of token ids, in the batches that a model takes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from indexer.enrich.models.weights import Floats, Integers

Sequences = Sequence[Sequence[int] | Integers]


class Batch(NamedTuple):
    ids: Integers
    types: Integers
    """They tell the tokens of a pair's two texts apart."""
    lengths: Integers
    """Without the padding."""

    @property
    def mask(self) -> Integers:
        return np.asarray(np.arange(self.ids.shape[1]) < self.lengths[:, None], np.int64)

    def unpadded(self, output: Floats) -> list[Floats]:
        """Of an output with a row for each token, or one for each sequence."""
        if output.ndim == 2:
            return list(output)
        return [rows[:length] for rows, length in zip(output, self.lengths, strict=True)]


def batch_of(numbers: list[int], sequences: Sequences, types: Sequences, padding: int) -> Batch:
    lengths = np.array([len(sequences[number]) for number in numbers], np.int64)
    ids = np.full((len(numbers), lengths.max()), padding, np.int64)
    kinds = np.zeros_like(ids)
    for row, number in enumerate(numbers):
        ids[row, : lengths[row]] = sequences[number]
        if types:
            kinds[row, : lengths[row]] = types[number]
    return Batch(ids, kinds, lengths)


def batches(lengths: dict[int, int], most_tokens: int, most_padding: int) -> Iterator[list[int]]:
    """The numbers of sequences that run together, longest first."""
    batch: list[int] = []
    padding = 0
    for number in sorted(lengths, key=lambda number: -lengths[number]):
        if batch:
            longest = lengths[batch[0]]
            padding += longest - lengths[number]
            if (len(batch) + 1) * longest > most_tokens or padding > most_padding:
                yield batch
                batch, padding = [], 0
        batch.append(number)
    if batch:
        yield batch
