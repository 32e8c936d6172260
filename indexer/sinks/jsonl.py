"""Exports: a file of JSON lines for each shard."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import orjson

from indexer.document.document import FORMAT_VERSION, Document
from indexer.document.errors import SetupError, SinkError
from indexer.document.field_style import FieldStyle
from indexer.document.storage import open_manifest, publishing
from indexer.document.tally import Tally
from indexer.sinks.sink import Write

OWN_FOLDER = ".warcdex"


@dataclass(frozen=True)
class JsonLinesSink:
    folder: Path
    style: FieldStyle = FieldStyle.DOT

    def prepare(self) -> str:
        path = self.folder / OWN_FOLDER / "export.json"
        manifest = open_manifest(
            path, FORMAT_VERSION, id=secrets.token_hex(8), field_style=self.style
        )
        if (found := manifest.get("field_style", FieldStyle.DOT)) != self.style:
            raise SetupError(
                f"The export in {self.folder} has the field style {found}, and this call has "
                f"{self.style}. Give --field-style {found}, or choose another folder."
            )
        return str(manifest["id"])

    def holds(self, name: str) -> bool:
        return self._path(name).exists()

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
        try:
            for abandoned in drafts.glob(f".{name}.jsonl.*"):
                abandoned.unlink(missing_ok=True)
            with publishing(self._path(name), drafts) as file:
                yield write
            if not tally.indexed:  # Many readers of JSON lines refuse an empty file.
                self._path(name).unlink()
        except OSError as error:
            raise SinkError(
                f"Cannot write to {self.folder}: {error.strerror}. "
                "Put that right, then run the same command again."
            ) from error

    def finish(self) -> None:
        """Each file is complete from the moment that it appears."""

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.jsonl"
