"""The text fields of an HTML or plain-text page."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from indexer.document.capture import TableRows
from indexer.extract.html.layout import Layout
from indexer.extract.html.metadata import MAX_TITLE, Metadata, metadata_of, read_metadata
from indexer.extract.html.tree import parse
from indexer.extract.limits import PAST_THE_LIMITS
from indexer.extract.main_content.model import Model, shipped_model
from indexer.extract.passes import main_blocks, walk
from indexer.extract.text import cut_at_word, squeeze, storable

_PARAGRAPH_BREAK = "\n\n"
_LINE_END = re.compile("\r\n?")
# Longer than a request to turn scripts on.
_LEAST_NOSCRIPT_CHARACTERS = 400
_LEAST_WORDING = 100
# A heading that is never closed holds the rest of the page.
_HEADING_BLOCKS = 3
_HEADING_BLOCK_CHARACTERS = 1000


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
        headings=[cut_at_word(heading, _HEADING_BLOCK_CHARACTERS) for heading in headings],
        wording=f"{title} {content.body}",
    )


def html_content(markup: bytes, model: Model | None = None) -> Content:
    """Takes UTF-8, in which a flawed sequence reads as U+FFFD."""
    tree, is_cut = parse(markup, text_only=True)
    layout = visible_layout(tree)
    metadata = read_metadata(tree)
    full_body = _PARAGRAPH_BREAK.join(layout.blocks)
    main, prose = main_blocks(layout, model or shipped_model())
    body = _PARAGRAPH_BREAK.join(main)
    wording = body if len(prose) == len(main) else " ".join(prose)
    if len(wording) < _LEAST_WORDING:
        wording = f"{metadata.title} {metadata.description} {full_body}"
    return Content(
        metadata,
        headings=[_heading(layout.blocks, *span) for span in layout.headings],
        body=body or full_body,
        full_body=full_body,
        wording=wording,
        cut=PAST_THE_LIMITS.format("text") if is_cut else "",
    )


def visible_layout(tree: LexborHTMLParser) -> Layout:
    # A frameset has no body. Its own text is the markup that it offers in place of frames.
    offers = (node.text() for node in tree.tags("noframes")) if not tree.body else ()
    body = tree.body or parse("".join(offers).encode()).tree.body
    layout = walk(body or LexborHTMLParser("").css("body")[0], False)
    shown = sum(map(len, layout.blocks))
    if shown < _LEAST_NOSCRIPT_CHARACTERS and body and body.css_matches("noscript"):
        # A page that scripts draw may hold its whole text for readers without them.
        scriptless = walk(body, True)
        if sum(map(len, scriptless.blocks)) - shown >= _LEAST_NOSCRIPT_CHARACTERS:
            return scriptless
    return layout


def _heading(blocks: list[str], start: int, end: int) -> str:
    if end - start == 1:
        return squeeze(cut_at_word(blocks[start], _HEADING_BLOCK_CHARACTERS))
    first = blocks[start : min(end, start + _HEADING_BLOCKS)]
    return squeeze(" ".join([cut_at_word(block, _HEADING_BLOCK_CHARACTERS) for block in first]))
