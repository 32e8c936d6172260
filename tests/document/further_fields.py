"""A field of each kind, and a program that checks them in a copy of warcdex that has their rows."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pyarrow.parquet as pq

from indexer.document.capture import Origin
from indexer.document.document import Document, webis_uuid
from indexer.document.field_style import FieldStyle
from indexer.document.tally import Tally
from indexer.enrich.changes import changed, checked
from indexer.servers.solr.fields import solr_fields
from indexer.servers.solr.schema import build_schema
from indexer.sinks.destination import SinkOptions
from indexer.sinks.files.destination import ExportDestination
from indexer.sources.tables.exports import export_rows
from indexer.sources.tables.records import exported_records
from indexer.sources.tables.rows import Row

ROWS = {
    "motto: str = row(Kind.TEXT)": "string motto",
    "makers: list[str] = row(Kind.WORDS)": "repeated string makers",
    "shelf: str = row(Kind.KEYWORD, fixed=True)": "string shelf",
    "tags: list[str] = row(Kind.KEYWORD)": "repeated string tags",
    "founded: str = row(Kind.DATE)": "string founded",
    "floors: int | None = row(Kind.INTEGER)": "optional int64 floors",
    "slope: float | None = row(Kind.FLOAT)": "optional double slope",
    "listed: bool = row(Kind.BOOL)": "bool listed",
}
VALUES = {
    "motto": "Voran",
    "makers": ["Mill works"],
    "shelf": "a",
    "tags": ["b", "a"],
    "founded": "1850-02-03T04:05:06Z",
    "floors": 0,
    "slope": 0.0,
    "listed": True,
}
USERS_OWN = {
    "motto": 7,
    "makers": "one",
    "shelf": ["a"],
    "tags": [1],
    "founded": "last spring",
    "floors": True,
    "slope": "steep",
    "listed": False,
}
ORIGIN = Origin("/a.warc", 0)
BARE = Document(id="1", uuid=webis_uuid("a", "1"), origin=ORIGIN, lang="de", body="Text")


def written(document, folder, format, style=FieldStyle.DOT):
    sink = ExportDestination(to=folder, format=format).open(SinkOptions(field_style=style))
    sink.prepare()
    with sink.open("a", Tally()) as write:
        write(document)
    return Path(folder, f"a{sink.ending}")


def only_document(rows):
    (record,) = exported_records(rows, tally := Tally())
    assert tally.damage == []
    return record.capture.document


def read(path, format):
    with path.open("rb") as file:
        return only_document(export_rows(format, file, str(path), Tally()))


def check_exports(full):
    for format in ("jsonl", "parquet", "protobuf"):
        assert read(written(full, format, format), format).flat() == full.flat(), format
    underscored = written(full, "underscore", "jsonl", FieldStyle.UNDERSCORE)
    assert json.loads(underscored.read_text())["motto_lang_de"] == "Voran"
    assert read(underscored, "jsonl").flat() == full.flat()
    assert pq.read_table("parquet/a.parquet")["founded"][0].as_py().year == 1850
    (element,) = ElementTree.parse(written(full, "xml", "xml")).getroot()
    assert [element.findtext(at) for at in ("tags/item", "slope", "listed")] == ["b", "0.0", "true"]


def check_an_export_that_began_without_them(full, its_fields):
    manifest = {"format_version": 2, "id": "a", "format": "parquet", "compression": "zstd"}
    Path("old/.warcdex").mkdir(parents=True)
    Path("old/.warcdex/export.json").write_text(json.dumps(manifest | {"later_fields": its_fields}))
    path = written(full, "old", "parquet")
    assert VALUES.keys().isdisjoint(pq.read_schema(path).names)
    assert read(path, "parquet").flat() == full.flat()


def check_users_own_columns():
    document = only_document([Row(ORIGIN, "row 1", BARE.flat() | USERS_OWN)])
    assert document.flat() == BARE.flat() | {"extra": USERS_OWN}


def check_solr(full):
    schema = {each.get("name"): each for each in build_schema("a", False).iter("field")}
    for name, value in solr_fields(full).items():
        assert isinstance(value, list) == ("multiValued" in schema[name].attrib), name
    types = [schema[name].get("type") for name in ("motto_lang_de", "founded_utc", "slope")]
    assert types == ["text_de", "instant", "double"]


def check_enrichers(full):
    allowed = {name: value for name, value in VALUES.items() if name != "shelf"}
    assert changed(replace(BARE, shelf="a"), checked(allowed)) == full
    try:
        checked(VALUES)
    except ValueError as error:
        assert str(error) == "it changed shelf"
    else:
        raise AssertionError("a fixed field was changed")


if __name__ == "__main__":
    full = replace(BARE, **VALUES)
    assert (BARE.flat() | VALUES) == full.flat()
    assert VALUES.keys().isdisjoint(BARE.flat())
    check_exports(full)
    check_an_export_that_began_without_them(full, json.loads(sys.argv[1]))
    check_users_own_columns()
    check_solr(full)
    check_enrichers(full)
