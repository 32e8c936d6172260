"""Arrays of numbers: in groups, as gaps, and as bytes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]

MORE = 0x80
"""Set in all bytes of a number but its last. The other bits hold it, the lowest seven first."""


def starts_of(sizes: Numbers) -> Numbers:
    starts: Numbers = sizes.cumsum() - sizes
    return starts


def sums_of(values: NDArray[Any], sizes: Numbers) -> Numbers:
    """Of consecutive groups, none of them empty, as in the next two."""
    sums: Numbers = np.add.reduceat(values, starts_of(sizes), dtype=np.int64)
    return sums


def to_gaps(values: Numbers, sizes: Numbers) -> Numbers:
    """Each group's first value stays."""
    gaps, starts = np.diff(values, prepend=0), starts_of(sizes)
    gaps[starts] = values[starts]
    return gaps


def from_gaps(gaps: Numbers, sizes: Numbers) -> Numbers:
    sums, starts = gaps.cumsum(), starts_of(sizes)
    values: Numbers = sums - (sums[starts] - gaps[starts]).repeat(sizes)
    return values


def places_in_order(sizes: Numbers, order: Numbers) -> Numbers:
    """The places of the values, group by group in this order."""
    chosen = sizes[order]
    shifts = (starts_of(sizes)[order] - starts_of(chosen)).repeat(chosen)
    return shifts + np.arange(len(shifts))


def encode(values: Numbers) -> tuple[Bytes, Numbers]:
    """Returns the bytes, and where each value ends in them."""
    widths = np.ones(len(values), np.int64)
    for bits in range(7, int(values.max(initial=0)).bit_length(), 7):
        widths += values >= 1 << bits
    ends = widths.cumsum()
    coded = np.empty(ends[-1] if len(ends) else 0, np.uint8)
    places = ends - widths
    while len(values):
        long = values >= MORE
        coded[places] = values.astype(np.uint8) | long.view(np.uint8) << 7
        going_on = np.flatnonzero(long)
        values, places = values[going_on] >> 7, places[going_on] + 1
    return coded, ends


def decode(coded: Bytes) -> Numbers:
    inner = np.flatnonzero(coded >= MORE)
    if not len(inner):
        return coded.astype(np.int64)
    values = coded[coded < MORE].astype(np.int64)
    owners = inner - np.arange(len(inner))
    # From each long number's last byte back to its first.
    followed = np.append(owners[1:] == owners[:-1], False)
    due = np.flatnonzero(~followed)
    while len(due):
        values[owners[due]] = values[owners[due]] << 7 | coded[inner[due]] & 0x7F
        due = due[followed[due - 1]] - 1
    return values
