"""The text of an HTML page: all that is visible, and the main content."""

from collections.abc import Sequence
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from indexer.extract.html.layout import HEADING_BLOCKS, Layout, unfenced
from indexer.extract.html.metadata import Metadata
from indexer.extract.html.structure import as_markdown
from indexer.extract.html.visible import visible_layout
from indexer.extract.main_content.model import shipped_model
from indexer.extract.options import MARKDOWN
from indexer.extract.passes import main_blocks
from indexer.extract.text import cut_at_word, squeeze

_PARAGRAPH_BREAK = "\n\n"
_HEADING_BLOCK_CHARACTERS = 1000


class PageText(NamedTuple):
    headings: list[str]
    body: str
    """In the format that was asked for."""
    plain_body: str
    full_body: str
    prose: str
    """The plain main content without its code."""


def page_text(
    tree: LexborHTMLParser, markup: bytes, metadata: Metadata, text_format: str
) -> PageText:
    """`tree` is what `parse` makes of `markup`, and may be changed."""
    layout = visible_layout(tree, markup)
    main, prose = main_blocks(layout, metadata.title, metadata.description, shipped_model())
    return _written(layout, main, prose, text_format)


def whole_text(tree: LexborHTMLParser, markup: bytes, text_format: str) -> PageText:
    """For markup that is all content."""
    layout = visible_layout(tree, markup)
    everything = range(len(layout.blocks))
    return _written(layout, everything, everything, text_format)


def _written(
    layout: Layout, main: Sequence[int], prose: Sequence[int], text_format: str
) -> PageText:
    blocks = layout.blocks.copy()
    for number in layout.fenced:
        blocks[number] = unfenced(blocks[number])

    def joined(chosen: Sequence[int]) -> str:
        return _PARAGRAPH_BREAK.join([blocks[number] for number in chosen])

    plain_body = joined(main)
    return PageText(
        [_heading(blocks, *span) for span in layout.headings],
        as_markdown(layout, main) if text_format == MARKDOWN else plain_body,
        plain_body,
        _PARAGRAPH_BREAK.join(blocks),
        plain_body if len(prose) == len(main) else joined(prose),
    )


def _heading(blocks: list[str], start: int, end: int) -> str:
    if end - start == 1:
        return squeeze(cut_at_word(blocks[start], _HEADING_BLOCK_CHARACTERS))
    first = blocks[start : min(end, start + HEADING_BLOCKS)]
    return squeeze(" ".join([cut_at_word(block, _HEADING_BLOCK_CHARACTERS) for block in first]))
