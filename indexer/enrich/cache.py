"""What enrichers have answered before, by a hash of their exact input."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import msgpack
import orjson
from xxhash import xxh3_128_digest

from indexer.common.errors import EnricherError
from indexer.common.storage import fingerprint, open_manifest
from indexer.document.document import Flat
from indexer.enrich.enricher import Description, Drop

FORMAT_VERSION = 1

_LOCK_SECONDS = 30
_LOCKED = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


def prepare_cache(folder: Path) -> None:
    open_manifest(folder / "cache.json", FORMAT_VERSION)


def key_of(document: Flat) -> bytes:
    return xxh3_128_digest(orjson.dumps(document, option=orjson.OPT_SORT_KEYS))


class Cache:
    """A file for each version of an enricher, so that an old one is easily deleted."""

    def __init__(self, folder: Path, description: Description) -> None:
        self._path = folder / f"{fingerprint(description.name, description.version)}.sqlite"

    def get(self, keys: list[bytes]) -> dict[bytes, Flat | Drop]:
        query = f"SELECT key, outcome FROM outcomes WHERE key IN ({','.join('?' * len(keys))})"
        with self._unless_busy(), self._database as database:
            found = {key: msgpack.loads(each) for key, each in database.execute(query, keys)}
            return {
                key: Drop(each) if isinstance(each, str) else each for key, each in found.items()
            }
        return {}

    def put(self, outcomes: dict[bytes, Flat | Drop]) -> None:
        rows = [
            (key, msgpack.dumps(each.reason if isinstance(each, Drop) else each))
            for key, each in outcomes.items()
        ]
        with self._unless_busy(), self._database as database:
            database.executemany("INSERT OR REPLACE INTO outcomes VALUES (?, ?)", rows)

    @cached_property
    def _database(self) -> sqlite3.Connection:
        # With SQLite's usual journal, since a write-ahead log needs a single machine.
        database = sqlite3.connect(self._path, timeout=_LOCK_SECONDS)
        database.execute("CREATE TABLE IF NOT EXISTS outcomes (key BLOB PRIMARY KEY, outcome BLOB)")
        return database

    @contextmanager
    def _unless_busy(self) -> Iterator[None]:
        """Other workers may hold the file. Going without it costs only time."""
        try:
            yield
        except sqlite3.Error as error:
            if error.sqlite_errorcode & 0xFF not in _LOCKED:
                raise EnricherError(
                    f"Cannot use the cache {self._path}: {error}. Every worker must be able to "
                    "write there; delete the file if it is damaged."
                ) from error
