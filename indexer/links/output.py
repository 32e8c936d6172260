"""The folder of side files. They are there whole and current, or not at all."""

import json
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from indexer.document.errors import SetupError
from indexer.document.storage import OWN_FOLDER, open_manifest, publishing
from indexer.links.parts import ANCHORS_FOLDER, PART_NAMES, RANKS_FOLDER

FORMAT_VERSION = 1

_FOLDERS = (ANCHORS_FOLDER, RANKS_FOLDER)


class Output:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._manifest = path / OWN_FOLDER / "links.json"
        self._drafts = path / OWN_FOLDER / "link-drafts"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        self._refuse_foreign_files()
        open_manifest(self._manifest, FORMAT_VERSION)
        try:
            lock = FileLock(self._manifest.with_suffix(".lock")).acquire(blocking=False)
        except Timeout:
            raise SetupError(
                f"Another call is writing links to {self.path}. Wait for it, or stop it."
            ) from None
        with lock:
            try:
                yield
            finally:
                shutil.rmtree(self._drafts, ignore_errors=True)

    def _refuse_foreign_files(self) -> None:
        for folder in (self.path / name for name in _FOLDERS):
            for path in folder.glob("[!.]*") if folder.is_dir() else filter(Path.exists, [folder]):
                if not (self._manifest.exists() and path.match(PART_NAMES)):
                    raise SetupError(
                        f"{path} was not written by `warcdex links`, and would be lost. "
                        "Move it away, or choose another folder."
                    )

    def result_of(self, key: str) -> dict[str, Any] | None:
        """What was stored with the side files, if they were made for this key and are intact."""
        manifest = open_manifest(self._manifest, FORMAT_VERSION)
        current = manifest.get("key") == key and manifest["files"] == _sizes(self.path)
        return manifest["result"] if current else None

    def withdraw(self) -> Path:
        """Takes the side files away, and returns an empty folder for the next ones."""
        self._store()
        former = self._new_draft()
        for name in _FOLDERS:
            if (self.path / name).exists():
                (self.path / name).rename(former / name)
        shutil.rmtree(self._drafts, ignore_errors=True)
        return self._new_draft()

    def publish(self, draft: Path, key: str, result: dict[str, Any]) -> None:
        self._store(key=key, files=_sizes(draft), result=result)
        for name in _FOLDERS:
            (draft / name).mkdir(exist_ok=True)
            (draft / name).rename(self.path / name)

    def _new_draft(self) -> Path:
        draft = self._drafts / secrets.token_hex(4)
        draft.mkdir(parents=True)
        return draft

    def _store(self, **content: object) -> None:
        with publishing(self._manifest) as file:
            file.write(json.dumps({"format_version": FORMAT_VERSION, **content}).encode())


def _sizes(folder: Path) -> dict[str, int]:
    return {
        f"{name}/{path.name}": path.stat().st_size
        for name in _FOLDERS
        for path in (folder / name).glob(PART_NAMES)
    }
