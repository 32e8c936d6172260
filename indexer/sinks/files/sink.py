"""Exports: a file for each shard, in any of the formats."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from indexer.common.errors import SetupError
from indexer.common.storage import EXPORT_MANIFEST, OWN_FOLDER, publishing
from indexer.document.exports import PLAIN_ENDING, file_ending
from indexer.document.field_style import FieldStyle
from indexer.document.tally import Tally
from indexer.sinks.files.manifest import open_export
from indexer.sinks.files.output import Output
from indexer.sinks.sink import FileSink, Write, writing_to

# pandas and Spark pass over a file that begins with "_". No shard's name has two in a row.
_UNHIDDEN = "shard__"


@dataclass(frozen=True)
class ExportSink(FileSink):
    keeps_copies_once = True

    folder: Path
    style: FieldStyle = FieldStyle.DOT
    format: str = "jsonl"
    compression: str | None = None

    def prepare(self) -> str:
        return open_export(self.folder, self.format, self.compression, self.style)

    def attach(self) -> str:
        if not self._manifest.exists():
            raise SetupError(f"The export in {self.folder} is gone. Run `warcdex export` again.")
        return self.prepare()

    def outputs(self) -> list[str]:
        names = (
            path.name.removesuffix(self.ending) for path in self.folder.glob(f"*{self.ending}")
        )
        return [re.sub(f"^{_UNHIDDEN}", "_", name) for name in names]

    @contextmanager
    def open(self, name: str, tally: Tally) -> Iterator[Write]:
        open_writer = import_module(f"indexer.sinks.files.{self.format}").open_writer
        path, drafts = self.path_of(name), self.folder / OWN_FOLDER / "drafts"
        with writing_to(self.folder):
            for abandoned in drafts.glob(f".{path.name}.*"):
                abandoned.unlink(missing_ok=True)
            with (
                publishing(path, drafts) as file,
                open_writer(Output(file, self.compression, self.style, tally)) as write,
            ):
                yield write
            if not tally.indexed:  # Many readers refuse a file without documents.
                path.unlink()

    @property
    def ending(self) -> str:
        return file_ending(self.format, self.compression)

    @property
    def _manifest(self) -> Path:
        return self.folder / EXPORT_MANIFEST

    def path_of(self, name: str) -> Path:
        # Plain JSON lines keep the names under which earlier exports resume.
        if name.startswith("_") and self.ending != PLAIN_ENDING:
            name = _UNHIDDEN + name[1:]
        return self.folder / f"{name}{self.ending}"
