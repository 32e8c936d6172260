"""An export: a folder with a file for each shard."""

from dataclasses import dataclass

from indexer.common.errors import SetupError
from indexer.common.extras import require_extra
from indexer.common.settings import setting
from indexer.document.exports import COMPRESSIONS, FORMATS
from indexer.document.field_style import FieldStyle
from indexer.sinks.destination import FolderDestination, SinkOptions
from indexer.sinks.sink import Sink


@dataclass(frozen=True, kw_only=True)
class ExportDestination(FolderDestination):
    kind = "export"
    verb = "exported"

    format: str = setting(
        "jsonl", "NAME", f"One of {', '.join(FORMATS)}.", choices=tuple(FORMATS), kept=True
    )
    compression: str | None = setting(
        None,
        "NAME",
        f"{' or '.join(COMPRESSIONS)}. Without it Parquet has zstd, and the others none.",
        choices=tuple(COMPRESSIONS),
        kept=True,
    )

    def __str__(self) -> str:
        return f"the export in {self.folder}"

    def open(self, options: SinkOptions) -> Sink:
        from indexer.sinks.files.sink import ExportSink

        format, style = self.format, FieldStyle(options.field_style)
        if format != "jsonl" and style is not FieldStyle.DOT:
            raise SetupError(
                f"`field_style` has no meaning for `format={format}`, whose fields are named "
                "without a language. Leave it out."
            )
        if extra := FORMATS[format].extra:
            require_extra(extra, f"`format={format}`")
        compression = self.compression or FORMATS[format].inner_compression
        return ExportSink(self.folder, style, format, compression)
