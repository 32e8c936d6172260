"""From rows to records."""

import hashlib
import math
import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time
from itertools import chain, groupby
from typing import Any
from uuid import UUID

import orjson

from indexer.document.capture import TEXT, Capture, Origin, TableRows
from indexer.document.document import FLAT_FIELDS, Document
from indexer.document.languages import language_code
from indexer.document.tally import Skip, Tally
from indexer.sources.limits import MAX_RECORD_BYTES
from indexer.sources.record import Record
from indexer.sources.tables.rows import Row

_TYPE = "row"
_PARAGRAPH_BREAK = "\n\n"
# What a spreadsheet has made of a long number, or in place of a value.
_SPOILT_ID = re.compile(r"\d(?:[.,]\d+)?E\+\d\d|#(?:N/A|REF!|VALUE!|NAME\?|DIV/0!)")
# What R, data frames and databases write for a missing value.
_NO_ADDRESS = re.compile(r"#?n/?a|<na>|nan|null|none|\\n|-+", re.IGNORECASE)
_SECTION_OVERHEAD = 64
_TEXT_IN_A_LANGUAGE = re.compile(r"(?:title|meta_desc|headings|(?:full_)?body|anchor_texts)_lang")
_DATA_FRAME_INDEX = "__index_level_0__"
_LANGUAGE_TAG = re.compile(r"\s*[A-Za-z]{2,3}(?:[-_][\w-]+)?\s*")
_WHOLE_NUMBERS = ("source_offset", "source_skip", "spam_rank", "revision_id")


def is_export(names: Iterable[str]) -> bool:
    return {"uuid", "lang", "content_hash", "source_file"} <= set(names)


def exported_records(rows: Iterable[Row], tally: Tally) -> Iterator[Record]:
    for origin, place, cells in rows:
        try:
            document = _document(cells, origin)
        except ValueError as error:
            tally.lose(origin, f"{place} is no exported document: {error}")
            continue
        capture = Capture(
            id=document.id,
            url=document.url,
            origin=origin,
            media_type=TEXT,
            body=b"",
            warc_date=document.warc_date,
            http_date=document.date,
            document=document,
        )
        tally.records += 1
        yield Record.of(capture, "document")


def _document(cells: dict[str, Any], origin: Origin) -> Document:
    texts = set(filter(_TEXT_IN_A_LANGUAGE.match, cells))
    # A table has a column for each language, and all but one are empty.
    fields = {
        name: value if name in texts else _field_value(name, value)
        for name, value in cells.items()
        if value not in (None, "", []) and name != _DATA_FRAME_INDEX
    }
    return Document.from_fields(fields, origin) if texts else Document.from_flat(fields, origin)


def _field_value(name: str, value: object) -> object:
    """From the type that Parquet has for it, or that a data frame has made of that."""
    match name, value:
        case "uuid", UUID():
            return str(value)
        case "extra", str(text):
            return orjson.loads(text)
        case "date" | "warc_date", datetime() as moment:
            return moment.isoformat().replace("+00:00", "Z")
        case "date" | "warc_date", int() | float():
            raise ValueError(f"its {name} is a number. In pandas, save it with date_format='iso'")
        case "lang", str(typed) if _LANGUAGE_TAG.fullmatch(typed):
            return language_code(typed, name)
        case _, float(number) if name in _WHOLE_NUMBERS and number.is_integer():
            return int(number)
    return value if name in FLAT_FIELDS else _storable(value)


def table_records(rows: Iterable[Row], columns: dict[str, str], tally: Tally) -> Iterator[Record]:
    """Consecutive rows with one id are one record."""
    id_role = "id" if "id" in columns else "url"

    def key(row: Row) -> tuple[str, str]:
        stated = " ".join(_value(id_role, row.cells, columns).split())
        # Data frames make floats of ids that have a gap.
        stated = stated.removesuffix(".0") if stated[:-2].isdecimal() else stated
        return stated, "" if stated else row.place

    for (row_id, _), group in groupby(rows, key):
        rows = iter(group)
        first = next(rows)
        if "id" in columns and (not row_id or _SPOILT_ID.fullmatch(row_id)):
            problem = f"has {row_id!r}, a spreadsheet's doing, as its id" if row_id else "has no id"
            tally.lose(first.origin, f"{first.place} {problem}")
        elif capture := _capture(row_id, first, chain([first], rows), columns):
            tally.records += 1
            yield Record.of(capture, _TYPE)
        else:
            reason = f"the text from {first.place} on is over {MAX_RECORD_BYTES} characters"
            tally.lose(first.origin, reason, Skip.TOO_LARGE)


def _capture(
    row_id: str, first: Row, rows: Iterable[Row], columns: dict[str, str]
) -> Capture | None:
    """None if the rows are too large."""
    texts, headings, size = [], [], 0
    single = dict.fromkeys(("title", "url", "date"), "")
    # The date stays among them, since it may be written in a way that we cannot read.
    further: dict[str, dict[str, Any]] = {}
    taken = {name for role, name in columns.items() if role != "date"}
    for _, _, cells in rows:
        values = {role: _value(role, cells, columns) for role in columns}
        texts.append(values["text"])
        headings.append(values.get("heading", ""))
        size += len(texts[-1]) + len(headings[-1]) + _SECTION_OVERHEAD
        if size > MAX_RECORD_BYTES:
            return None
        single = {role: value or values.get(role, "") for role, value in single.items()}
        for name in (name for name in cells if name not in taken):
            if (value := _storable(cells[name])) not in (None, "", [], {}):
                further.setdefault(_field_name(name), {})[repr(value)] = value
    body = _PARAGRAPH_BREAK.join(filter(None, texts)).encode(errors="replace")
    extra = {
        name: list(found.values()) if len(found) > 1 else next(iter(found.values()))
        for name, found in further.items()
    }
    if not row_id:
        digest = hashlib.sha256(f"{single['title']}\n".encode(errors="replace") + body)
        row_id = f"row-{digest.hexdigest()[:32]}"
    return Capture(
        id=row_id,
        trec_id=row_id,
        url=single["url"],
        origin=first.origin,
        media_type=TEXT,
        body=body,
        http_date=single["date"],
        rows=TableRows(single["title"], list(dict.fromkeys(filter(None, headings))), extra),
    )


def _value(role: str, cells: dict[str, Any], columns: dict[str, str]) -> str:
    text = _text(cells.get(columns[role])) if role in columns else ""
    return "" if role == "url" and _NO_ADDRESS.fullmatch(text) else text


def _text(value: object) -> str:
    match value:
        case str():
            return value.strip()
        case bytes():
            return value.decode(errors="replace").strip()
        case list():
            return _PARAGRAPH_BREAK.join(filter(None, map(_text, value)))
        case dict():
            return _text(list(value.values()))
        case float() if value.is_integer():
            return str(int(value))
    stored = _storable(value)
    return "" if stored is None else str(stored)


def _storable(value: object) -> Any:
    """As JSON can hold it. None for what it cannot, such as a picture."""
    match value:
        case None | bytes():
            return None
        case str():
            return value.encode(errors="replace").decode()
        case int() if abs(value) < 2**63:
            return value
        case float():
            return value if math.isfinite(value) else None
        case list() | tuple():
            return list(map(_storable, value))
        case dict():
            return {_field_name(str(name)): _storable(each) for name, each in value.items()}
        case date() | time():
            return value.isoformat()
    return str(value)


def _field_name(column: str) -> str:
    """Search servers take a dot for a path, and refuse an empty name."""
    return str(_storable(column)).strip().replace(".", "_") or "_"
