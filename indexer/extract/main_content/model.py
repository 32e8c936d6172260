"""A network with one hidden layer, which scores blocks. benchmarks/train_model.py makes it."""

from array import array
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

import numpy as np
import orjson
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from indexer.extract.main_content.features import features
from indexer.extract.main_content.survey import Survey

MODEL_FILE = files(__package__) / "model.json"
# Bounds the memory for a page of very many blocks.
_BLOCKS_AT_ONCE = 1024


@dataclass(frozen=True)
class Model:
    hidden_weights: NDArray[np.float32]
    hidden_biases: NDArray[np.float32]
    weights: NDArray[np.float32]
    bias: NDArray[np.float32]

    @cached_property
    def flat(self) -> "array[float]":
        """All numbers in a row, for the compiled module."""
        parts = self.hidden_weights, self.hidden_biases, self.weights, self.bias
        return array("f", np.concatenate(parts, axis=None).tolist())

    def log_odds(self, page: Survey) -> NDArray[np.float32]:
        """For each block, that it is main content."""
        return np.concatenate(
            [
                np.maximum(rows @ self.hidden_weights + self.hidden_biases, 0) @ self.weights
                + self.bias
                for rows in features(page, _BLOCKS_AT_ONCE)
            ]
        )


@cache
def shipped_model() -> Model:
    # Each core has a worker already, and BLAS threads spin while they wait.
    threadpool_limits(1, user_api="blas")
    stored = orjson.loads(MODEL_FILE.read_bytes())
    return Model(**{name: np.array(values, np.float32) for name, values in stored.items()})
