"""The cache folder, which processes and runs share.

Each file has three entries: `.data` is its start and only ever grows, `.json` is the version that
these bytes belong to, and `.lock` is held while they change. A file is whole when its length is
the version's size, so no interruption can make a part pass for the whole.
"""

import json
import os
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from indexer.common.storage import open_manifest, publishing
from indexer.document.shard import Shard
from indexer.sources.remote.download import Download
from indexer.sources.remote.replies import Changed, Version
from indexer.sources.remote.stores import Spool

_FORMAT_VERSION = 1


def _data_path(shard: Shard, folder: Path) -> Path:
    """Version 1 named some URLs otherwise, and at times two files alike."""
    if (then := shard.in_version_1()) and (then.stamp or "?" in then.source_file):
        path = folder / f"{then.name}-{then.key}.data"
        if path.exists():
            return path
    return folder / f"{shard.name}-{shard.key}.data"


class CachedFile(Spool):
    def __init__(self, download: Download, shard: Shard, folder: Path) -> None:
        open_manifest(folder / "warcdex-cache.json", _FORMAT_VERSION)
        self._data = _data_path(shard, folder)
        self._label = self._data.with_suffix(".json")
        self._lock = FileLock(self._data.with_suffix(".lock"))
        with self._lock:
            if self._stored_version() is None:
                self._data.unlink(missing_ok=True)
                self._store_version(download.version)
            super().__init__(download, self._data.open("a+b"))

    def _extend(self) -> bool:
        held = self._held()
        with self._lock:
            stored = self._stored_version()
            if stored is None or not self._is_in_folder():
                raise Changed
            try:
                self._download.version = self._download.version.confirmed_by(stored)
                if self._held() == held:
                    self._download_more(stored)
            except Changed:
                self._label.unlink()
                self._data.unlink()
                raise
        return self._held() > held

    def _download_more(self, stored: Version) -> None:
        """One block, or all the rest if no other process could take over where this one stops."""
        while True:
            block = self._next_block()
            if stored != self._download.version:
                self._store_version(stored := self._download.version)
            if self._append(block):
                os.fsync(self._file.fileno())
            if not self._download.streaming:
                return

    def _is_in_folder(self) -> bool:
        return self._data.exists() and os.path.samestat(
            self._data.stat(), os.fstat(self._file.fileno())
        )

    def _stored_version(self) -> Version | None:
        with suppress(FileNotFoundError, ValueError, TypeError):
            return Version(**json.loads(self._label.read_bytes()))
        return None

    def _store_version(self, version: Version) -> None:
        with publishing(self._label) as file:
            file.write(json.dumps(version._asdict()).encode())
