"""From the states of a text's tokens to one row, with NumPy or with PyTorch on a card."""

from typing import Any, NamedTuple

import numpy as np

from indexer.enrich.models.weights import Floats, Integers


class Pooling(NamedTuple):
    modes: tuple[str, ...]
    """Their rows are joined."""
    skipped: int = 0
    """The tokens at the start that do not count, such as a prompt's."""

    def of(self, states: Any, lengths: Integers, library: Any = np) -> Any:
        """For a padded batch of 32-bit `states`, which are an array of that `library`."""
        rows = []
        for mode in self.modes:
            weights = self._weights(mode, states.shape[1], lengths[:, None])
            weights = library.asarray(weights, device=states.device)
            if mode == "max":
                rows.append(library.amax(library.where(weights[..., None] > 0, states, -np.inf), 1))
            else:
                rows.append(library.einsum("bt,btw->bw", weights, states))
        return library.concatenate(rows, axis=1)

    def _weights(self, mode: str, tokens: int, lengths: Integers) -> Floats:
        places, first = np.arange(tokens), np.minimum(self.skipped, lengths - 1)
        counted = (first <= places) & (places < lengths)
        match mode:
            case "cls":
                weights = places == first
            case "lasttoken":
                weights = places == lengths - 1
            case "max":
                weights = counted
            case "mean":
                weights = counted / (lengths - first)
            case "mean_sqrt_len_tokens":
                weights = counted / np.sqrt(lengths - first)
            case _:
                weights = counted * (places + 1)
                weights = weights / weights.sum(axis=1, keepdims=True)
        return np.asarray(weights, np.float32)
