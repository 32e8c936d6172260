"""Finds the documents that give way to another with the same id."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from indexer.cluster.sandbox.beacon import Beacon
from indexer.cluster.stages import Pool
from indexer.passes.exchange import Inbox, deliver, one_each, send_rows
from indexer.passes.tasks import run_tasks
from indexer.postings.building.spans import Corpus, Span
from indexer.postings.storage.catalogue import KEY
from indexer.postings.storage.container import Container, Draft
from indexer.postings.storage.numbers import Numbers

KEYS_AT_ONCE = 2**18

_NUMBERED = np.dtype([*KEY.descr, ("revision", "<i8"), ("number", "<i8")])
_REVISION = np.dtype("<i8")


def write_revisions(draft: Draft, revisions: Numbers) -> None:
    """One for each document, and 0 for what is no page of a wiki."""
    draft["revisions"].write(revisions.astype(_REVISION).tobytes())


def revisions_of(run: Container, documents: range) -> Numbers:
    return run.section("revisions").rows(_REVISION, documents)  # The first release stored none.


class _Block(NamedTuple):
    spans: list[Span]
    first: int
    buckets: int
    output: Path


def superseded(pool: Pool, corpus: Corpus, folder: Path) -> Numbers:
    """Sorted, and counted through all runs.

    The highest revision stays, or else the newest capture, and of equals the last.
    """
    spans = corpus.blocks(KEYS_AT_ONCE)
    blocks = [
        _Block(own, number * KEYS_AT_ONCE, len(spans), folder / f"keys-{number}")
        for number, own in enumerate(spans)
    ]
    run_tasks(pool, "Sorting ids", send_keys, blocks)
    inboxes = deliver(pool, [each.output for each in blocks], one_each(range(len(spans))), folder)
    return np.sort(np.concatenate(run_tasks(pool, "Finding duplicates", find_losers, inboxes)))


def send_keys(_job: object, block: _Block, _: Beacon) -> None:
    keys = np.concatenate(list(map(_keys, block.spans)))
    keys["number"] = np.arange(len(keys)) + block.first
    send_rows(block.output, keys["low"] % block.buckets, keys)


def _keys(span: Span) -> NDArray[Any]:
    keys = np.empty(len(span.documents), _NUMBERED)
    with Container(span.path) as run:
        keys[["high", "low", "version"]] = run.section("keys").rows(KEY, span.documents)
        keys["revision"] = revisions_of(run, span.documents)
    return keys


def find_losers(_job: object, inbox: Inbox, _: Beacon) -> Numbers:
    if not len(keys := inbox.rows(_NUMBERED)):
        return np.empty(0, np.int64)
    keys = keys[np.lexsort([keys["low"], keys["high"]])]
    outdone = (keys["high"][:-1] == keys["high"][1:]) & (keys["low"][:-1] == keys["low"][1:])
    ids = np.concatenate([[0], np.cumsum(~outdone)])
    # Revisions can be compared only if all documents of an id have one.
    revisions = np.where(np.isin(ids, ids[keys["revision"] == 0]), 0, keys["revision"])
    order = np.lexsort([keys["number"], keys["version"], revisions, ids])
    losers: Numbers = keys["number"][order][:-1][outdone]
    return losers
