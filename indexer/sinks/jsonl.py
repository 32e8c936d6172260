"""Exports: a file of JSON lines for each shard."""

import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import orjson

from indexer.document.document import FORMAT_VERSION, Document
from indexer.document.errors import SetupError
from indexer.document.field_style import FieldStyle
from indexer.document.storage import EXPORT_MANIFEST, OWN_FOLDER, open_manifest, publishing
from indexer.document.tally import Tally
from indexer.sinks.sink import Write, writing_to


@dataclass(frozen=True)
class JsonLinesSink:
    folder: Path
    style: FieldStyle = FieldStyle.DOT

    def prepare(self) -> str:
        manifest = open_manifest(
            self._manifest, FORMAT_VERSION, id=secrets.token_hex(8), field_style=self.style
        )
        if (found := manifest.get("field_style", FieldStyle.DOT)) != self.style:
            raise SetupError(
                f"The export in {self.folder} has the field style {found}, and this call has "
                f"{self.style}. Give --field-style {found}, or choose another folder."
            )
        return str(manifest["id"])

    def attach(self) -> str:
        if not self._manifest.exists():
            raise SetupError(f"The export in {self.folder} is gone. Run `warcdex export` again.")
        return self.prepare()

    def discard(self, names: Collection[str]) -> None:
        for name in names:
            for path in self._files.pop(name, ()):
                path.unlink(missing_ok=True)

    def others(self, names: Collection[str]) -> list[str]:
        return list(self._files.keys() - names)

    def holds(self, name: str) -> bool:
        return self._path(name) in self._files.get(name.partition(".")[0], ())

    @contextmanager
    def open(self, name: str, tally: Tally) -> Iterator[Write]:
        def write(document: Document) -> None:
            try:
                line = orjson.dumps(document.fields(self.style), option=orjson.OPT_APPEND_NEWLINE)
            except orjson.JSONEncodeError as error:
                tally.fail(document.origin, document.id, f"It cannot be written as JSON: {error}")
            else:
                file.write(line)
                tally.indexed += 1

        drafts = self.folder / OWN_FOLDER / "drafts"
        with writing_to(self.folder):
            for abandoned in drafts.glob(f".{name}.jsonl.*"):
                abandoned.unlink(missing_ok=True)
            with publishing(self._path(name), drafts) as file:
                yield write
            if not tally.indexed:  # Many readers of JSON lines refuse an empty file.
                self._path(name).unlink()

    def finish(self, complete: bool) -> None:
        """Each file is complete from the moment that it appears."""

    @property
    def _manifest(self) -> Path:
        return self.folder / EXPORT_MANIFEST

    @cached_property
    def _files(self) -> dict[str, list[Path]]:
        """By shard, as they were before this call wrote any. A retry adds NAME.retryN.jsonl."""
        files: dict[str, list[Path]] = {}
        for path in self.folder.glob("*.jsonl"):
            files.setdefault(path.name.partition(".")[0], []).append(path)
        return files

    def __getstate__(self) -> dict[str, object]:
        """Workers have no use for the listing, which can be long."""
        return {"folder": self.folder, "style": self.style}

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.jsonl"
