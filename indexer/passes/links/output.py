"""The folder of side files. Earlier ones stay until the next are whole."""

import json
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from indexer.common.errors import SetupError
from indexer.common.storage import OWN_FOLDER, open_manifest, publishing
from indexer.passes.links.parts import ANCHORS_FOLDER, PART_NAMES, RANKS_FOLDER

FORMAT_VERSION = 1

_FOLDERS = (ANCHORS_FOLDER, RANKS_FOLDER)


class Output:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._manifest = path / OWN_FOLDER / "links.json"
        self._drafts = path / OWN_FOLDER / "link-drafts"

    def check(self) -> None:
        for folder in (self.path / name for name in _FOLDERS):
            for path in folder.glob("[!.]*") if folder.is_dir() else filter(Path.exists, [folder]):
                if not (self._manifest.exists() and path.match(PART_NAMES)):
                    raise SetupError(
                        f"{path} was not written by `warcdex links`, and would be lost. "
                        "Move it away, or choose another folder."
                    )
        open_manifest(self._manifest, FORMAT_VERSION)

    def figures_of(self, key: str) -> dict[str, Any] | None:
        """Those of the side files, if they were made for this key and are intact."""
        manifest = open_manifest(self._manifest, FORMAT_VERSION)
        current = manifest.get("key") == key and manifest["files"] == _sizes(self.path)
        return manifest["result"]["figures"] if current else None

    @contextmanager
    def draft(self) -> Iterator[Path]:
        try:
            yield self._new_folder()
        finally:
            shutil.rmtree(self._drafts, ignore_errors=True)

    def publish(self, draft: Path, key: str, figures: dict[str, Any]) -> None:
        files, former = _sizes(draft), self._new_folder()
        self.store()  # If this call is cut off, the next one must not take the files for current.
        for name in _FOLDERS:
            (draft / name).mkdir(exist_ok=True)
            if (self.path / name).exists():
                (self.path / name).rename(former / name)
            (draft / name).rename(self.path / name)
        self.store(key=key, files=files, result={"figures": figures})

    def _new_folder(self) -> Path:
        draft = self._drafts / secrets.token_hex(4)
        draft.mkdir(parents=True)
        return draft

    def store(self, **content: object) -> None:
        """Without a key, the files stay and count as outdated."""
        with publishing(self._manifest) as file:
            file.write(json.dumps({"format_version": FORMAT_VERSION, **content}).encode())


def _sizes(folder: Path) -> dict[str, int]:
    return {
        f"{name}/{path.name}": path.stat().st_size
        for name in _FOLDERS
        for path in (folder / name).glob(PART_NAMES)
    }
