"""Tells whether an input is an archive or a table, and says what is wrong with any other."""

from typing import BinaryIO

from indexer.document.shard import Shard
from indexer.sources.compression.zipped import ZIP_MAGIC
from indexer.sources.formats import Format, format_at_start, is_named_like_archive
from indexer.sources.remote import is_path_list
from indexer.sources.tables.table import is_named_like_table, table_at_start
from indexer.sources.warc.streams import stream_after_damage


def format_of(shard: Shard, file: BinaryIO) -> Format | None:
    name = shard.source_file
    if found := format_at_start(file):
        return found
    if is_named_like_archive(name):
        return stream_after_damage(file)
    # A cell may quote a record, and an archive with a damaged start may look like a table.
    if is_named_like_table(name):
        return table_at_start(file, name, shard.columns) or stream_after_damage(file)
    return stream_after_damage(file) or table_at_start(file, name, shard.columns)


def why_no_archive(shard: Shard, file: BinaryIO) -> str:
    file.seek(0)
    start = file.read(60)
    file.seek(0)
    if start and is_path_list(file):
        return f"{shard.source_file} is a list of archives. Give `base_url` to say where they lie."
    if shard.source_file.lower().endswith((".xlsx", ".xls", ".ods")):
        return f"{shard.source_file} is a spreadsheet. Save it as CSV UTF-8 first."
    if start.lstrip().startswith((b"[", b"{")) and ".json" in shard.source_file.lower():
        return f"{shard.source_file} is not JSON lines. Write each object on a line of its own."
    if start.startswith(ZIP_MAGIC):
        return (
            f"{shard.source_file} is a zip file that is cut off, or has no member named like a web "
            "archive. Fetch it again, or unpack it."
        )
    content = f"it begins with {repr(start)[1:]}" if start else "it is empty"
    return f"{shard.source_file} is not a web archive: {content}. Replace it, or leave it out."
