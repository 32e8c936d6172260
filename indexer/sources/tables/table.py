"""Tells a table by its bytes, and reads it."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import BinaryIO, NamedTuple

from indexer.common.errors import InputError
from indexer.document.exports import FORMATS, format_by_ending
from indexer.document.shard import Columns
from indexer.document.tally import Tally
from indexer.sources.record import Record
from indexer.sources.tables.columns import UnclearColumns, choose_columns
from indexer.sources.tables.date_column import with_date_column
from indexer.sources.tables.delimited import delimited_rows
from indexer.sources.tables.exports import export_at_start, export_rows, is_named_like_xml_export
from indexer.sources.tables.gathering import scattered_ids
from indexer.sources.tables.json_lines import json_rows, object_in
from indexer.sources.tables.layout import HEADER_LINES, Layout, find_layout
from indexer.sources.tables.lines import checked_for_utf8, read_lines
from indexer.sources.tables.parquet import PARQUET_MAGIC, parquet_rows
from indexer.sources.tables.records import exported_records, id_of, is_export, table_records
from indexer.sources.tables.rows import SAMPLE_ROWS, Reread, Row, Rows, first_rows

_PARQUET, _JSON_LINES = "Parquet", "JSON lines"
_TABLE_NAME = re.compile(
    r".*\.(?:parquet|(?:csv|tsv|jsonl|ndjson|pb|(?P<json>json))(?:\.(?:gz|bz2|xz|zstd?))?)",
    re.IGNORECASE | re.DOTALL,
)


class Table(NamedTuple):
    description: str
    given: Columns
    layout: Layout | None = None
    export: str | None = None
    """The format, if an export wrote this file."""

    def records(self, file: BinaryIO, name: str, tally: Tally) -> Iterator[Record]:
        reread = partial(self._reread, file, name)
        if self.export:
            return exported_records(export_rows(self.export, file, name, tally), tally, reread)
        names, rows = self._rows(file, name, tally)
        if self._holds_documents(names, name):
            return exported_records(rows, tally, reread)
        sample = first_rows(rows)
        columns = with_date_column(self._choose(names, reread, name), names, sample)
        # The sections of a document may stand anywhere. Other rows that recur are new versions.
        id_column = columns.get("id") or columns.get("url")
        surveyed = reread(id_column) if id_column and "heading" in columns else ()
        scattered = scattered_ids(surveyed, partial(id_of, columns))
        return table_records(chain(sample, rows), columns, scattered, tally, reread)

    def columns(self, file: BinaryIO, name: str) -> dict[str, str]:
        """The column for each role, as far as the first rows tell."""
        if self.export:
            return {"id": "uuid"}
        names, _ = self._rows(file, name, Tally())
        if self._holds_documents(names, name):
            return {"id": "uuid"}
        return self._choose(names, partial(self._reread, file, name), name)

    def ids(self, file: BinaryIO, name: str) -> Iterator[str]:
        """Of its rows, unless it holds finished documents."""
        columns = self.columns(file, name)
        if "text" in columns and (column := columns.get("id") or columns.get("url")):
            yield from filter(None, map(partial(id_of, columns), self._reread(file, name, column)))

    def _choose(self, names: list[str], reread: Reread, name: str) -> dict[str, str]:
        try:
            return choose_columns(names, self.given, name)
        except UnclearColumns:
            if self.description != _JSON_LINES:
                raise
        keys = dict.fromkeys(key for row in reread("") for key in row.cells)
        return choose_columns(list(keys), self.given, name)

    def _reread(self, file: BinaryIO, name: str, column: str) -> Iterator[Row]:
        """While another reader is under way. That one reports the bad rows."""
        position = file.tell()
        if self.export:
            yield from export_rows(self.export, file, name, Tally())
        elif self.description == _PARQUET:
            yield from parquet_rows(file, name, only=column).rows
        else:
            yield from self._rows(file, name, Tally()).rows
        file.seek(position)

    def _holds_documents(self, names: Sequence[str], name: str) -> bool:
        if not self.layout:
            return is_export(names)
        if is_export(names) and not self.given.text:
            raise UnclearColumns(
                f"{name} is an export saved as {self.description}, which keeps neither lists nor "
                "numbers. Save it as Parquet or JSON lines, or give `text_column` to read it as a "
                "plain table."
            )
        return False

    def _rows(self, file: BinaryIO, name: str, tally: Tally) -> Rows:
        if self.description == _PARQUET:
            return parquet_rows(file, name)
        lines = checked_for_utf8(read_lines(file, name, tally), name, 5 * SAMPLE_ROWS)
        return delimited_rows(lines, self.layout, tally) if self.layout else json_rows(lines, tally)


def is_named_like_table(path: str) -> bool:
    return bool(_TABLE_NAME.fullmatch(path)) or is_named_like_xml_export(path)


def table_at_start(file: BinaryIO, name: str, given: Columns) -> Table | None:
    """Any text could be a table without a header, so that takes the name or a flag."""
    if export := export_at_start(file, name):
        return Table(FORMATS[export].title, given, export=export)
    if format_by_ending(name) == "protobuf":
        return None
    file.seek(0)
    if file.read(len(PARQUET_MAGIC)) == PARQUET_MAGIC:
        return Table(_PARQUET, given)
    try:
        sample = list(islice(read_lines(file, name, Tally()), HEADER_LINES))
    except InputError:
        if is_named_like_table(name):
            raise
        return None
    filled = [line.text.strip() for line in sample if line.text.strip()]
    if filled and (filled[0] in ("{", "[") or filled[0].startswith("[{")):
        return None
    if any(map(object_in, filled[:3])):
        return Table(_JSON_LINES, given)
    layout = find_layout(sample, given)
    named = _TABLE_NAME.fullmatch(name)
    if not layout or (layout.is_guess and not (any(given) or (named and not named["json"]))):
        return None
    return Table("TSV" if layout.separator == "\t" else "CSV", given, layout)
