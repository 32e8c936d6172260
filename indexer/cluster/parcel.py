"""Bytes for a task, which the driver reads only when it submits that task."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial


@dataclass(frozen=True)
class Parcel:
    read: Callable[[], bytes]

    def __reduce__(self) -> tuple[object, ...]:
        return Parcel, (partial(bytes, self.read()),)
