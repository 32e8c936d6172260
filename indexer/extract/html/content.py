"""The text fields of an HTML or plain-text page."""

import re
from typing import NamedTuple

from indexer.document.capture import HTML, Capture, Origin, TableRows
from indexer.extract.facts.stated import Facts, page_facts
from indexer.extract.html.embedded import embedded_markup
from indexer.extract.html.metadata import MAX_TITLE, Metadata, metadata_of, read_metadata
from indexer.extract.html.page_text import PageText, page_text, whole_text
from indexer.extract.html.refresh import is_stub
from indexer.extract.html.tree import parse, parse_trimmed
from indexer.extract.limits import PAST_THE_LIMITS, TooDeepError
from indexer.extract.options import PLAIN
from indexer.extract.passes import trim
from indexer.extract.text import cut_at_word, squeeze, storable

_LINE_END = re.compile("\r\n?")
_LEAST_WORDING = 100
MAX_HEADING = 1000
# Menus and a footer may come to this much. The data of a longer page is not even read.
_MOST_SHELL_CHARACTERS = 2000
_EMBEDDED_FACTOR = 2
_UNKNOWN_CAPTURE = Capture(id="", url="", origin=Origin("", 0), media_type=HTML, body=b"")


class Content(NamedTuple):
    metadata: Metadata
    headings: list[str]
    body: str
    plain_body: str
    full_body: str
    wording: str
    """The text that best shows the page's language."""
    cut: str = ""
    """The limit at which text is left out, as a report of damage."""
    flaw: str = ""
    """Damage that leaves nothing out."""
    categories: tuple[str, ...] = ()
    facts: Facts | None = None
    is_stub: bool = False
    """Whether the page only sends the browser on."""
    html: bytes = b""
    """As UTF-8, where an enricher reads it."""
    text_format: str = PLAIN
    """Of `body`."""


def plain_content(text: str) -> Content:
    text = _LINE_END.sub("\n", storable(text)).strip()
    return Content(Metadata("", "", []), [], text, text, text, wording=text)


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
        headings=[cut_at_word(heading, MAX_HEADING) for heading in headings],
        wording=f"{title} {content.body}",
    )


def html_content(
    markup: bytes, text_format: str = PLAIN, capture: Capture = _UNKNOWN_CAPTURE
) -> Content:
    """Takes UTF-8, in which a flawed sequence reads as U+FFFD."""
    trimmed = trim(markup, slims=True)
    statements = trimmed.statements
    tree, is_cut = parse_trimmed(trimmed, text_only=True)
    metadata = read_metadata(tree, statements)
    text = page_text(tree, markup, metadata, text_format)
    is_short = len(text.full_body) < _MOST_SHELL_CHARACTERS
    if is_short and (embedded := embedded_markup(statements, markup)):
        text, is_data_cut = _with_embedded(text, embedded, text_format)
        is_cut |= is_data_cut
    wording = text.prose
    if len(wording) < _LEAST_WORDING:
        wording = f"{metadata.title} {metadata.description} {text.full_body}"
    return Content(
        metadata,
        headings=text.headings,
        body=text.body,
        plain_body=text.plain_body,
        full_body=text.full_body,
        wording=wording,
        cut=PAST_THE_LIMITS.format("text") if is_cut else "",
        facts=page_facts(statements, markup, metadata.title, capture),
        is_stub=is_stub(statements, markup, text.full_body, capture.url),
        text_format=text_format,
    )


def _with_embedded(shown: PageText, embedded: bytes, text_format: str) -> tuple[PageText, bool]:
    """The text of the page's data if there is much more of it, and whether that was cut."""
    try:
        tree, is_cut = parse(embedded, text_only=True)
        held = whole_text(tree, embedded, text_format)
    except TooDeepError:
        return shown, False
    if len(held.full_body) <= _EMBEDDED_FACTOR * len(shown.full_body):
        return shown, False
    # What the page does show stays searchable.
    drawn = set(held.full_body.split("\n\n"))
    others = [each for each in shown.full_body.split("\n\n") if each and each not in drawn]
    headings = list(dict.fromkeys([*held.headings, *shown.headings]))
    return held._replace(
        headings=headings, full_body="\n\n".join([held.full_body, *others])
    ), is_cut
