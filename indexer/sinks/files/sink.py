"""Exports: a file for each shard, in any of the formats."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from indexer.common.errors import SetupError
from indexer.common.extras import require_extra
from indexer.common.storage import EXPORT_MANIFEST, OWN_FOLDER, publishing
from indexer.document.exports import COMPRESSIONS, FORMATS, PLAIN_ENDING, file_ending
from indexer.document.field_style import FieldStyle
from indexer.document.tally import Tally
from indexer.sinks.files.manifest import open_export
from indexer.sinks.files.output import Output
from indexer.sinks.sink import Write, writing_to

# pandas and Spark pass over a file that begins with "_". No shard's name has two in a row.
_UNHIDDEN = "shard__"


def export_sink(
    folder: Path, format: str, compression: str | None, style: FieldStyle
) -> "ExportSink":
    """Refuses what cannot be written, before anything is."""
    if format not in FORMATS:
        raise SetupError(f"`format` is one of {', '.join(FORMATS)}, not {format!r}.")
    if compression is not None and compression not in COMPRESSIONS:
        raise SetupError(f"`compression` is {' or '.join(COMPRESSIONS)}, not {compression!r}.")
    if format != "jsonl" and style is not FieldStyle.DOT:
        raise SetupError(
            f"`field_style` has no meaning for `format={format}`, whose fields are named "
            "without a language. Leave it out."
        )
    if extra := FORMATS[format].extra:
        require_extra(extra, f"`format={format}`")
    return ExportSink(folder, style, format, compression or FORMATS[format].inner_compression)


@dataclass(frozen=True)
class ExportSink:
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

    def discard(self, names: Iterable[str]) -> None:
        with writing_to(self.folder):
            for name in names:
                self._path(name).unlink(missing_ok=True)

    def rename(self, old: str, new: str) -> None:
        with writing_to(self.folder):
            self._path(old).replace(self._path(new))

    def holds(self, name: str) -> bool:
        return self._path(name).exists()

    @contextmanager
    def open(self, name: str, tally: Tally) -> Iterator[Write]:
        open_writer = import_module(f"indexer.sinks.files.{self.format}").open_writer
        path, drafts = self._path(name), self.folder / OWN_FOLDER / "drafts"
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

    def finish(self, complete: bool) -> None:
        """Each file is complete from the moment that it appears."""

    @property
    def ending(self) -> str:
        return file_ending(self.format, self.compression)

    @property
    def _manifest(self) -> Path:
        return self.folder / EXPORT_MANIFEST

    def _path(self, name: str) -> Path:
        # Plain JSON lines keep the names under which earlier exports resume.
        if name.startswith("_") and self.ending != PLAIN_ENDING:
            name = _UNHIDDEN + name[1:]
        return self.folder / f"{name}{self.ending}"
