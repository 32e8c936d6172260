"""Tells the files of an export, and reads what is whole in them."""

import os
import re
from collections.abc import Iterator
from typing import BinaryIO

from indexer.common.errors import SetupError
from indexer.common.extras import require_extra
from indexer.common.storage import EXPORT_MANIFEST
from indexer.document.capture import Origin
from indexer.document.exports import format_by_ending, is_export_file
from indexer.document.shard import EVERYTHING, Cut
from indexer.document.tally import Tally
from indexer.sources.compression.codecs import codec_at_start
from indexer.sources.compression.members import start_of
from indexer.sources.tables.json_lines import object_rows
from indexer.sources.tables.lines import read_lines
from indexer.sources.tables.parquet import DamagedParquet, parquet_rows
from indexer.sources.tables.protobuf import protobuf_rows
from indexer.sources.tables.rows import Row

_LINE_START = b'{"uuid":"'
_MESSAGE_START = re.compile(rb"[\x80-\xff]{0,4}[\x01-\x7f]\n")
_STARTS = {
    "jsonl": re.compile(rb'\{"uuid":"[^"]+","warc_(?:record_id|trec_id|target_uri)":"'),
    "protobuf": re.compile(_MESSAGE_START.pattern + rb"\$[0-9a-f-]{36}"),
    "xml": re.compile(rb"<\?xml[^>]*>\s*<warcdex[\s>]"),
}
_TELLING_BYTES = 80


def is_named_like_xml_export(path: str) -> bool:
    """Of a file or a pattern. Most *.xml are something else."""
    return format_by_ending(path) == "xml" and (is_export_file(path) or _lies_in_export(path))


def export_at_start(file: BinaryIO, name: str) -> str | None:
    """The format of a file as an export wrote it. One that users have rewritten is a table."""
    file.seek(0)
    if not file.read(1):
        return None
    found = _format_of(start_of(file, codec_at_start(file)), name)
    if found == "xml":
        raise SetupError(
            f"{name} is an XML export, which warcdex does not read. Name the archives that it was "
            "made from, or export them with `format` jsonl, parquet or protobuf."
        )
    if found == "protobuf":
        require_extra("protobuf", f"Reading {name}")
    return found


def export_rows(
    format: str, file: BinaryIO, name: str, tally: Tally, cut: Cut = EVERYTHING
) -> Iterator[Row]:
    """From the cut's start on."""
    if format == "jsonl":
        yield from object_rows(read_lines(file, name, tally, salvage=True, cut=cut), tally)
    elif format == "protobuf":
        yield from protobuf_rows(file, name, tally, cut)
    else:
        taken = cut.number - 1
        try:
            for row in parquet_rows(file, name, first=taken).rows:
                taken += 1
                yield row
        except DamagedParquet:
            reason = f"the file is cut off or damaged, and its rows from {taken + 1} on are lost"
            tally.lose(Origin(name, 0, taken), reason)


def _format_of(start: bytes, name: str) -> str | None:
    if found := next((format for format, rule in _STARTS.items() if rule.match(start)), None):
        return found
    named = format_by_ending(name)
    if named == "protobuf" and _MESSAGE_START.match(start):  # A MapFile's keys need be no UUIDs.
        return named
    if named == "jsonl" and not _LINE_START.startswith(start[: len(_LINE_START)]):
        return None
    # Only the folder tells where too little is left, and Parquet says what it holds at its end.
    is_untold = named == "parquet" or len(start) < _TELLING_BYTES
    return named if is_untold and is_export_file(name) and _lies_in_export(name) else None


def _lies_in_export(path: str) -> bool:
    # Path's methods raise for ~draft.xml, and for a long URL.
    folder = os.path.dirname(os.path.expanduser(path))  # noqa: PTH111, PTH120
    return os.path.exists(os.path.join(folder, EXPORT_MANIFEST))  # noqa: PTH110, PTH118
