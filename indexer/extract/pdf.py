"""The text fields of a PDF."""

import re
import threading
from contextlib import closing, suppress
from importlib.util import find_spec

from indexer.extract.html.content import Content, plain_content
from indexer.extract.html.metadata import metadata_of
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
            pages, texts = len(pdf), []
            for number in range(min(pages, MAX_PDF_PAGES)):
                with suppress(PdfiumError), closing(pdf[number]) as page:
                    texts.append(page.get_textpage().get_text_range().strip())
    except PdfiumError as error:
        raise UnreadablePdfError from error
    if pages and not texts:
        raise UnreadablePdfError
    cause = f"the limit is {MAX_PDF_PAGES:,}" if pages > MAX_PDF_PAGES else "the others are broken"
    cut = f"only {len(texts):,} of the PDF's {pages:,} pages are read, since {cause}"
    return plain_content(_HYPHENATION.sub("", "\n\n".join(filter(None, texts))))._replace(
        metadata=metadata_of(*map(squeeze, map(storable, stated))),
        cut=cut if len(texts) < pages else "",
    )
