"""Tells a table by its bytes, and reads it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from json import detect_encoding
from typing import BinaryIO, NamedTuple

from indexer.common.errors import InputError
from indexer.document.capture import Origin
from indexer.document.exports import FORMATS, format_by_ending
from indexer.document.shard import EVERYTHING, Columns, Cut
from indexer.document.tally import Skip, Tally
from indexer.sources.compression.codecs import GZIP, ZSTD, codec_at_start
from indexer.sources.compression.members import start_of
from indexer.sources.record import Record
from indexer.sources.surveys.places import MOST_PARTS_OF_A_STREAM, UNLIMITED, cuts_at, has_changed
from indexer.sources.surveys.tables import survey_rows
from indexer.sources.tables.columns import UnclearColumns, choose_columns
from indexer.sources.tables.date_column import with_date_column
from indexer.sources.tables.delimited import delimited_rows
from indexer.sources.tables.exports import export_at_start, export_rows, is_named_like_xml_export
from indexer.sources.tables.gathering import scattered_ids
from indexer.sources.tables.json_lines import json_rows, object_in, object_rows
from indexer.sources.tables.layout import HEADER_LINES, Layout, find_layout
from indexer.sources.tables.lines import Line, checked_for_utf8, read_lines
from indexer.sources.tables.parquet import PARQUET_MAGIC, DamagedParquet, parquet_rows
from indexer.sources.tables.records import (
    EXPORTED_DATES,
    exported_records,
    id_of,
    identity_columns,
    identity_of,
    is_export,
    table_records,
)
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
        return self.records_in_cut(EVERYTHING, file, name, tally)

    def records_in_cut(self, cut: Cut, file: BinaryIO, name: str, tally: Tally) -> Iterator[Record]:
        def dates(column: str) -> Iterable[Row]:
            if not cut.columns:
                return self._reread(file, name, column)
            return (Row(Origin(name, 0), "", {each: text}) for each, text in cut.dates)

        columns = dict(cut.columns) or self.columns(file, name, with_date=True)
        rows = self._rows(file, name, tally, cut)
        if "text" not in columns:
            return exported_records(rows, tally, dates)
        # The sections of a document may stand anywhere. Other rows that recur are new versions.
        id_column = columns.get("id") or columns.get("url")
        own = self._reread(file, name, id_column, cut) if id_column and "heading" in columns else ()
        scattered = scattered_ids(own, partial(id_of, columns))
        return table_records(rows, columns, scattered, tally, dates)

    def most_parts(self, file: BinaryIO) -> int:
        codec = codec_at_start(file)
        is_text = not (self._is_parquet or self.export)
        if is_text and not detect_encoding(start_of(file, codec)).startswith("utf-8"):
            return 1
        if not codec:
            return UNLIMITED
        return MOST_PARTS_OF_A_STREAM if codec in (GZIP, ZSTD) else 1

    def survey(self, parts: int, file: BinaryIO, name: str, beside: Iterable[Record]) -> list[Cut]:
        columns, tally = self.columns(file, name, with_date=True), Tally()
        dates = [columns["date"]] if "date" in columns else []
        dates = dates if "text" in columns else EXPORTED_DATES
        wanted = dict.fromkeys([*identity_columns(columns), *dates])
        try:
            if self._is_parquet:
                rows = parquet_rows(file, name, wanted, checks_all=bool(self.export)).rows
            else:
                rows = self._rows(file, name, tally, EVERYTHING)
            cuts = survey_rows(rows, partial(identity_of, columns), dates, parts)
        except DamagedParquet:
            if not self.export:
                raise
            return cuts_at({}, parts)
        # Readers meet these ahead of the row that they give, and so perhaps in another part.
        if Skip.TOO_LARGE in tally.skipped or (self.export and tally.damage):
            return cuts_at({}, parts)
        return [cut._replace(columns=tuple(columns.items())) for cut in cuts]

    def columns(self, file: BinaryIO, name: str, with_date: bool = False) -> dict[str, str]:
        """The column for each role, by the first rows. Finished documents have no text column."""
        if self.export:
            return {"id": "uuid"}
        names, rows = self._head(file, name)
        if self._holds_documents(names, name):
            return {"id": "uuid"}
        sample = first_rows(rows) if with_date else []
        columns = self._choose(names, partial(self._reread, file, name), name)
        return with_date_column(columns, names, sample) if with_date else columns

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

    def _reread(
        self, file: BinaryIO, name: str, column: str, cut: Cut = EVERYTHING
    ) -> Iterator[Row]:
        """While another reader is under way. That one reports the bad rows."""
        position = file.tell()
        yield from self._rows(file, name, Tally(), cut, column)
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

    @property
    def _is_parquet(self) -> bool:
        return self.export == "parquet" or self.description == _PARQUET

    def _head(self, file: BinaryIO, name: str) -> Rows:
        if self._is_parquet:
            return parquet_rows(file, name)
        lines, unread = _lines(file, name, Tally()), Tally()
        return (
            delimited_rows(lines, self.layout, unread) if self.layout else json_rows(lines, unread)
        )

    def _rows(
        self, file: BinaryIO, name: str, tally: Tally, cut: Cut, only: str = ""
    ) -> Iterator[Row]:
        """Bad rows belong to the part of the good row before them."""
        if self.export:
            rows = export_rows(self.export, file, name, tally, cut)
        elif self._is_parquet:
            rows = parquet_rows(file, name, [only] if only else (), cut.number - 1).rows
        elif not self.layout:
            rows = object_rows(_lines(file, name, tally, cut), tally)
        else:
            later = _lines(file, name, tally, cut) if cut.start else None
            rows = delimited_rows(_lines(file, name, tally), self.layout, tally, later).rows
        return _before(cut.stop, rows) if cut.stop else rows


def _before(stop: Origin, rows: Iterator[Row]) -> Iterator[Row]:
    for row in rows:
        if row.origin == stop:
            return
        if row.origin > stop:
            break
        yield row
    raise has_changed(stop.file)


def _lines(file: BinaryIO, name: str, tally: Tally, cut: Cut = EVERYTHING) -> Iterator[Line]:
    return checked_for_utf8(read_lines(file, name, tally, cut=cut), name, 5 * SAMPLE_ROWS)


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
