import csv
import gzip
import io
import json
import random
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from indexer import RunOptions, export_archives, index_archives, read_documents, search_index
from indexer.common.errors import InputError, SetupError
from indexer.document.shard import Columns
from indexer.sources.inputs import find_shards
from indexer.sources.tables import lines
from indexer.sources.tables.table import table_at_start
from tests import dumps
from tests.archives import exported, gzipped, read, record, write_crawl

ROWS = [
    ["ARTICLE_ID", "TITLE", "SECTION_TITLE", "SECTION_TEXT"],
    ["1", "Mühle", "Start", 'The river runs; past a "mill",\nand on.'],
    ["1", "Mühle", "History", "It was built of stone."],
    ["2", "Bridge", "Start", "A bridge crosses the river."],
]
EXPECTED = [
    ("1", "Mühle", 'The river runs; past a "mill",\nand on.\n\nIt was built of stone.'),
    ("2", "Bridge", "A bridge crosses the river."),
]


def as_csv(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_objects(rows=ROWS):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def as_json_lines(rows):
    return "\n".join(map(json.dumps, as_objects(rows))).encode()


def as_parquet(objects):
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(objects), file, row_group_size=1)
    return file.getvalue()


def texts(captures):
    return [(each.id, each.rows.title, each.body.decode()) for each in captures]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table.csv"


@pytest.fixture
def export(tmp_path):
    def run(*inputs, to="out", **options):
        summary = export_archives(inputs, tmp_path / to, options=RunOptions(workers=1, **options))
        assert not summary.errors
        return exported(tmp_path / to)

    return run


SAVED = {
    "csv": as_csv().encode(),
    "tsv": as_csv(delimiter="\t").encode(),
    "semicolons and a mark": as_csv(delimiter=";").encode("utf-8-sig"),
    "unicode text": as_csv(delimiter="\t").encode("utf-16"),
    "old mac": as_csv(lineterminator="\r", quoting=csv.QUOTE_ALL).encode(),
    "sep line": f"sep=;\r\n{as_csv(delimiter=';')}".encode(),
    "title rows": as_csv([["My texts", "", "", ""], ["Date", "2020"], [], *ROWS]).encode(),
    "empty rows and columns": as_csv(
        [r for row in ROWS for r in (["", *row, ""], [""] * 6)]
    ).encode(),
    "spaced header": as_csv(
        [["Article ID ", " title", "Section", "section text"], *ROWS[1:]]
    ).encode(),
    "joined files": as_csv(ROWS[:3]).encode("utf-8-sig") + as_csv(ROWS[::3]).encode("utf-8-sig"),
    "ids as floats": as_csv([ROWS[0], *([f"{row[0]}.0", *row[1:]] for row in ROWS[1:])]).encode(),
    "gzip": gzip.compress(as_csv().encode()),
    "json lines": "\r\n\r\n".join(map(json.dumps, as_objects())).encode("utf-8-sig"),
    "parquet": as_parquet([row | {"ARTICLE_ID": float(row["ARTICLE_ID"])} for row in as_objects()]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_gives_the_same_documents_however_it_is_saved(tmp_path, form):
    captures, tally = read(tmp_path / "texts", SAVED[form])
    assert texts(captures) == EXPECTED
    assert captures[0].rows[1:] == (["Start", "History"], {})
    assert not tally.damage


@pytest.mark.parametrize("seed", range(30))
def test_any_cells_come_out_as_the_csv_module_wrote_them(path, seed):
    rng = random.Random(seed)
    pieces = ["word", "大", '"', '""', ",", ";", "\n", "\r\n", " ", "|"]
    cells = [f"a{''.join(rng.choices(pieces, k=rng.randrange(9)))}z" for _ in range(30)]
    stored = as_csv([("id", "text"), *enumerate(cells)], delimiter=rng.choice(",;\t")).encode()
    captures, _ = read(path, stored)
    assert [each.body.decode() for each in captures] == cells
    assert all(stored.startswith(each.id.encode(), each.origin.offset) for each in captures)


def test_a_tsv_without_quoting_keeps_its_quotation_marks(path):
    cells = ['"Stop," he said.', '"It never ends', 'or does it?"', '5" disks']
    stored = "id\ttext\n" + "".join(f"{number}\t{cell}\n" for number, cell in enumerate(cells))
    captures, _ = read(path, stored.encode())
    assert [each.body.decode() for each in captures] == cells


def test_quotation_marks_in_two_cells_of_a_tsv_do_not_join_them(path):
    captures, _ = read(path, b'id\ttitle\ttext\n1\t"Heroes\tA disk of 5"\n')
    assert texts(captures) == [("1", '"Heroes', 'A disk of 5"')]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "cell", ["Enter name, title, description, date", "Fill in:\nname, date, link\nid;text\nThanks"]
)
def test_a_text_with_the_names_of_columns_is_no_header(path, separator, cell):
    rows = [("text", "label"), ("a", 1), (cell, 0), ("b", 1)]
    captures, _ = read(path, as_csv(rows, delimiter=separator).encode())
    assert [each.body.decode() for each in captures] == ["a", cell, "b"]


@pytest.mark.parametrize("place", [0, 2])
def test_a_label_that_is_named_like_a_column_makes_no_header(path, place):
    path.write_text(as_csv((n, "A text", "review" if n == place else "news") for n in range(4)))
    with path.open("rb") as file:
        table = table_at_start(file, path.name, Columns(id="1", text="2"))
    assert (table.layout.first_line, table.layout.has_header) == (1, False)
    if place:
        with pytest.raises(InputError, match="its columns are '0', 'A text', 'news'"):
            read(path, path.read_bytes())


def test_a_tsv_without_a_header_is_not_split_at_the_commas_of_its_texts(path):
    path.write_text("".join(f"{n}\tOne, two, three.\n" for n in range(3)))
    with path.open("rb") as file:
        assert table_at_start(file, path.name, Columns(id="1", text="2")).layout.separator == "\t"


def test_the_unnamed_index_of_a_data_frame_is_a_column_of_its_own(path):
    captures, _ = read(path, b',text\n0,a\n1,"b, c"\n')
    assert [each.body for each in captures] == [b"a", b"b, c"]


@pytest.mark.parametrize("missing", ["NA", "N/A", "NULL", "\\N", "-"])
def test_rows_whose_address_is_missing_stay_apart(path, missing):
    captures, _ = read(path, f"url,text\n{missing},a\n{missing},b\n".encode())
    assert [(each.url, each.body) for each in captures] == [("", b"a"), ("", b"b")]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ('2,"never closed', "line 3 has quotation marks that do not pair up"),
        ("2,one, two", "line 3 has 3 cells"),
        (",text", "line 3 has no id"),
        ("1.23457E+11,text", "a spreadsheet's doing"),
    ],
)
def test_a_bad_row_costs_itself_alone(path, row, reason):
    captures, tally = read(path, f'id,text\n1,a\n{row}\n3,b\n4,"c"\n'.encode())
    assert [each.id for each in captures] == ["1", "3", "4"]
    (damage,) = tally.damage
    assert reason in damage.reason


def test_a_bad_json_line_costs_itself_alone(path):
    stored = (
        b'// a\n{"_id": 1, "text": "a", "x": NaN}\n{"_id": 2,\n[]\n{"_id": 3, "text": ["b", "c"]}'
    )
    captures, tally = read(path, stored)
    assert texts(captures) == [("1", "", "a"), ("3", "", "b\n\nc")]
    assert tally.skipped == {"damaged": 3}


def test_a_line_past_the_limit_is_skipped(path, monkeypatch):
    monkeypatch.setattr(lines, "MAX_RECORD_BYTES", 100)
    captures, tally = read(path, f"id,text\n1,{'x' * 450}\n2,b\n".encode())
    assert (texts(captures), tally.skipped) == ([("2", "", "b")], {"too_large": 1})


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        (as_csv().encode("cp1252"), "Line 2 of .* is not UTF-8"),
        (gzip.compress(as_csv().encode())[:-9], "Check that the file is whole"),
        (SAVED["parquet"][:-20], "Cannot read the Parquet file"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(path, stored, message):
    with pytest.raises(InputError, match=message):
        read(path, stored)


@pytest.mark.parametrize(
    ("header", "options", "message"),
    [
        ("nr,wortlaut,quelle", {}, "its columns are 'nr', 'wortlaut', 'quelle'. .* `text_column`"),
        ("id,text,body", {}, "more than one column that could be the text"),
        ("id,text,text", {}, "more than one column that could be the text"),
        ("id,text,x", {"title_column": "name"}, "no column 'name': its columns are 'id', "),
    ],
)
def test_unclear_columns_are_listed(path, export, header, options, message):
    path.write_text(f"{header}\n1,a,b\n")
    with pytest.raises(SetupError, match=message):
        export(path, **options)


def test_columns_are_named_or_numbered_and_a_change_is_done_again(path, export, caplog):
    path.write_text("Nr.;Wortlaut;Quelle\n7;Der Fluss;Buch\n")
    (named,) = export(path, id_column="nr", text_column="WORTLAUT")
    assert (named["warc_trec_id"], named["extra"]) == ("7", {"Quelle": "Buch"})
    (changed,) = export(path, id_column="nr", text_column="3")
    assert changed["extra"] == {"Wortlaut": "Der Fluss"}
    assert "Changed since the last run: `text_column`" in caplog.text

    path.write_text("0\tOne, two, three, four.\n1\tFive.\n")
    bare = export(path, id_column="1", text_column="2")
    assert [each["warc_trec_id"] for each in bare] == ["0", "1"]


def test_rows_without_ids_get_them_from_their_texts(path, export, caplog):
    path.write_text("text,label\nThe river runs.,1\nThe mill stands.,0\n")
    assert len({each["uuid"] for each in export(path)}) == 2
    assert "`id_column` names one" in caplog.text


def test_further_columns_are_kept(path):
    shared = {"id": 1, "url": "http://example.org/a", "date": date(2020, 1, 2), "image": b"\xff"}
    rows = [shared | {"text": "The river.", "No.": n, "tags": {"a": [1]}} for n in (5, 6)]
    path.write_bytes(as_parquet(rows))
    (document,) = read_documents(path)
    assert document["extra"] == {"date": "2020-01-02", "No_": [5, 6], "tags": {"a": [1]}}
    assert document["date"] == "2020-01-02T00:00:00Z"
    assert document["warc_target_hostname"] == "example.org"


@pytest.mark.parametrize("seed", range(6))
def test_the_sections_of_an_id_are_one_document_in_any_order(path, seed):
    rng = random.Random(seed)
    parts = ((str(rng.randrange(150)), f"Part {n}.", "A heading") for n in range(300))
    rows = [("id", "text", "section"), *parts]
    save = (lambda r: as_csv(r).encode(), as_json_lines, lambda r: as_parquet(as_objects(r)))
    expected = {}
    for row_id, text, _ in rows[1:]:
        expected.setdefault(row_id, []).append(text)
    captures, _ = read(path, save[seed % 3](rows))
    assert sorted(texts(captures)) == sorted((n, "", "\n\n".join(t)) for n, t in expected.items())


def test_a_section_that_comes_again_adds_nothing_and_another_title_is_kept(path):
    captures, _ = read(path, b"id,title,text,section\n1,A,a,\n2,B,b,\n1,A,a,\n2,C,c,\n")
    assert texts(captures) == [("1", "A", "a"), ("2", "B", "b\n\nc")]
    assert [each.rows.extra for each in captures] == [{}, {"title": ["B", "C"]}]


def test_any_other_row_that_comes_again_is_a_new_version(path):
    captures, _ = read(path, b"id,title,text\n1,Old,a\n2,B,b\n1,New,c\n")
    assert texts(captures) == [("1", "Old", "a"), ("2", "B", "b"), ("1", "New", "c")]


@pytest.mark.parametrize("late", ["body", "id", "key"])
def test_a_late_key_is_kept_and_changes_no_role(path, late):
    objects = [*({"abstract": f"a {n}"} for n in range(250)), {"abstract": "z", late: "x"}]
    captures, _ = read(path, "\n".join(map(json.dumps, objects)).encode())
    assert [each.body.decode() for each in captures] == [each["abstract"] for each in objects]
    assert captures[-1].rows.extra == {late: "x"}


def test_even_the_text_may_first_appear_late(path):
    objects = [*({"id": n, "title": "A"} for n in range(250)), {"id": "last", "body": "b"}]
    captures, _ = read(path, "\n".join(map(json.dumps, objects)).encode())
    assert texts(captures[-1:]) == [("last", "", "b")]


@pytest.mark.parametrize("separator", ",\t")
def test_the_row_names_of_r_shift_no_column(path, separator):
    stored = '"id"|"text"|"note"\n"1"|7|"A \\"mill\\"."|""\n"2"|9|"A bridge."|"old"\n'
    captures, _ = read(path, stored.replace("|", separator).encode())
    assert texts(captures) == [("7", "", 'A "mill".'), ("9", "", "A bridge.")]
    with pytest.raises(InputError, match="R's row names"):
        read(
            path, "id|text|note\n1|7|A mill.|\n2|9|A bridge.|old\n".replace("|", separator).encode()
        )


@pytest.mark.parametrize("lines", [2, 40])
def test_the_row_names_of_r_are_found_where_texts_span_lines(path, lines):
    text = 'A "mill\nand a" bridge.\n' * (lines // 2) + "The end."
    cell = text.replace('"', '\\"')
    stored = '"id","text","note"\n' + "".join(f'"{n}",{n + 6},"{cell}","old"\n' for n in (1, 2))
    captures, _ = read(path, stored.encode())
    assert texts(captures) == [("7", "", text), ("8", "", text)]


def test_clueweb22_texts_get_the_ids_of_their_warc_records(tmp_path, export):
    ids = [f"clueweb22-en0000-00-0000{n}" for n in range(2)]
    page = {"URL": "http://example.org/\n", "URL-hash": "AB", "Clean-Text": "Mill\nIt stands."}
    # Each line is a gzip member, and the offsets of the members lie beside the file.
    lines = (f"{json.dumps(page | {'ClueWeb22-ID': each})}\n".encode() for each in ids)
    (tmp_path / "en0000-00.json.gz").write_bytes(gzipped(lines))
    (tmp_path / "en0000-00.offset").write_text("0000000000\n")
    (tmp_path / "a.warc").write_bytes(b"".join(record(b"<p>Mill", ClueWeb22_ID=n) for n in ids))
    (tmp_path / "spam").write_text(f"70 {ids[1]}\n")
    options = {"uuid_prefix": "clueweb22", "spamranks": tmp_path / "spam"}
    of_texts, of_records = (
        [
            [each.get(name) for name in ("uuid", "warc_trec_id", "warc_target_uri", "spam_rank")]
            for each in export(tmp_path / name, to=name[-2:], **options)
        ]
        for name in ("*.json.gz", "a.warc")
    )
    assert of_texts == of_records
    assert of_texts[1][1:] == [ids[1], "http://example.org/", 70]


def test_tables_are_read_only_when_they_are_named(path, tmp_path):
    path.write_bytes(SAVED["csv"])
    for name, count in [("", 0), ("*", 0), ("*.csv", 1), (path.name, 1)]:
        assert len(find_shards([str(tmp_path / name)]).shards) == count


@pytest.mark.parametrize("style", ["dot", "underscore"])
def test_an_export_gives_its_own_documents_again(path, tmp_path, export, style):
    path.write_text("id,text,label\n1,The river runs.,5\n")
    wiki, ranks = tmp_path / "wiki.xml", tmp_path / "ranks"
    wiki.write_bytes(dumps.dump(dumps.page(1, redirect="B"), dumps.page(2, text="[[Category:A]]")))
    ranks.write_text("doc-1 0.5\ndewiki:2 2\n")
    inputs, options = (write_crawl(tmp_path / "crawl", 1), path, wiki), {"page_types": "all"}
    first = export(*inputs, to="first", pageranks=ranks, field_style=style, **options)
    again = export(tmp_path / "first", uuid_prefix="other", field_style=style)
    assert len(first) == 8
    assert sorted(again, key=str) == sorted(first, key=str)
    with pytest.raises(SetupError, match="would lie among the output"):
        export(tmp_path / "first", to="first", field_style=style)


def test_tables_and_exports_are_indexed_once_and_found(path, tmp_path, export, es_url, index_name):
    path.write_bytes(SAVED["csv"])
    export(write_crawl(tmp_path / "crawl", 1))
    server = {"es": es_url, "index": index_name}
    options = RunOptions(workers=1, run_dir=tmp_path / "run")
    first, second = (
        index_archives([path, tmp_path / "out"], id_from="url", options=options, **server)
        for _ in range(2)
    )
    assert (first.indexed, first.errors, second.shards_resumed) == (7, [], 2)
    assert [hit.trec_id for hit in search_index("bridges", **server).hits] == ["2"]
