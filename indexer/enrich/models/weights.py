"""The tensors in a safetensors file."""

from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 - It teaches NumPy bfloat16.
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]


class Weights:
    def __init__(self, path: Path, prefix: str = "") -> None:
        file: Any = safe_open(path, "numpy")
        self._file, stored = file, file.keys()
        self._names = {_usual(name.removeprefix(prefix)): name for name in stored}

    def get(self, name: str) -> Floats | None:
        return self[name] if name in self._names else None

    def __getitem__(self, name: str) -> Floats:
        return np.asarray(self._file.get_tensor(self._names[name]), np.float32)

    def rows(self, name: str, numbers: Integers) -> Floats:
        """A vocabulary is most of a multilingual model. It stays in the file, for all workers."""
        table = self._file.get_slice(self._names[name])
        distinct, places = np.unique(numbers, return_inverse=True)
        rows = np.concatenate([table[number : number + 1] for number in distinct.tolist()])
        return np.asarray(rows, np.float32)[places.reshape(numbers.shape)]


def _usual(name: str) -> str:
    """The first BERT models kept TensorFlow's names."""
    return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")
