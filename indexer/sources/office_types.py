"""Tells office documents by their content, since servers label them in many ways."""

import re
from contextlib import suppress
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from indexer.document.capture import OFFICE

_TYPES = {kind: media_type for media_type, kind in OFFICE.items()}
_ZIP, _ENTRY, _COMPOUND, _RTF = b"PK\x03\x04", b"PK\x01\x02", b"\xd0\xcf\x11\xe0", b"{\\rtf"
OFFICE_STARTS = (_ZIP, _COMPOUND, _RTF)

_FIRST_MEMBER = re.compile(
    rb"PK\x03\x04.{26}(?:\[Content_Types\]\.xml|\[trash\]/|(?:_rels|docProps|word|xl|ppt)/"
    rb"|(?:customXml|docMetadata|Configurations2|Thumbnails)/|META-INF/manifest\.xml"
    rb"|(?:content|meta|styles|settings)\.xml|mimetype(?!application/epub))",
    re.DOTALL,
)
_MARK = re.compile(
    rb"(?P<docx>word/document\d*\.xml)|(?P<xlsx>xl/workbook\.xml)|(?P<pptx>ppt/presentation\.xml)"
    rb"|application/vnd\.oasis\.opendocument\."
    rb"(?:(?P<odt>text)|(?P<ods>spreadsheet)|(?P<odp>presentation))"
)
# A password puts the zip file into a container of the older formats.
_LOCKED = "EncryptedPackage".encode("utf-16-le")
_MOST_MEMBERS = 50_000


def may_be_office(declared: str, start: bytes) -> bool:
    """A zip file lists its members at its end, so its start cannot say more."""
    is_labelled = declared in OFFICE and start.startswith(OFFICE_STARTS)
    return is_labelled or bool(_FIRST_MEMBER.match(start))


def office_type(declared: str, body: bytes) -> str | None:
    if body.startswith(_RTF):
        return _TYPES["rtf"]
    if not may_be_office(declared, body):
        return None
    if body.startswith(_COMPOUND):
        return declared if _LOCKED in body else None
    # zipfile has no one error for a broken file.
    with suppress(Exception):
        if body.count(_ENTRY) <= _MOST_MEMBERS:
            return _listed_type(body)
    return _marked_type(_MARK.search(body)) or (declared if declared in OFFICE else None)


def _listed_type(body: bytes) -> str | None:
    with ZipFile(BytesIO(body)) as package:
        names = package.namelist()
        if "mimetype" in names:
            # zipfile inflates these two alone in bounded steps.
            if package.getinfo("mimetype").compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                return None
            with package.open("mimetype") as member:
                return _marked_type(_MARK.match(member.read(100)))
    return _marked_type(next(filter(None, (_MARK.fullmatch(one.encode()) for one in names)), None))


def _marked_type(mark: re.Match[bytes] | None) -> str | None:
    return _TYPES[str(mark.lastgroup)] if mark else None
