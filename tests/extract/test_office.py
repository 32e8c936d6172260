import gzip
import random
import zipfile
from io import BytesIO

import psutil
import pytest

from indexer.document.capture import OFFICE
from indexer.extract.office import process
from tests.archives import documents_in, record, response, zipped
from tests.office import cell, docx, open_document, open_table, paragraph, pptx, xlsx

TYPES = {kind: media_type for media_type, kind in OFFICE.items()}
BYTES = "application/octet-stream"
STATED = (
    "<dc:title>Größe</dc:title><dc:subject>On the basin</dc:subject>"
    "<cp:keywords>harbour; silt</cp:keywords><dc:creator>Zoë Müller; Ann Lee</dc:creator>"
    "<dcterms:created>2009-03-04T05:06:00Z</dcterms:created>"
)
OPEN_STATED = (
    "<dc:title>Größe</dc:title><dc:description>On the basin</dc:description>"
    "<meta:keyword>harbour</meta:keyword><meta:keyword>silt</meta:keyword>"
    "<meta:initial-creator>Zoë Müller; Ann Lee</meta:initial-creator><dc:creator>A B</dc:creator>"
    "<meta:creation-date>2009-03-04T05:06:00</meta:creation-date>"
)
RTF_STATED = (
    rb"{\info{\title Gr\'f6\u223?e}{\subject On the basin}{\keywords harbour, silt}"
    rb"{\author Zo\'eb M\'fcller; Ann Lee}{\creatim\yr2009\mo3\dy4\hr5\min6}}"
)
TRACKED = (
    "<w:p><w:del><w:r><w:delText>gone</w:delText></w:r></w:del><w:ins><w:r><w:t>dred\xadge</w:t>"
    '<w:footnoteReference w:id="2"/></w:r></w:ins></w:p>'
)
TABLE = f"<w:tbl><w:tr><w:tc>{paragraph('a')}</w:tc><w:tc>{paragraph('b')}</w:tc></w:tr></w:tbl>"
OPEN_TEXT = (
    "<text:tracked-changes><text:changed-region><text:deletion><text:p>gone</text:p>"
    "</text:deletion></text:changed-region></text:tracked-changes><text:h>Works</text:h>"
    "<text:p>dredge<text:note><text:note-body><text:p>note</text:p></text:note-body></text:note>"
    f"</text:p>{open_table('a', columns=2)}"
)
FRAME = "<draw:frame {}><draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame>"
OPEN_SLIDE = "<draw:page>{}<presentation:notes>{}</presentation:notes></draw:page>".format(
    FRAME.format('presentation:class="title"', "Works"),
    FRAME.format("", "note<text:page-number>&lt;number&gt;</text:page-number>"),
)
FILES = {
    "docx": (
        docx(paragraph("Works", "H") + TRACKED + TABLE, STATED, footnote="note"),
        "Works\n\ndredge\n\na\tb\n\nnote",
    ),
    "xlsx": (
        xlsx({"Works": cell("A1", "a"), "More": cell("B2", "b")}, STATED),
        "Works\n\na\n\nMore\n\nb",
    ),
    "pptx": (pptx("Works", "dredge", "note", STATED), "Works\n\ndredge\n\nnote"),
    "odt": (open_document("text", OPEN_TEXT, OPEN_STATED), "Works\n\ndredge\n\na\ta\n\nnote"),
    "ods": (
        open_document(
            "spreadsheet", open_table("a", name="Works") + open_table("b", 2), OPEN_STATED
        ),
        "Works\n\na\n\nRents\n\nb\nb",
    ),
    "odp": (open_document("presentation", OPEN_SLIDE, OPEN_STATED), "Works\n\nnote"),
    "rtf": (
        rb"{\rtf1\ansi\ansicpg1252%b\pard\outlinelevel0 Works\par\pard{\deleted gone}" % RTF_STATED
        + rb"{\strike dredge} \\deleted{\footnote note}\par}",
        "Works\n\ndredge \\deleted\n\nnote",
    ),
}
WORD = FILES["docx"][0]


@pytest.fixture
def read(tmp_path):
    def outcome(body, content_type=BYTES, **headers):
        """The document, or the reason why there is none."""
        stored = record(response(body, content_type, **headers))
        documents, tally = documents_in(tmp_path / "a.warc", stored)
        assert not tally.failures
        (found,) = [*documents, *tally.skipped]
        assert not documents or bool(tally.damage) == found.truncated
        return found

    return outcome


def edited(body, name, edit):
    with zipfile.ZipFile(BytesIO(body)) as package:
        parts = {one: package.read(one) for one in package.namelist()}
    return zipped(parts | {name: edit(parts[name])}, zipfile.ZIP_DEFLATED)


@pytest.mark.parametrize("kind", FILES)
def test_each_format_gives_its_text_and_what_it_states(read, kind):
    body, text = FILES[kind]
    found = read(body)
    assert (found.content_type, found.body, found.truncated) == (TYPES[kind], text, False)
    assert (found.title, found.description, found.headings[0]) == ("Größe", "On the basin", "Works")
    assert (found.keywords, found.authors) == (["harbour", "silt"], ["Zoë Müller", "Ann Lee"])
    assert found.published == "2009-03-04T05:06:00Z"


@pytest.mark.parametrize("kind", FILES)
def test_the_content_decides_whatever_the_label(read, kind):
    labels = ["application/zip", "application/msword", "text/plain", "text/html", "", *OFFICE]
    assert {read(FILES[kind][0], label).content_type for label in labels} == {TYPES[kind]}
    packed = gzip.compress(FILES[kind][0])
    assert read(packed, Content_Encoding="gzip").content_type == TYPES[kind]


@pytest.mark.parametrize(
    "members",
    [
        {"minutes.docx": WORD},
        {"META-INF/MANIFEST.MF": "Manifest-Version: 1.0"},
        {"mimetype": "application/epub+zip"},
        {"mimetype": "application/vnd.oasis.opendocument.graphics", "content.xml": "<a/>"},
        {"[Content_Types].xml": "<Types/>", "lib/a.dll": "MZ", "a.docx": WORD},
    ],
    ids=["zip", "jar", "epub", "drawing", "package"],
)
def test_other_zip_files_are_no_pages(read, members):
    assert read(zipped(members)) == read(zipped(members), TYPES["docx"]) == "media_type"


def test_an_embedded_file_and_a_large_image_do_not_hide_the_type(read):
    image = random.Random(1).randbytes(100_000)
    with zipfile.ZipFile(BytesIO(WORD)) as package:
        parts = {one: package.read(one) for one in package.namelist()}
    first = {"word/embeddings/a.xlsx": FILES["xlsx"][0], "word/media/a.png": image}
    assert read(zipped(first | parts)).body == FILES["docx"][1]


def test_placeholders_are_passed_over_and_the_first_heading_is_the_title(read):
    stated = (
        "<dc:title>PowerPoint Presentation</dc:title><dc:creator>python-pptx</dc:creator>"
        "<dc:description>generated using python-pptx</dc:description>"
        "<dcterms:created>2013-01-27T09:14:16Z</dcterms:created>"
    )
    found = read(pptx("Works", "a", "b", stated))
    assert (found.title, found.description, found.authors, found.published) == ("Works", "", [], "")
    assert read(docx(paragraph("a") + paragraph("Works", "H"))).title == ""
    assert read(xlsx({"Sheet1": cell("A1", "a"), "Sheet2": cell("A1", "b")})).title == ""


def test_a_comment_in_a_text_is_left_out(read):
    comment = '<office:annotation office:name="a"><text:p>Check\nthis</text:p></office:annotation>'
    empty = '<office:annotation-end office:name="a"/><office:annotation office:name="b"/>'
    found = read(open_document("text", f"<text:p>one{comment} two{empty} three{comment}</text:p>"))
    assert (found.body, found.truncated) == ("one two three", False)


def test_a_hyphen_that_allows_no_line_break_is_kept(read):
    assert read(docx(paragraph("fly</w:t><w:noBreakHyphen/><w:t>tipping"))).body == "fly-tipping"


def test_far_merged_and_hidden_cells_are_read(read):
    rows = cell("A1", "a") + cell("XFD1048576", "z").replace("<row ", '<row hidden="1" ')
    merged = '<mergeCells><mergeCell ref="A1:XFD1048575"/></mergeCells>'
    body = xlsx({"One": rows, "Two": cell("A1", "b")}, after=merged)
    body = edited(
        body, "xl/workbook.xml", lambda xml: xml.replace(b'"Two"', b'"Two" state="hidden"')
    )
    assert read(body).body == "One\n\na\nz\n\nTwo\n\nb"
    filtered = open_table("a").replace("-row ", '-row table:visibility="filter" ')
    assert read(open_document("spreadsheet", filtered)).body == "a"


def test_of_a_long_workbook_each_sheet_keeps_its_start(read):
    rest = "<row/>" * 600_000 + cell("A9", "last")
    found = read(xlsx({"One": cell("A1", "a") + rest, "Two": cell("A1", "b") + rest}))
    assert (found.body, found.truncated) == ("One\n\na\n\nTwo\n\nb", True)


def test_of_a_zip_bomb_only_the_start_is_inflated(read):
    found = read(docx(paragraph("a") + "<w:p>" + " " * 70 * 2**20 + "</w:p>" + paragraph("z")))
    assert (found.body, found.truncated) == ("a", True)


def test_a_broken_part_costs_only_its_text(read):
    found = read(edited(FILES["pptx"][0], "ppt/notes.xml", lambda xml: b"<<<"))
    assert (found.body, found.truncated) == ("Works\n\ndredge", True)


def test_entities_are_neither_expanded_nor_fetched(read, tmp_path):
    (secret := tmp_path / "secret").write_text("walrus")
    nested = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    declared = f'<!DOCTYPE a [<!ENTITY e0 "ha">{nested}<!ENTITY s SYSTEM "{secret.as_uri()}">]>'
    body = docx(paragraph("a &e9; &s;"), "<dc:title>&e9;&s;</dc:title>", prologue=declared)
    found = read(edited(body, "docProps/core.xml", lambda xml: declared.encode() + xml))
    assert (found.title, found.body) == ("", "a &e9; &s;")


LOCKED = (
    '<manifest:manifest xmlns:manifest="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0">'
    '<manifest:file-entry manifest:full-path="content.xml"><manifest:encryption-data/>'
    "</manifest:file-entry></manifest:manifest>"
)
REFUSED = {
    "cut off": (WORD[:-200], "office_unreadable"),
    "no main part": (edited(WORD, "word/document.xml", lambda _: b"\0"), "office_unreadable"),
    "locked": (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "office_unreadable"),
    "locked odt": (
        open_document("text", OPEN_TEXT, **{"META-INF/manifest.xml": LOCKED}),
        "office_unreadable",
    ),
    "older format": (b"\xd0\xcf\x11\xe0" + bytes(600), "media_type"),
    "empty": (docx(""), "no_text"),
    "nested": (docx("<w:tbl><w:tr><w:tc>" * 500 + "</w:tc></w:tr></w:tbl>" * 500), "too_deep"),
    "repeated": (open_document("spreadsheet", open_table("a", 10**6, 1000)), "too_large"),
    "one text for all cells": (
        xlsx({"One": '<row><c t="s"><v>0</v></c></row>' * 20_000}, shared="a" * 10**6),
        "too_large",
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_cannot_be_read_has_a_reason_and_costs_no_other_file(read, case):
    body, reason = REFUSED[case]
    assert read(body, TYPES["docx"]) == reason
    assert read(WORD).title == "Größe"


def test_a_file_that_takes_too_long_is_too_large(read, monkeypatch):
    monkeypatch.setattr(process, "MAX_CPU_SECONDS", 0.01)
    assert read(pptx("a", "b " * 10_000, "c", times=5000)) == "too_large"


def test_a_reader_that_is_killed_fails_the_record_so_that_it_is_tried_again(read, monkeypatch):
    read(WORD)
    reader = process._reader(psutil.Process().pid)
    running = reader._running()
    running.kill()
    with monkeypatch.context() as patch, pytest.raises(ChildProcessError, match="Killed"):
        patch.setattr(reader, "_running", lambda: running)
        process.read_apart("docx", WORD)
    assert read(WORD).title == "Größe"


def test_damaged_files_never_fail(read):
    chance, outcomes = random.Random(7), set()
    for body, _ in list(FILES.values()) * 20:
        damaged = bytearray(body)
        for _ in range(3):
            damaged[chance.randrange(5, len(body))] = chance.randrange(256)
        found = read(bytes(damaged))
        outcomes.add(found if isinstance(found, str) else found.truncated)
    assert {True, False, "office_unreadable"} <= outcomes
