"""The extraction stage: each capture gives a document, a skip or a failure."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from w3lib.encoding import html_to_unicode
from xxhash import xxh3_128_hexdigest

from indexer.document.capture import Capture
from indexer.document.document import Document, webis_uuid
from indexer.document.tally import Skip, Tally
from indexer.extract.address import split_address
from indexer.extract.content import Content, html_content, plain_content
from indexer.extract.dates import iso_date
from indexer.extract.detection import detect_language
from indexer.extract.language import Classifier, LanguageModel, load_classifier
from indexer.extract.text import storable
from indexer.extract.tree import TooDeepError

EXTRACTION_VERSION = 1
"""Part of the key by which a shard is resumed. Raise it when a capture gives another document."""


@dataclass(frozen=True, slots=True)
class Extraction:
    uuid_prefix: str
    language_model: LanguageModel


def extract(
    captures: Iterable[Capture], extraction: Extraction, tally: Tally
) -> Iterator[Document]:
    classify = load_classifier(extraction.language_model)
    for capture in captures:
        try:
            content = _content(capture)
            if not (content.metadata.title or content.full_body):
                tally.skip(Skip.NO_TEXT)
                continue
            document = _document(capture, content, extraction.uuid_prefix, classify)
        except TooDeepError:
            tally.skip(Skip.TOO_DEEP)
        except Exception as error:
            reason = f"Extraction failed: {type(error).__name__}: {error}"
            tally.fail(capture.origin, storable(capture.id), storable(reason))
        else:
            yield document


def _content(capture: Capture) -> Content:
    text = capture.body
    if not isinstance(text, str):
        _, text = html_to_unicode(capture.content_type, text, url=storable(capture.url))
    text = text.removeprefix("\ufeff")
    return plain_content(text) if capture.media_type == "text/plain" else html_content(text)


def _document(capture: Capture, content: Content, prefix: str, classify: Classifier) -> Document:
    page_id, url = storable(capture.id), storable(capture.url)
    title, description, keywords = content.metadata
    address = split_address(url)
    warc_date = iso_date(capture.warc_date)
    return Document(
        id=page_id,
        uuid=webis_uuid(prefix, page_id),
        url=url,
        origin=capture.origin._replace(file=storable(capture.origin.file)),
        record_id=storable(capture.record_id),
        trec_id=storable(capture.trec_id),
        hostname=address.hostname,
        path=address.path,
        query_string=address.query_string,
        content_type=capture.media_type,
        date=iso_date(capture.http_date) or warc_date,
        warc_date=warc_date,
        lang=detect_language(content.wording, classify),
        title=title,
        description=description,
        keywords=keywords,
        headings=content.headings,
        body=content.body,
        full_body=content.full_body,
        content_hash=_content_hash(content.body or f"{title} {url}"),
    )


def _content_hash(text: str) -> str:
    """The document's format version fixes this algorithm."""
    words = unicodedata.normalize("NFC", text).lower().split()
    return xxh3_128_hexdigest(" ".join(words).encode())
