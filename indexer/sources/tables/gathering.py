"""Brings the sections of one document together, wherever they stand in a table."""

import pickle
import sqlite3
from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from indexer.common.errors import InputError
from indexer.sources.tables.rows import Row

IdOf = Callable[[Row], str]
"""Gives nothing for a row that stands alone."""
Hashes = NDArray[np.int64]


def scattered_ids(rows: Iterable[Row], id_of: IdOf) -> Hashes:
    """The sorted hashes of the ids that come again after other rows."""
    runs = (hash(row_id) for row_id, _ in groupby(rows, id_of) if row_id)
    hashes = np.frombuffer(array("q", runs), np.int64)
    hashes.sort()
    return np.unique(hashes[1:][hashes[1:] == hashes[:-1]])


def gathered(
    rows: Iterable[Row], id_of: IdOf, scattered: Hashes
) -> Iterator[tuple[str, Iterator[Row]]]:
    """Each id once, with its rows. Those of scattered ids wait in a temporary file."""
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as waiting:
            waiting.execute("CREATE TABLE rows (id BLOB, run INTEGER, row BLOB)")
            for run, (row_id, group) in enumerate(groupby(rows, id_of)):
                if not row_id:
                    yield from (("", iter([row])) for row in group)
                elif _is_among(hash(row_id), scattered):
                    key = row_id.encode(errors="surrogatepass")
                    stored = ((key, run, pickle.dumps(row)) for row in group)
                    waiting.executemany("INSERT INTO rows VALUES (?, ?, ?)", stored)
                else:
                    yield row_id, group
            ordered = waiting.execute("SELECT id, run, row FROM rows ORDER BY id, rowid")
            for key, found in groupby(ordered, itemgetter(0)):
                yield key.decode(errors="surrogatepass"), _without_copies(found)
    except sqlite3.Error as error:
        raise InputError(
            f"Cannot set aside the rows of ids that recur in a table: {error}. Set TMPDIR to a "
            "folder with room for them, or sort the table by id."
        ) from error


def _is_among(value: int, ordered: Hashes) -> bool:
    return bool(len(ordered) and ordered[ordered.searchsorted(value) % len(ordered)] == value)


def _without_copies(stored: Iterable[tuple[bytes, int, bytes]]) -> Iterator[Row]:
    """Tables that overlap and were joined have whole rows twice."""
    first_runs: dict[str, int] = {}
    for _, run, pickled in stored:
        row: Row = pickle.loads(pickled)
        if first_runs.setdefault(repr(row.cells), run) == run:
            yield row
