"""Finds the documents that give way to another with the same id."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indexer.postings.catalogue import KEY
from indexer.postings.container import Container
from indexer.postings.numbers import Numbers

KEYS_AT_ONCE = 2**18

_NUMBERED = np.dtype([*KEY.descr, ("number", "<i8")])


def superseded(runs: Sequence[Path], documents: int, scratch: Path) -> Numbers:
    """Sorted, and counted through all runs. The newest capture stays, and of equals the last."""
    buckets = documents // KEYS_AT_ONCE + 1
    with TemporaryDirectory(dir=scratch) as folder:
        for keys in _keys(runs):
            chosen = keys["low"] % buckets
            order = chosen.argsort()
            filled, starts = np.unique(chosen[order], return_index=True)
            for bucket, own in zip(filled, np.split(keys[order], starts[1:]), strict=True):
                with Path(folder, str(bucket)).open("ab") as file:
                    file.write(own.tobytes())
        found = [_losers(np.fromfile(path, _NUMBERED)) for path in Path(folder).iterdir()]
    return np.sort(np.concatenate(found))


def _keys(runs: Sequence[Path]) -> Iterator[NDArray[Any]]:
    first, step = 0, KEYS_AT_ONCE * KEY.itemsize
    for path in runs:
        with Container(path) as run:
            section = run.section("keys")
            for offset in range(0, section.size, step):
                stored = np.frombuffer(section.read(offset, step), KEY)
                keys = np.empty(len(stored), _NUMBERED)
                keys[["high", "low", "version"]] = stored
                keys["number"] = np.arange(first, first := first + len(stored))
                yield keys


def _losers(keys: NDArray[Any]) -> Numbers:
    keys = keys[np.lexsort([keys[name] for name in ("number", "version", "low", "high")])]
    outdone = (keys["high"][:-1] == keys["high"][1:]) & (keys["low"][:-1] == keys["low"][1:])
    losers: Numbers = keys["number"][:-1][outdone]
    return losers
