"""An export's file as Parquet, with one schema for all files of the export."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

import orjson
import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from indexer.document.document import LATER_FIELDS, SET_ASIDE, Document, Flat
from indexer.document.exports import PARQUET_VERSION_KEY
from indexer.sinks.files.output import UNWRITABLE, Output
from indexer.sinks.sink import Write

_TEXT, _TEXTS, _NUMBER = pa.string(), pa.list_(pa.string()), pa.int64()
# Nanoseconds end in 2262, and servers send later dates than that.
_MOMENT = pa.timestamp("us", "UTC")

SCHEMA = pa.schema(
    {
        "uuid": _TEXT,
        "warc_record_id": _TEXT,
        "warc_trec_id": _TEXT,
        "warc_target_uri": _TEXT,
        "warc_target_hostname": _TEXT,
        "warc_target_path": _TEXT,
        "warc_target_query_string": _TEXT,
        "content_type": _TEXT,
        "date": _MOMENT,
        "warc_date": _MOMENT,
        "lang": _TEXT,
        "title": _TEXT,
        "meta_desc": _TEXT,
        "meta_keywords": _TEXTS,
        "headings": _TEXTS,
        "body": _TEXT,
        "body_length": _NUMBER,
        "full_body": _TEXT,
        "anchor_texts": _TEXTS,
        "spam_rank": _NUMBER,
        "page_rank": pa.float64(),
        "source_file": _TEXT,
        "source_offset": _NUMBER,
        "source_skip": _NUMBER,
        "content_hash": _TEXT,
        "page_type": _TEXT,
        "categories": _TEXTS,
        "redirect_target": _TEXT,
        "revision_id": _NUMBER,
        "embedding": pa.list_(pa.float32()),
        "embedding_model": _TEXT,
        "entities": pa.list_(pa.struct({"text": _TEXT, "type": _TEXT})),
        "entity_model": _TEXT,
        "extra": _TEXT,
        "truncated": pa.bool_(),
    }
)

_ROW_GROUP_BYTES = 16 * 2**20
_BATCH_ROWS, _BATCH_CHARACTERS = 256, 2**20
_REPETITIVE = [
    *("warc_target_hostname", "content_type", "lang", "source_file", "page_type"),
    "embedding_model",
    "entity_model",
]
# The writer holds each group's statistics until the end, so long texts get none.
_FILTERED = [*_REPETITIVE, "date", "warc_date", "body_length", "spam_rank", "page_rank"]


@contextmanager
def open_writer(output: Output) -> Iterator[Write]:
    version, later_fields = output.edition()
    absent = LATER_FIELDS.keys() - later_fields
    columns = [column for column in SCHEMA if column.name not in absent]
    with ParquetWriter(
        output.file,
        pa.schema(columns, metadata={PARQUET_VERSION_KEY: str(version)}),
        compression=output.compression,
        use_dictionary=_REPETITIVE,
        write_statistics=_FILTERED,
        write_page_checksum=True,
    ) as parquet:
        groups = _RowGroups(parquet, output, absent)
        yield groups.add
        groups.finish()


class _RowGroups:
    """Documents become columns in small batches, which tell their true size."""

    def __init__(self, parquet: ParquetWriter, output: Output, absent: set[str]) -> None:
        self._parquet, self._output, self._absent = parquet, output, absent
        self._waiting: list[tuple[Document, Flat]] = []
        self._batches: list[pa.RecordBatch] = []
        self._characters = self._bytes = 0

    def add(self, document: Document) -> None:
        try:
            row = _row(document, self._absent)
        except UNWRITABLE as error:
            self._output.refuse(document, "Parquet", error)
            return
        self._waiting.append((document, row))
        self._characters += len(document.body) + len(document.full_body) + len(row.get("extra", ""))
        if len(self._waiting) == _BATCH_ROWS or self._characters >= _BATCH_CHARACTERS:
            self._convert(self._waiting)
            self._waiting, self._characters = [], 0
            if self._bytes >= _ROW_GROUP_BYTES:
                self._write_group()

    def finish(self) -> None:
        if self._waiting:
            self._convert(self._waiting)
        if self._batches:
            self._write_group()

    def _convert(self, waiting: list[tuple[Document, Flat]]) -> None:
        try:
            batch = pa.RecordBatch.from_pylist([row for _, row in waiting], self._parquet.schema)
        except UNWRITABLE as error:
            if half := len(waiting) // 2:
                self._convert(waiting[:half])
                self._convert(waiting[half:])
            else:
                self._output.refuse(waiting[0][0], "Parquet", error)
        else:
            self._batches.append(batch)
            self._bytes += batch.nbytes

    def _write_group(self) -> None:
        group = pa.Table.from_batches(self._batches)
        self._parquet.write_table(group)
        self._output.tally.indexed += len(group)
        self._batches, self._bytes = [], 0


def _row(document: Document, absent: set[str]) -> Flat:
    """pandas, DuckDB and datasets refuse or cut files whose columns differ, so none is added."""
    row = document.flat()
    if aside := {SET_ASIDE + name: row.pop(name) for name in sorted(absent & row.keys())}:
        row["extra"] = row.get("extra", {}) | aside
    for name in row.keys() & {"date", "warc_date"}:
        row[name] = datetime.fromisoformat(row[name])
    if "extra" in row:
        row["extra"] = orjson.dumps(row["extra"])
    return row
