"""Exports that have been through other programs."""

import json
from dataclasses import replace
from decimal import Decimal

import pytest

from indexer import read_documents
from indexer.common.errors import SetupError
from indexer.document.shard import Columns
from indexer.document.tally import Tally
from indexer.run.planning.tables import check_tables
from indexer.sources.inputs import find_shards, open_archive
from indexer.sources.remote import Access
from tests.archives import read
from tests.pages import page

GERMAN = page(1, "Ein Fluß.", "de", trec_id="a", content_hash="a")
ENGLISH = page(
    2,
    "A mill.",
    trec_id="b",
    content_hash="b",
    date="2020-02-03T04:05:06Z",
    warc_date="2021-02-03T04:05:06Z",
    headings=["One", "Two"],
    spam_rank=7,
    truncated=True,
)
FIELDS = [GERMAN.fields(), ENGLISH.fields()]


def export_of(folder, rows):
    path = folder / "documents.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def documents_in(path):
    captures, tally = read(path)
    assert list(tally.problems()) == []
    return [capture.document for capture in captures]


@pytest.mark.parametrize(
    "spell",
    [str.upper, "{{{}}}".format, "urn:uuid:{}".format, " {} ".format, lambda u: u.replace("-", "")],
)
def test_a_uuid_is_the_same_in_any_spelling(tmp_path, spell):
    path = export_of(tmp_path, [replace(GERMAN, uuid=spell(GERMAN.uuid)).fields()])
    assert [document.uuid for document in documents_in(path)] == [GERMAN.uuid]


def test_json_lines_that_duckdb_has_saved_as_parquet(tmp_path):
    import duckdb

    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        table = database.read_json(str(export_of(tmp_path, FIELDS)))
        table.write_parquet(str(tmp_path / "saved.parquet"))
    assert [each.fields() for each in documents_in(tmp_path / "saved.parquet")] == FIELDS


@pytest.mark.filterwarnings("ignore:.*epoch")
@pytest.mark.parametrize("date_format", ["iso", "epoch"])
def test_json_lines_that_pandas_has_saved(tmp_path, date_format):
    import pandas

    frame = pandas.read_json(export_of(tmp_path, FIELDS), lines=True, dtype=False)
    frame.to_json(tmp_path / "saved.jsonl", orient="records", lines=True, date_format=date_format)
    assert [each.fields() for each in documents_in(tmp_path / "saved.jsonl")] == FIELDS


def test_an_empty_field_of_another_language_does_not_replace_the_text(tmp_path):
    path = export_of(tmp_path, [GERMAN.fields() | {"body_lang.en": ""}])
    assert [document.body for document in documents_in(path)] == [GERMAN.body]


@pytest.mark.parametrize("compact", [False, True])
def test_edited_dates_are_read_as_a_tables_are(tmp_path, compact):
    typed = ["04/03/2020", 1583280000000, "4 Mar 2020", "soon", "25/12/2020", float("nan")]
    rows = [ENGLISH.fields() | {"date": date, "warc_date": "2021/02/03"} for date in typed]
    # Written as an export writes them, they take another way through the reader.
    lines = (json.dumps(row, separators=(",", ":") if compact else None) for row in rows)
    captures, tally = read(tmp_path / "documents.jsonl", "\n".join(lines).encode())
    documents = [capture.document for capture in captures]
    assert [each.date[:10] for each in documents] == [*["2020-03-04"] * 3, "", "2020-12-25", ""]
    assert {each.warc_date for each in documents} == {"2021-02-03T00:00:00Z"}
    assert documents[3].extra == {"date": "soon"}
    (problem,) = tally.problems()
    assert "line 4 is taken without its date: 'soon'" in problem


@pytest.mark.parametrize("typed", ["DE", "de-AT", "de_DE", " de "])
def test_a_corrected_language_is_the_same_in_any_spelling(tmp_path, typed):
    path = export_of(tmp_path, [ENGLISH.fields() | {"lang": typed}])
    assert [each.fields() for each in documents_in(path)] == [replace(ENGLISH, lang="de").fields()]


def test_an_offset_that_has_become_a_float_is_whole_again(tmp_path):
    (document,) = documents_in(export_of(tmp_path, [GERMAN.fields() | {"source_offset": 12.0}]))
    assert repr(document.fields()["source_offset"]) == "12"


@pytest.mark.parametrize(
    ("name", "value"), [("source_offset", "12"), ("source_skip", 1.5), ("source_file", 7)]
)
def test_a_source_of_the_wrong_type_is_named(tmp_path, name, value):
    captures, tally = read(export_of(tmp_path, [GERMAN.fields() | {name: value}]))
    (problem,) = tally.problems()
    assert captures == []
    assert f"its {name} is of the wrong type" in problem


@pytest.fixture
def saved_as_csv(tmp_path):
    import pandas

    pandas.DataFrame([GERMAN.flat(), ENGLISH.flat()]).to_csv(tmp_path / "saved.csv", index=False)
    return str(tmp_path / "saved.csv")


def test_csv_is_refused_before_the_run_with_both_remedies(saved_as_csv):
    with pytest.raises(SetupError, match=r"saved as CSV.*Parquet or JSON lines.*`text_column`"):
        check_tables(find_shards([saved_as_csv]).shards, Access())


def test_csv_with_a_named_text_is_a_plain_table(saved_as_csv):
    (shard,) = find_shards([saved_as_csv]).shards
    tally = Tally()
    with open_archive(replace(shard, columns=Columns(text="body")), Access()) as archive:
        assert archive.table_columns()["text"] == "body"
        assert [record.type for record in archive.records(tally, None)] == ["row", "row"]
    assert list(tally.problems()) == []


def test_an_own_column_with_the_name_of_a_later_field_is_kept_whatever_its_type(tmp_path):
    import pandas

    row = GERMAN.flat() | {"truncated": Decimal("0.5")}
    pandas.DataFrame([row]).to_parquet(tmp_path / "a.parquet")
    assert next(read_documents(tmp_path / "a.parquet"))["extra"] == {"truncated": "0.5"}
