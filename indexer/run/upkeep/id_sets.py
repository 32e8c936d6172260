"""Sets of millions of UUIDs, at 8 bytes each."""

from collections.abc import Iterable
from contextlib import suppress
from uuid import UUID

import numpy as np
from numpy.typing import NDArray


def packed_uuids(uuids: Iterable[str]) -> bytes:
    packed = bytearray()
    for uuid in uuids:
        with suppress(ValueError):  # An edited export may have any text there.
            packed += UUID(uuid).bytes
    return bytes(packed)


def numbers_of(packed: bytes) -> NDArray[np.uint64]:
    halves = np.frombuffer(packed, np.uint64, len(packed) // 16 * 2).reshape(-1, 2)
    return np.bitwise_xor(halves[:, 0], halves[:, 1])


class IdSet:
    def __init__(self, parts: Iterable[bytes]) -> None:
        self._numbers = np.sort(np.concatenate([numbers_of(b""), *map(numbers_of, parts)]))

    def holds(self, packed: bytes) -> NDArray[np.bool_]:
        """For each of these UUIDs."""
        numbers = numbers_of(packed)
        if not len(self._numbers):
            return np.zeros(len(numbers), bool)
        found: NDArray[np.bool_] = (
            self._numbers.take(self._numbers.searchsorted(numbers), mode="clip") == numbers
        )
        return found

    def among(self, packed: bytes) -> bytes:
        return _chosen(packed, self.holds(packed))

    def taken_from(self, packed: bytes) -> bytes:
        return _chosen(packed, ~self.holds(packed))


def _chosen(packed: bytes, is_chosen: NDArray[np.bool_]) -> bytes:
    return np.frombuffer(packed, "V16", len(is_chosen))[is_chosen].tobytes()
