"""The formats of an export, and the names of its files."""

import re
from typing import NamedTuple


class ExportFormat(NamedTuple):
    title: str
    suffix: str
    extra: str | None = None
    inner_compression: str | None = None
    """The default of a format that compresses its parts, and keeps its suffix."""


FORMATS = {
    "jsonl": ExportFormat("JSON lines", ".jsonl"),
    "parquet": ExportFormat("Parquet", ".parquet", "parquet", inner_compression="zstd"),
    "protobuf": ExportFormat("protobuf", ".pb", "protobuf"),
    "xml": ExportFormat("XML", ".xml"),
}
"""Each is written by `open_writer` in the module of its name in `indexer.sinks`."""

COMPRESSIONS = {"gzip": ".gz", "zstd": ".zst"}
PLAIN_ENDING = FORMATS["jsonl"].suffix
PARQUET_VERSION_KEY = b"warcdex.format_version"

_SHARD_FILE = re.compile(
    r"-[0-9a-f]{16}(?:-part\d+|-p\d+-\d+-\d+)?(?:\.(?:retry|revisits)\d+)?(\.[a-z.]+)\Z"
)


def file_ending(format: str, compression: str | None) -> str:
    suffix = FORMATS[format].suffix
    is_wrapped = compression and not FORMATS[format].inner_compression
    return suffix + COMPRESSIONS[str(compression)] if is_wrapped else suffix


def format_by_ending(name: str) -> str | None:
    return next((each for ending, each in _BY_ENDING.items() if name.endswith(ending)), None)


def is_export_file(name: str, format: str | None = None) -> bool:
    """Whether an export in this format, or in any, would take the file for one of its own.

    Every *.jsonl counts. Others must be named after a shard, since users keep what they have made
    of an export, such as all.parquet, beside it.
    """
    if not (name.endswith(PLAIN_ENDING) or _SHARD_FILE.search(name)):
        return False
    found = format_by_ending(name)
    return found is not None and format in (None, found)


_BY_ENDING = {
    file_ending(format, compression): format
    for format in FORMATS
    for compression in (None, *COMPRESSIONS)
}
