"""The formats of an export."""

from pathlib import Path

from indexer.document.field_style import FieldStyle
from indexer.sinks.jsonl import JsonLinesSink
from indexer.sinks.sink import Sink


def export_sink(folder: Path, format: str, compression: str | None, style: FieldStyle) -> Sink:
    return JsonLinesSink(folder, style)
