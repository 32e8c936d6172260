"""The text fields of a PDF."""

import re
import threading
from contextlib import closing
from importlib.util import find_spec

from indexer.extract.content import Content, plain_content
from indexer.extract.metadata import metadata_of
from indexer.extract.text import squeeze, storable

MAX_PDF_PAGES = 2000

# PDFium marks a word that was hyphenated at the end of a line.
_HYPHENATION = re.compile("[\x02\ufffe]")
# PDFium is not thread-safe, and a user's own workers may have several threads.
_PDFIUM = threading.Lock()


class UnreadablePdfError(Exception):
    pass


def has_pdf_extra() -> bool:
    return find_spec("pypdfium2") is not None


def pdf_content(body: bytes) -> Content:
    from pypdfium2 import PdfDocument, PdfiumError

    try:
        with _PDFIUM, closing(PdfDocument(body)) as pdf:
            stated = [pdf.get_metadata_value(name) for name in ("Title", "Subject", "Keywords")]
            texts = []
            for number in range(min(len(pdf), MAX_PDF_PAGES)):
                with closing(pdf[number]) as page:
                    texts.append(page.get_textpage().get_text_range().strip())
    except PdfiumError as error:
        raise UnreadablePdfError from error
    text = _HYPHENATION.sub("", "\n\n".join(filter(None, texts)))
    return plain_content(text)._replace(metadata=metadata_of(*map(squeeze, map(storable, stated))))
