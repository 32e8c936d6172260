"""Small office documents, written part by part."""

import zipfile

from tests.archives import zipped

_OOXML = "http://schemas.openxmlformats.org"
_RELATION = f"{_OOXML}/officeDocument/2006/relationships"
_KIND = "application/vnd.openxmlformats-officedocument"
_DUBLIN = 'xmlns:dc="http://purl.org/dc/elements/1.1/"'
_WORD = f'xmlns:w="{_OOXML}/wordprocessingml/2006/main"'
_SHEET = f'xmlns="{_OOXML}/spreadsheetml/2006/main" xmlns:r="{_RELATION}"'
_SLIDE = (
    f'xmlns:p="{_OOXML}/presentationml/2006/main" xmlns:a="{_OOXML}/drawingml/2006/main" '
    f'xmlns:r="{_RELATION}"'
)
_OPEN = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{full}:1.0"'
    for name in ("office", "text", "table", "meta", "draw", "presentation")
    for full in ["drawing" if name == "draw" else name]
)


def _relations(*pairs):
    listed = "".join(
        f'<Relationship Id="r{n}" Type="{_RELATION}/{kind}" Target="{target}"/>'
        for n, (kind, target) in enumerate(pairs)
    )
    return f'<Relationships xmlns="{_OOXML}/package/2006/relationships">{listed}</Relationships>'


def _package(main, kind, parts, stated):
    core = (
        f'<cp:coreProperties xmlns:cp="{_OOXML}/package/2006/metadata/core-properties" {_DUBLIN} '
        f'xmlns:dcterms="http://purl.org/dc/terms/">{stated}</cp:coreProperties>'
    )
    types = (
        f'<Types xmlns="{_OOXML}/package/2006/content-types">'
        f'<Override PartName="/{main}" ContentType="{_KIND}.{kind}.main+xml"/></Types>'
    )
    first = {"[Content_Types].xml": types, "_rels/.rels": _relations(("officeDocument", main))}
    return zipped(first | parts | {"docProps/core.xml": core}, zipfile.ZIP_DEFLATED)


def paragraph(text, style=""):
    styled = f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>' if style else ""
    return f"<w:p>{styled}<w:r><w:t>{text}</w:t></w:r></w:p>"


def docx(body, stated="", footnote="", prologue="", **more):
    style = '<w:style w:type="paragraph" w:styleId="H"><w:name w:val="heading 1"/></w:style>'
    note = f'<w:footnote w:id="2">{paragraph(footnote)}</w:footnote>'
    parts = {
        "word/document.xml": f"{prologue}<w:document {_WORD}><w:body>{body}</w:body></w:document>",
        "word/_rels/document.xml.rels": _relations(
            ("styles", "styles.xml"), ("footnotes", "footnotes.xml")
        ),
        "word/styles.xml": f"<w:styles {_WORD}>{style}</w:styles>",
        "word/footnotes.xml": f"<w:footnotes {_WORD}>{note}</w:footnotes>",
    }
    return _package("word/document.xml", "wordprocessingml.document", parts | more, stated)


def cell(place, text):
    row, value = place.lstrip("ABCDEFX"), f"<is><t>{text}</t></is>"
    return f'<row r="{row}"><c r="{place}" t="inlineStr">{value}</c></row>'


def xlsx(sheets, stated="", shared="", after=""):
    """`sheets` has the rows of each by its name."""
    listed = "".join(
        f'<sheet name="{name}" sheetId="{n + 1}" r:id="r{n}"/>' for n, name in enumerate(sheets)
    )
    parts = {
        f"xl/s{n}.xml": f"<worksheet {_SHEET}><sheetData>{rows}</sheetData>{after}</worksheet>"
        for n, rows in enumerate(sheets.values())
    }
    targets = [("worksheet", name.removeprefix("xl/")) for name in parts]
    parts |= {
        "xl/workbook.xml": f"<workbook {_SHEET}><sheets>{listed}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": _relations(*targets, ("sharedStrings", "sharedStrings.xml")),
        "xl/sharedStrings.xml": f"<sst {_SHEET}><si><t>{shared}</t></si></sst>",
    }
    return _package("xl/workbook.xml", "spreadsheetml.sheet", parts, stated)


def pptx(title, text, note, stated="", times=1):
    def shapes(**texts):
        listed = "".join(
            f'<p:sp><p:nvSpPr><p:nvPr><p:ph type="{kind}"/></p:nvPr></p:nvSpPr>'
            f"<p:txBody><a:p><a:r><a:t>{each}</a:t></a:r></a:p></p:txBody></p:sp>"
            for kind, each in texts.items()
        )
        return f"<p:cSld><p:spTree>{listed}</p:spTree></p:cSld>"

    slides = "<p:sldIdLst>" + '<p:sldId id="256" r:id="r0"/>' * times + "</p:sldIdLst>"
    parts = {
        "ppt/presentation.xml": f"<p:presentation {_SLIDE}>{slides}</p:presentation>",
        "ppt/_rels/presentation.xml.rels": _relations(("slide", "slide.xml")),
        "ppt/slide.xml": f"<p:sld {_SLIDE}>{shapes(title=title, body=text)}</p:sld>",
        "ppt/_rels/slide.xml.rels": _relations(("notesSlide", "notes.xml")),
        "ppt/notes.xml": f"<p:notes {_SLIDE}>{shapes(body=note)}</p:notes>",
    }
    return _package("ppt/presentation.xml", "presentationml.presentation", parts, stated)


def open_document(kind, body, stated="", **more):
    """`kind` is text, spreadsheet or presentation."""
    content = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    meta = f"<office:meta>{stated}</office:meta>"
    parts = {
        "mimetype": f"application/vnd.oasis.opendocument.{kind}",
        "content.xml": f"<office:document-content {_OPEN}>{content}</office:document-content>",
        "meta.xml": f"<office:document-meta {_OPEN} {_DUBLIN}>{meta}</office:document-meta>",
    }
    return zipped(parts | more, zipfile.ZIP_DEFLATED)


def open_table(text, rows=1, columns=1, name="Rents"):
    return (
        f'<table:table table:name="{name}"><table:table-row table:number-rows-repeated="{rows}">'
        f'<table:table-cell table:number-columns-repeated="{columns}"><text:p>{text}</text:p>'
        "</table:table-cell></table:table-row></table:table>"
    )
