"""The short names by which a search can ask for a media type."""

import re

from indexer.document.capture import HTML, PDF, TEXT, XHTML

_OFFICE = "application/vnd.openxmlformats-officedocument"
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument"
_MEDIA_TYPE = re.compile(r"(?:application|text|image|audio|video|message|multipart)/[\w.+-]+")

SHORT_NAMES = {
    "html": (HTML, XHTML),
    "pdf": (PDF,),
    "text": (TEXT,),
    "docx": (f"{_OFFICE}.wordprocessingml.document",),
    "xlsx": (f"{_OFFICE}.spreadsheetml.sheet",),
    "pptx": (f"{_OFFICE}.presentationml.presentation",),
    "odt": (f"{_OPEN_DOCUMENT}.text",),
    "ods": (f"{_OPEN_DOCUMENT}.spreadsheet",),
    "odp": (f"{_OPEN_DOCUMENT}.presentation",),
    "rtf": ("application/rtf", "text/rtf"),
}
_FILE_ENDINGS = {"htm": "html", "txt": "text"}


def media_types(typed: str) -> tuple[str, ...]:
    """Those that a media type or a short name stands for. Empty if it is neither."""
    name = typed.strip().lower().removeprefix(".")
    if _MEDIA_TYPE.fullmatch(name):
        return (name,)
    return SHORT_NAMES.get(_FILE_ENDINGS.get(name, name), ())
