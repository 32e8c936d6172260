"""The Python API for one page. It imports nothing that only archives and clusters need."""

from codecs import BOM_UTF8
from functools import cache
from typing import Any

from indexer.common.errors import InputError
from indexer.common.settings import check_settings
from indexer.document.capture import HTML, OFFICE, PDF, RTF, Capture, Origin
from indexer.document.document import FIELDS
from indexer.extract.language.model import LanguageModel, find_language_model
from indexer.extract.limits import TooDeepError
from indexer.extract.options import PLAIN, ExtractionOptions
from indexer.extract.pages import Extraction, extract_one
from indexer.sources.media import page_type

_FIELDS = (
    *("warc_target_uri", "lang", "lang_score", "title", "meta_desc", "meta_keywords", "headings"),
    *("body", "body_length", "full_body", "content_hash", "truncated"),
    *("published", "authors", "canonical_url", "robots"),
)


def extract_html(
    html: str | bytes,
    *,
    url: str | None = None,
    text_format: str = PLAIN,
    language_model: str | None = None,
) -> dict[str, Any]:
    """The fields of one page, under their plain names. Those that it lacks are empty.

    `url` is the page's address, from which a relative canonical address starts.
    """
    if not isinstance(url, str | None):
        raise TypeError(f"The url must be a str or None, not {type(url).__name__}.")
    check_settings(ExtractionOptions(text_format=text_format))
    capture = Capture(id="", url=url or "", origin=Origin("", 0), media_type=HTML, body=_body(html))
    extraction = Extraction("", _model(language_model), text_format, reads_pdf=False)
    try:
        document = extract_one(capture, extraction)
    except TooDeepError:
        raise InputError("The page's elements are nested too deeply to be read.") from None
    return {name: getattr(document, FIELDS[name].attribute) for name in _FIELDS}


def _body(html: object) -> bytes:
    if isinstance(html, str):
        # The mark overrides whatever charset the page declares.
        return BOM_UTF8 + html.encode("utf-8", "replace")
    if not isinstance(html, bytes | bytearray | memoryview):
        raise TypeError(f"The page must be str or bytes, not {type(html).__name__}.")
    if page_type(HTML, body := bytes(html)) in {None, PDF, *OFFICE} - {RTF}:
        raise InputError(f"The page is binary or compressed data: it begins with {body[:12]!r}.")
    return body


@cache
def _model(choice: str | None) -> LanguageModel:
    return find_language_model(choice, download=False)
