"""Finds the documents that give way to another with the same id."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indexer.postings.storage.catalogue import KEY
from indexer.postings.storage.container import Container, Draft
from indexer.postings.storage.numbers import Numbers

KEYS_AT_ONCE = 2**18

_NUMBERED = np.dtype([*KEY.descr, ("revision", "<i8"), ("number", "<i8")])
_REVISION = np.dtype("<i8")


def write_revisions(draft: Draft, revisions: Numbers) -> None:
    """One for each document, and 0 for what is no page of a wiki."""
    draft["revisions"].write(revisions.astype(_REVISION).tobytes())


def revisions_of(run: Container, first: int, count: int) -> Numbers:
    if not (section := run.section("revisions")).size:  # The first release stored none.
        return np.zeros(count, _REVISION)
    size = _REVISION.itemsize
    return np.frombuffer(section.read(first * size, count * size), _REVISION)


def superseded(runs: Sequence[Path], documents: int, scratch: Path) -> Numbers:
    """Sorted, and counted through all runs.

    The highest revision stays, or else the newest capture, and of equals the last.
    """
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
                keys["revision"] = revisions_of(run, offset // KEY.itemsize, len(stored))
                keys["number"] = np.arange(first, first := first + len(stored))
                yield keys


def _losers(keys: NDArray[Any]) -> Numbers:
    keys = keys[np.lexsort([keys["low"], keys["high"]])]
    outdone = (keys["high"][:-1] == keys["high"][1:]) & (keys["low"][:-1] == keys["low"][1:])
    ids = np.concatenate([[0], np.cumsum(~outdone)])
    # Revisions can be compared only if all documents of an id have one.
    revisions = np.where(np.isin(ids, ids[keys["revision"] == 0]), 0, keys["revision"])
    order = np.lexsort([keys["number"], keys["version"], revisions, ids])
    losers: Numbers = keys["number"][order][:-1][outdone]
    return losers
