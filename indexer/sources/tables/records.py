"""From rows to records."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import partial
from itertools import chain
from typing import Any
from uuid import UUID

import orjson

from indexer.common.spreadsheets import SPOILT_ID, whole_id
from indexer.document.capture import TEXT, Capture, Origin, TableRows
from indexer.document.document import FIELDS, LATER_FIELDS, Document, names_of
from indexer.document.fields import Kind
from indexer.document.languages import language_code
from indexer.document.restoring import restored
from indexer.document.tally import Skip, Tally
from indexer.sources.limits import MAX_RECORD_BYTES
from indexer.sources.record import Record
from indexer.sources.tables.cells import PARAGRAPH_BREAK, field_name, stated_text, storable, text_of
from indexer.sources.tables.date_column import DateColumn
from indexer.sources.tables.dates import iso_date_in
from indexer.sources.tables.gathering import Hashes, gathered
from indexer.sources.tables.rows import Reread, Row

_TYPE = "row"
_SECTION_OVERHEAD = 64
_TEXT_IN_A_LANGUAGE = re.compile(f"(?:{'|'.join(names_of(Kind.TEXT))})_lang")
_DATA_FRAME_INDEX = "__index_level_0__"
_LANGUAGE_TAG = re.compile(r"\s*[A-Za-z]{2,3}(?:[-_][\w-]+)?\s*")
_DATES, _WHOLE_NUMBERS = names_of(Kind.DATE), names_of(Kind.INTEGER)
# A column with a later field's name may be the user's own, and need hold no dates.
EXPORTED_DATES = [name for name in _DATES if name not in LATER_FIELDS]


def is_export(names: Iterable[str]) -> bool:
    return {"uuid", "lang", "content_hash", "source_file"} <= set(names)


def exported_records(
    rows: Iterable[Row], tally: Tally, reread: Reread = lambda _: ()
) -> Iterator[Record]:
    dates = {name: DateColumn(name, reread, tally) for name in EXPORTED_DATES}
    for row in rows:
        origin, place, cells = row
        try:
            document = _document(cells | dict.fromkeys(dates), origin)
        except ValueError as error:
            tally.lose(origin, f"{place} is no exported document: {error}")
            continue
        for name, column in dates.items():
            text = stated_text(cells.get(name))
            setattr(document, name, iso_date := column.iso_date(text, row))
            if text and not iso_date:
                document.extra[name] = storable(text)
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
    return restored(fields, origin, is_flat=not texts)


def _field_value(name: str, value: object) -> object:
    """From the type that Parquet has for it, or that a data frame has made of that."""
    match name, value:
        case "uuid", UUID():
            return str(value)
        case "extra", str(text):
            return orjson.loads(text)
        case "lang", str(typed) if _LANGUAGE_TAG.fullmatch(typed):
            return language_code(typed, name)
        case _, datetime() as moment if name in _DATES:
            return iso_date_in(moment.isoformat())
        case _, float(number) if name in _WHOLE_NUMBERS and number.is_integer():
            return int(number)
    return value if name in FIELDS and name not in LATER_FIELDS else storable(value)


def id_of(columns: dict[str, str], row: Row) -> str:
    """Nothing where it is missing or spoilt."""
    stated = " ".join(_value("id" if "id" in columns else "url", row.cells, columns).split())
    return "" if SPOILT_ID.fullmatch(stated) else whole_id(stated)


def identity_of(columns: dict[str, str], row: Row) -> str:
    """Equal for rows that give one id, also where it is made from their text."""
    if "text" not in columns:
        return str(row.cells.get("uuid") or "")
    if (row_id := id_of(columns, row)) or "id" in columns:
        return row_id
    return f"{_value('title', row.cells, columns)}\n{_value('text', row.cells, columns)}"


def identity_columns(columns: dict[str, str]) -> list[str]:
    roles = ("id",) if "id" in columns else ("url", "title", "text")
    return [columns[role] for role in roles if role in columns]


def table_records(
    rows: Iterable[Row], columns: dict[str, str], scattered: Hashes, tally: Tally, reread: Reread
) -> Iterator[Record]:
    """The rows with one id are one record."""
    dates = DateColumn(columns.get("date", ""), reread, tally)
    for row_id, group in gathered(rows, partial(id_of, columns), scattered):
        first = next(group)
        if "id" in columns and not row_id:
            spoilt = _value("id", first.cells, columns)
            problem = f"has {spoilt!r}, a spreadsheet's doing, as its id" if spoilt else "has no id"
            tally.lose(first.origin, f"{first.place} {problem}")
        elif capture := _capture(row_id, first, chain([first], group), columns, dates):
            tally.records += 1
            yield Record.of(capture, _TYPE)
        else:
            reason = f"the text from {first.place} on is over {MAX_RECORD_BYTES} characters"
            tally.lose(first.origin, reason, Skip.TOO_LARGE)


def _capture(
    row_id: str, first: Row, rows: Iterable[Row], columns: dict[str, str], dates: DateColumn
) -> Capture | None:
    """None if the rows are too large."""
    texts, headings, size = [], [], 0
    stated: dict[str, dict[str, None]] = {"title": {}, "url": {}, "date": {}}
    # The date stays among them, since it may be written in a way that we cannot read.
    further: dict[str, dict[str, Any]] = {}
    taken = {name for role, name in columns.items() if role != "date"}
    for _, _, cells in rows:
        texts.append(_value("text", cells, columns))
        headings.append(_value("heading", cells, columns))
        size += len(texts[-1]) + len(headings[-1]) + _SECTION_OVERHEAD
        if size > MAX_RECORD_BYTES:
            return None
        for role, found in stated.items():
            if text := _value(role, cells, columns):
                found[text] = None
        for name in (name for name in cells if name not in taken):
            if (value := storable(cells[name])) not in (None, "", [], {}):
                further.setdefault(field_name(name), {})[repr(value)] = value
    body = PARAGRAPH_BREAK.join(filter(None, texts)).encode(errors="replace")
    extra = {
        name: list(found.values()) if len(found) > 1 else next(iter(found.values()))
        for name, found in further.items()
    }
    for role in ("title", "url"):
        if len(stated[role]) > 1:  # The document has the first.
            extra[field_name(columns[role])] = storable(list(stated[role]))
    title, url, date = (next(iter(found), "") for found in stated.values())
    if not row_id:
        digest = hashlib.sha256(f"{title}\n".encode(errors="replace") + body)
        row_id = f"row-{digest.hexdigest()[:32]}"
    return Capture(
        id=row_id,
        trec_id=row_id,
        url=url,
        origin=first.origin,
        media_type=TEXT,
        body=body,
        http_date=dates.iso_date(date, first),
        rows=TableRows(title, list(dict.fromkeys(filter(None, headings))), extra),
    )


def _value(role: str, cells: dict[str, Any], columns: dict[str, str]) -> str:
    read = stated_text if role in ("url", "date") else text_of
    return read(cells.get(columns[role])) if role in columns else ""
