"""Finds the original of each revisit, from the capture lists alone.

Keys are spread over buckets on disk, so memory does not grow with the corpus. It is all NumPy, and
runs on the driver, since workers need not reach the run folder.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from indexer.passes.captures.capture_list import Figures
from indexer.passes.captures.frames import contents
from indexer.passes.captures.rows import KEYS, Kind

Rows = NDArray[Any]

BUCKET_ROWS = 2**17
_SIEVE_BITS = 24
_PLACE = [("offset", "<u8"), ("skip", "<u8"), ("fate", "u1")]
_ORIGINAL = np.dtype([("keys", "<u8", KEYS), ("date", "<u4"), *_PLACE])
_REFERENCE = np.dtype([("keys", "<u8", KEYS), ("date", "<u4"), ("is_exact", "?")])
MATCH = np.dtype([("identity", "<u8"), ("source", "<u4"), *_PLACE])
"""The identity is the same wherever the original lies, and 0 where none was found."""
_OFFER = np.dtype([("key", "<u8"), ("date", "<u4"), ("match", MATCH)])
_ASKER = [("revisit", "<u8"), ("rank", "u1")]
_WANT = np.dtype([("key", "<u8"), ("date", "<u4"), ("is_exact", "?"), *_ASKER])
_FOUND = np.dtype([*_ASKER, ("match", MATCH)])


class Listed(NamedTuple):
    path: Path
    figures: Figures


class Source(NamedTuple):
    """Where originals lie."""

    number: int
    """Of the list."""
    file: str
    """The list's own file, or a member of that."""


@dataclass
class Matching:
    folder: Path
    """An empty one, for files in between."""
    sources: list[Source] = field(default_factory=list)
    fates: list[str] = field(default_factory=lambda: [""])

    def matches(self, asking: Sequence[Listed], offering: Sequence[Listed]) -> Iterator[Rows]:
        """For each asking list, a `MATCH` for each of its revisits.

        Of the same record in several lists, the last one's is taken.
        """
        revisits = sum(each.figures.revisits for each in asking)
        keys = KEYS * (revisits + sum(each.figures.originals for each in offering))
        buckets = np.uint64(keys // BUCKET_ROWS + 1)
        wants, offers = _Spill(self.folder / "wants", _WANT), _Spill(self.folder / "offers", _OFFER)
        # Most originals have no revisit, and need not be written out.
        sieve = np.zeros(2**_SIEVE_BITS, bool)
        for rows in _wants(asking):
            sieve[rows["key"] >> np.uint64(64 - _SIEVE_BITS)] = True
            wants.add(rows, rows["key"] % buckets)
        for rows in self._offers(offering):
            rows = rows[sieve[rows["key"] >> np.uint64(64 - _SIEVE_BITS)]]
            offers.add(rows, rows["key"] % buckets)
        found, span = _Spill(self.folder / "found", _FOUND), BUCKET_ROWS // KEYS
        for bucket in range(buckets):
            rows = _joined(wants.take(bucket), offers.take(bucket))
            found.add(rows, rows["revisit"] // span)
        return _dealt(found, span, asking)

    def _offers(self, lists: Sequence[Listed]) -> Iterator[Rows]:
        for number, (path, _) in enumerate(lists):
            for file, fates, packed in contents(path, Kind.ORIGINALS):
                if self.sources[-1:] != [source := Source(number, file)]:
                    self.sources.append(source)
                self.fates += [fate for fate in fates if fate not in self.fates]
                originals = np.frombuffer(packed, _ORIGINAL)
                keys, match = originals["keys"], np.empty(len(originals), MATCH)
                match["identity"] = keys[:, 0] ^ keys[:, 1] ^ originals["date"] | np.uint64(2**63)
                match["source"] = len(self.sources) - 1
                match["offset"], match["skip"] = originals["offset"], originals["skip"]
                match["fate"] = np.array(list(map(self.fates.index, fates)))[originals["fate"]]
                row, rank = keys.nonzero()
                offers = np.empty(len(row), _OFFER)
                offers["key"], offers["date"] = keys[row, rank], originals["date"][row]
                offers["match"] = match[row]
                yield offers


def _wants(lists: Sequence[Listed]) -> Iterator[Rows]:
    """Revisits are numbered through all lists."""
    start = 0
    for packed in (each for path, _ in lists for each in contents(path, Kind.REFERENCES)):
        references = np.frombuffer(b"".join(packed), _REFERENCE)
        row, rank = references["keys"].nonzero()
        wants = np.empty(len(row), _WANT)
        wants["key"], wants["revisit"], wants["rank"] = (
            references["keys"][row, rank],
            start + row,
            rank,
        )
        wants["date"], wants["is_exact"] = references["date"][row], references["is_exact"][row]
        start += len(references)
        yield wants


def _joined(wants: Rows, offers: Rows) -> Rows:
    """The latest original up to the date. An id or a digest is proof enough for a later one too."""
    if not (len(wants) and len(offers)):
        return np.empty(0, _FOUND)
    ties = offers["match"]["source"], offers["match"]["identity"]
    offers = offers[np.lexsort((*ties, offers["date"], offers["key"]))]
    keys = np.ascontiguousarray(offers["key"])

    def position(rows: Rows) -> Rows:
        return np.asarray(np.searchsorted(keys, rows["key"]) << 32 | rows["date"])

    after = np.searchsorted(position(offers), position(wants), "right")
    before = np.maximum(after - 1, 0)
    is_before = (after > 0) & (keys[before] == wants["key"])
    chosen = offers[np.where(is_before, before, np.minimum(after, len(keys) - 1))]
    fits_address = is_before & (~wants["is_exact"] | (chosen["date"] == wants["date"]))
    fits = np.where(wants["rank"] == KEYS - 1, fits_address, chosen["key"] == wants["key"])
    found = np.empty(np.count_nonzero(fits), _FOUND)
    found["revisit"], found["rank"] = wants["revisit"][fits], wants["rank"][fits]
    found["match"] = chosen["match"][fits]
    return found


def _dealt(found: "_Spill", span: int, lists: Sequence[Listed]) -> Iterator[Rows]:
    ready, part = [np.empty(0, MATCH)], 0
    for wanted in (each.figures.revisits for each in lists):
        while sum(map(len, ready)) < wanted:
            rows, best = found.take(part), np.zeros(span, MATCH)
            for rank in reversed(range(KEYS)):
                ranked = rows[rows["rank"] == rank]
                best[ranked["revisit"] % span] = ranked["match"]
            ready.append(best)
            part += 1
        joined = ready[0] if len(ready) == 1 else np.concatenate(ready)
        ready = [joined[wanted:]]
        yield joined[:wanted]


class _Spill:
    """Rows in numbered parts, of which memory holds only the latest."""

    def __init__(self, folder: Path, kind: np.dtype[Any]) -> None:
        self._folder, self._kind = folder, kind
        self._held: list[tuple[Rows, Rows]] = []
        self._count = 0
        folder.mkdir(parents=True)

    def add(self, rows: Rows, parts: Rows) -> None:
        self._held.append((rows, parts))
        self._count += len(rows)
        if self._count >= BUCKET_ROWS:
            self._flush()

    def take(self, part: int) -> Rows:
        self._flush()
        path = self._folder / str(part)
        rows = np.fromfile(path, self._kind) if path.exists() else np.empty(0, self._kind)
        path.unlink(missing_ok=True)
        return rows

    def _flush(self) -> None:
        if self._count:
            rows, parts = map(np.concatenate, zip(*self._held, strict=True))
            order = np.argsort(parts)
            numbers, starts = np.unique(parts[order], return_index=True)
            for number, own in zip(numbers, np.split(rows[order], starts[1:]), strict=True):
                with (self._folder / str(number)).open("ab") as file:
                    file.write(own.tobytes())
        self._held, self._count = [], 0
