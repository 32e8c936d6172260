"""The extraction stage: each capture gives a document, a skip or a failure."""

import logging
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import starmap
from os import SEEK_END
from tempfile import SpooledTemporaryFile

from indexer.common.bursts import BURST_BYTES, Pace, one_by_one
from indexer.common.web_addresses import registered_domain
from indexer.document.capture import OFFICE, PDF, TEXT, Capture, Rendered
from indexer.document.document import Document, webis_uuid
from indexer.document.languages import UNKNOWN
from indexer.document.tally import Skip, Tally
from indexer.extract.address import Address, split_address
from indexer.extract.content_hash import content_hash
from indexer.extract.dates import dates_of
from indexer.extract.facts.stated import header_facts
from indexer.extract.html.charset import decode, is_garbled
from indexer.extract.html.content import (
    Content,
    converted_content,
    html_content,
    plain_content,
    table_content,
)
from indexer.extract.html.metadata import MAX_TITLE
from indexer.extract.language.detection import declared_language, detect_language
from indexer.extract.language.model import Classifier, LanguageModel, load_classifier
from indexer.extract.limits import TooDeepError
from indexer.extract.markdown import escaped
from indexer.extract.office.content import OfficeError, has_office_extra, office_content
from indexer.extract.options import MARKDOWN, PLAIN
from indexer.extract.pdf import UnreadablePdfError, has_pdf_extra, pdf_content
from indexer.extract.text import cut_at_word, squeeze, storable

logger = logging.getLogger(__name__)

EXTRACTION_VERSION = 2
"""Part of the key by which a shard is resumed. Raise it when a capture gives another document.

Once between two releases is enough. The last release has 1.
"""

SHELL_CHARACTERS = 200
"""Less text than this is a request to wait or to turn scripts on."""

_SCRIPT = re.compile(rb"<script", re.IGNORECASE)
_MAX_WAITING_SHELLS = 20_000
_WAITING_HTML_IN_MEMORY = 4 * 2**20
_TELLING_CHARACTERS = 200
_LONG_TITLE = f"the title has over {MAX_TITLE:,} characters, and the rest is left out"


@dataclass(frozen=True, slots=True)
class Extraction:
    uuid_prefix: str
    language_model: LanguageModel | None
    """None where the language does not matter."""
    text_format: str = PLAIN
    collection: str = ""
    reads_pdf: bool = field(default_factory=has_pdf_extra)
    """Settled on the driver, so that all workers agree."""
    reads_office: bool = field(default_factory=has_office_extra)
    keeps_html: bool = False
    """Only for an enricher that reads it."""


def extract(
    captures: Iterable[Capture],
    extraction: Extraction,
    tally: Tally,
    rendered_text: Callable[[Capture], Rendered] = lambda capture: Rendered(),
    pace: Pace = one_by_one,
) -> Iterator[Document]:
    """`rendered_text` gives what a browser showed of a page, once the captures have been read."""
    model = extraction.language_model
    classify = load_classifier(model) if model else None
    pages = pace(_contents(captures, extraction, tally), _size)
    for capture, content in _with_rendered(pages, rendered_text):
        if capture.document:
            document = in_format(capture.document, extraction.text_format)
            document.collection = extraction.collection or document.collection
            yield document
            continue
        if not (content.metadata.title or content.full_body):
            tally.skip(Skip.NO_TEXT)
            continue
        try:
            document = _document(capture, content, extraction, classify)
        except Exception as error:
            _fail(capture, error, tally)
        else:
            yield document


def extract_one(capture: Capture, extraction: Extraction) -> Document:
    """Skips nothing, and raises what goes wrong."""
    model = extraction.language_model
    content = _content(capture, extraction)
    return _document(capture, content, extraction, load_classifier(model) if model else None)


def _contents(
    captures: Iterable[Capture], extraction: Extraction, tally: Tally
) -> Iterator[tuple[Capture, Content]]:
    for capture in captures:
        if capture.media_type == PDF and not extraction.reads_pdf:
            tally.skip(Skip.PDF_EXTRA_MISSING)
            continue
        if capture.media_type in OFFICE and not extraction.reads_office:
            tally.skip(Skip.OFFICE_EXTRA_MISSING)
            continue
        try:
            content = _content(capture, extraction)
        except TooDeepError:
            tally.skip(Skip.TOO_DEEP)
        except UnreadablePdfError:
            tally.skip(Skip.PDF_UNREADABLE)
        except OfficeError as error:
            tally.skip(error.reason)
        except Exception as error:
            _fail(capture, error, tally)
        else:
            if content.is_stub:
                tally.skip(Skip.META_REFRESH)
                continue
            tally.report(capture.origin, _cut(content) or content.flaw)
            yield capture, content


def _size(page: tuple[Capture, Content]) -> int:
    """A page that may lack text ends its burst. The records after it must not change its fate."""
    capture, content = page
    is_whole = len(content.full_body) >= SHELL_CHARACTERS and not (capture.truncated or content.cut)
    return len(capture.body) + 2 * len(content.full_body) if is_whole else BURST_BYTES


def _with_rendered(
    pages: Iterable[tuple[Capture, Content]], rendered_text: Callable[[Capture], Rendered]
) -> Iterator[tuple[Capture, Content]]:
    """Shells wait, since a page's rendered text or its conversion is stored after it."""

    def filled(capture: Capture, shell: Content, html: range) -> tuple[Capture, Content]:
        spool.seek(html.start)
        shell = shell._replace(html=spool.read(len(html)))
        title, text, is_truncated = rendered_text(capture)
        if title and not shell.metadata.title:
            title = cut_at_word(squeeze(storable(title)), MAX_TITLE)
            shell = shell._replace(metadata=shell.metadata._replace(title=title))
        rendered = plain_content(text)
        if len(rendered.body) <= len(shell.full_body) + len(shell.metadata.title) + 1:
            return capture, shell
        capture.truncated = is_truncated
        return capture, rendered._replace(
            metadata=shell.metadata, headings=shell.headings, facts=shell.facts, html=shell.html
        )

    shells: deque[tuple[Capture, Content, range]] = deque()
    with SpooledTemporaryFile(_WAITING_HTML_IN_MEMORY) as spool:
        for capture, content in pages:
            if len(content.full_body) < SHELL_CHARACTERS and _may_show_more(capture, content):
                start = spool.seek(0, SEEK_END)
                html = range(start, start + spool.write(content.html))
                shells.append((replace(capture, body=b""), content._replace(html=b""), html))
                if len(shells) > _MAX_WAITING_SHELLS:
                    yield filled(*shells.popleft())
            else:
                yield capture, content
        yield from starmap(filled, shells)


def _may_show_more(capture: Capture, content: Content) -> bool:
    """As a page with scripts does in a browser, and a scan once it is converted."""
    if not capture.is_crawled:
        return False
    return not content.full_body or capture.media_type == PDF or bool(_SCRIPT.search(capture.body))


def _fail(capture: Capture, error: Exception, tally: Tally) -> None:
    file, offset, _ = capture.origin
    logger.debug("Extraction failed in %s at offset %d.", file, offset, exc_info=True)
    reason = f"Extraction failed: {type(error).__name__}: {error}"
    tally.fail(capture.origin, storable(capture.id), storable(reason))


def _content(capture: Capture, extraction: Extraction) -> Content:
    if capture.document:
        return plain_content("")
    if capture.wiki:
        from indexer.extract.wiki import wiki_content  # Its many patterns would slow every start.

        return wiki_content(capture, capture.wiki)
    if capture.rows:
        return table_content(capture.body.decode(), capture.rows)
    if capture.media_type == PDF:
        return pdf_content(capture.body)
    if capture.media_type in OFFICE:
        return office_content(capture)
    markup, charset = decode(capture)
    if capture.media_type == TEXT:
        read = converted_content if capture.converts else plain_content
        content = read(markup.decode("utf-8", "replace"))
    else:
        content = html_content(markup, extraction.text_format, capture)
        if extraction.keeps_html:
            content = content._replace(html=markup)
    texts = content.metadata.title, content.metadata.description, content.full_body
    # A page whose body is flawed has been reported already.
    if not capture.truncated and is_garbled(capture.body, charset, texts):
        return content._replace(flaw=f"the page decodes badly as {charset}")
    return content


def _cut(content: Content) -> str:
    # A title that is never closed holds the rest of the page.
    is_unclosed = content.metadata.is_title_cut and not content.full_body
    return content.cut or (_LONG_TITLE if is_unclosed else "")


def _document(
    capture: Capture, content: Content, extraction: Extraction, classify: Classifier | None
) -> Document:
    page_id, url = storable(capture.id), storable(capture.url)
    title, description, keywords, _ = content.metadata
    address = split_address(url) if url else Address("", "", "")
    date, warc_date = dates_of(capture)
    facts = content.facts or header_facts(capture)
    lang, lang_score = _language(capture, content.wording, facts.language_tags, classify)
    is_formatted = content.text_format == extraction.text_format
    return Document(
        id=page_id,
        uuid=capture.uuid or webis_uuid(extraction.uuid_prefix, page_id),
        url=url,
        origin=capture.origin._replace(file=storable(capture.origin.file)),
        record_id=storable(capture.record_id),
        trec_id=storable(capture.trec_id),
        payload_digest=storable(capture.payload_digest),
        collection=extraction.collection,
        hostname=address.hostname,
        domain=registered_domain(address.hostname),
        path=address.path,
        query_string=address.query_string,
        content_type=capture.media_type,
        date=date,
        warc_date=warc_date,
        lang=lang,
        lang_score=lang_score,
        title=title,
        description=description,
        keywords=keywords,
        headings=content.headings,
        body=content.body if is_formatted else escaped(content.body),
        full_body=content.full_body,
        truncated=capture.truncated or bool(_cut(content)),
        content_hash=content_hash(title, content.plain_body, url),
        published=facts.published,
        authors=facts.authors,
        canonical_url=facts.canonical_url,
        robots=facts.robots,
        categories=list(content.categories),
        extra=capture.rows.extra if capture.rows else {},
        html=content.html.decode("utf-8", "replace"),
        **capture.stated,
    )


def in_format(stored: Document, text_format: str) -> Document:
    """The hash is that of the plain body, and so tells a body that is Markdown already."""
    title, body, url = stored.title, stored.body, stored.url
    if text_format == MARKDOWN and content_hash(title, body, url) == stored.content_hash:
        return replace(stored, body=escaped(body))
    return stored


def _language(
    capture: Capture, wording: str, tags: list[str], classify: Classifier | None
) -> tuple[str, float | None]:
    # Talk pages and the like are often in a visitor's language.
    page, is_short = capture.wiki, len(wording) < _TELLING_CHARACTERS
    if page and page.wiki.language and (is_short or not page.namespace):
        return declared_language(page.wiki.language), None
    return detect_language(wording, tags, classify) if classify else (UNKNOWN, None)
