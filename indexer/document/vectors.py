"""A document's embedding."""

import math
from collections.abc import Sequence
from typing import NamedTuple

# As many as survive a float32, so that every format gives the same numbers back.
_DECIMALS = 7
_ROUNDING_ERROR = 1e-5


class VectorSpace(NamedTuple):
    """Vectors can be compared only within one."""

    model: str
    dimensions: int


def unit_vector(values: Sequence[float]) -> list[float]:
    """Raises ValueError or TypeError for what has no direction."""
    length = math.hypot(*values)
    if not 0 < length < math.inf:
        raise ValueError("its embedding is zero or not finite")
    if abs(length - 1) < _ROUNDING_ERROR:
        length = 1.0
    return [round(value / length, _DECIMALS) for value in values]
