"""The text fields of an HTML or plain-text page."""

import re
from typing import NamedTuple

from indexer.document.capture import TableRows
from indexer.extract.html.metadata import MAX_TITLE, Metadata, metadata_of, read_metadata
from indexer.extract.html.page_text import page_text
from indexer.extract.html.tree import parse
from indexer.extract.limits import PAST_THE_LIMITS
from indexer.extract.options import PLAIN
from indexer.extract.text import cut_at_word, squeeze, storable

_LINE_END = re.compile("\r\n?")
_LEAST_WORDING = 100
_MAX_HEADING = 1000


class Content(NamedTuple):
    metadata: Metadata
    headings: list[str]
    body: str
    full_body: str
    wording: str
    """The text that best shows the page's language."""
    cut: str = ""
    """The limit at which text is left out, as a report of damage."""
    flaw: str = ""
    """Damage that leaves nothing out."""
    categories: tuple[str, ...] = ()


def plain_content(text: str) -> Content:
    text = _LINE_END.sub("\n", storable(text)).strip()
    return Content(Metadata("", "", []), headings=[], body=text, full_body=text, wording=text)


def converted_content(text: str) -> Content:
    """A WET text begins with the title of its page."""
    content = plain_content(text)
    line = content.body[: MAX_TITLE + 1].partition("\n")[0]
    title = squeeze(line) if len(line) <= MAX_TITLE else ""
    return content._replace(metadata=Metadata(title, "", []))


def table_content(text: str, rows: TableRows) -> Content:
    title, *headings = (squeeze(storable(each)) for each in (rows.title, *rows.headings))
    content = plain_content(text)
    return content._replace(
        metadata=metadata_of(title, "", ""),
        headings=[cut_at_word(heading, _MAX_HEADING) for heading in headings],
        wording=f"{title} {content.body}",
    )


def html_content(markup: bytes, text_format: str = PLAIN) -> Content:
    """Takes UTF-8, in which a flawed sequence reads as U+FFFD."""
    tree, is_cut = parse(markup, text_only=True)
    metadata = read_metadata(tree)
    text = page_text(tree, markup, text_format)
    wording = text.prose
    if len(wording) < _LEAST_WORDING:
        wording = f"{metadata.title} {metadata.description} {text.full_body}"
    return Content(
        metadata,
        headings=text.headings,
        body=text.body,
        full_body=text.full_body,
        wording=wording,
        cut=PAST_THE_LIMITS.format("text") if is_cut else "",
    )
