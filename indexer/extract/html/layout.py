"""A page's visible text as blocks and regions, and the rules by which both walks lay it out."""

import re
from array import array
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from indexer.extract.html.marks import TAG_MARKS

COUNTS = (
    *("length", "linked", "stressed", "marked", "wide", "stops", "digits", "capitals"),
    *("ended", "images", "links", "controls", "lines"),
)
"""A block's characters: all, those in links and controls, in bold or italics, in inline furniture,
of East Asian scripts, punctuation, digits and Latin capitals. Then whether it ends in punctuation;
the images, links with text and controls since the block before; and its line breaks."""
STOPS = ".,!?;…。，、！？،؟।"
FIRST_WIDE = 0x2E80
HIDING_STYLE = re.compile(
    r"(?:^|[;\0- ])(?:display[\0- ]*:[\0- ]*none|visibility[\0- ]*:[\0- ]*hidden)", re.I | re.A
)
STRIKING_STYLE = re.compile("line-through", re.I | re.A)
# A text with more private-use characters than this is written in them. Fewer are icons.
MOST_ICONS = 10
LEAST_HIDDEN_BYTES = 20
# A heading of more blocks was never closed, and holds the rest of the page.
HEADING_BLOCKS = 3

FENCES = STRUCK_FENCE, CODE_FENCE, FORMULA_FENCE = "\1", "\2", "\3"
"""In a block, one stands on either side of such text. Fences do not nest, and a page's own control
characters become spaces."""

HAS_FORMULA, HAS_SHADOW, HAS_STREAM = 1, 2, 4


class Layout(NamedTuple):
    """A region is a block-level element with text. Region 0 is empty, and stands for none."""

    blocks: list[str]
    """Paragraphs, headings, list items, tables of data and so on."""
    counts: "array[int]"
    """For each block, `COUNTS`."""
    owners: "array[int]"
    """For each block, its innermost region."""
    inner_marks: "array[int]"
    """For each block, the marks of the inline elements around its text."""
    regions: "array[int]"
    """For each region, outer ones first: the start and end of its blocks, its parent, its kind."""
    marks: "array[int]"
    """For each region, its own."""
    notes: dict[int, str]
    """By region: an item's number, or the classes that may name a code's language."""
    headings: list[tuple[int, int]]
    """The spans of h1 to h3."""
    fenced: list[int]
    """The numbers of the blocks that have `FENCES`."""
    oddities: int
    """The bits `HAS_…`, for what a browser shows otherwise than the tree has it."""


START, END, PARENT, KIND, REGION = range(5)
"""The places in a row of `regions`, and its length."""


class Hidden(NamedTuple):
    """An element that is not shown at first. Sizes are in bytes without spaces."""

    size: int
    linked: int
    marks: int
    inner_marks: int
    """Those of the elements in it."""
    outer_marks: int
    """Those of the elements around it."""
    before: str
    """The end of the text before it."""


TEXT, BREAK, IMAGE, INPUT, UNSEEN, SCRIPT, TEMPLATE = range(7)
NOSCRIPT, INLINE, STRESS, ANCHOR, CONTROL, SUP, SUB, STRUCK, CODE, MATH = range(7, 17)
BLOCK, PRE, QUOTE, BULLETS, NUMBERS, ITEM, TABLE, ROW, CELL, HEAD_CELL, GRID, H1 = range(17, 29)
"""From `BLOCK` on, kinds are block-level. A `GRID` is a table of data, which is one block."""
_TAGS = {
    BREAK: "br",
    IMAGE: "img",
    INPUT: "input",
    UNSEEN: "audio canvas datalist head iframe link meta noembed noframes rp rt source style svg "
    "title video",
    SCRIPT: "script",
    TEMPLATE: "template",
    NOSCRIPT: "noscript",
    INLINE: "time",
    STRESS: "b em font i small strong u",
    ANCHOR: "a",
    CONTROL: "button label",
    SUP: "sup",
    SUB: "sub",
    STRUCK: "del s strike",
    CODE: "code kbd samp",
    MATH: "math",
    BLOCK: "address article aside body caption center dd details dialog div dl dt fieldset "
    "figcaption figure footer form header hgroup hr legend main marquee nav option p section "
    "select summary textarea",
    PRE: "listing plaintext pre xmp",
    QUOTE: "blockquote",
    BULLETS: "dir menu ul",
    NUMBERS: "ol",
    ITEM: "li",
    TABLE: "table",
    ROW: "tr",
    CELL: "td",
    HEAD_CELL: "th",
    **{H1 + level: f"h{level + 1}" for level in range(6)},
}
LAID_OUT_TAGS = " ".join(_TAGS.values()).split()


def _by_tag_id() -> dict[int, tuple[int, int]]:
    tree = LexborHTMLParser("<p>text<!-- comment -->")
    text, comment = tree.css("p")[0].iter(include_text=True)
    tags = {text.tag_id: (TEXT, 0), comment.tag_id: (UNSEEN, 0)}
    for kind, names in _TAGS.items():
        for name in names.split():
            tags[tree.create_node(name).tag_id] = kind, TAG_MARKS.get(name, 0)
    return tags


KINDS_AND_MARKS = _by_tag_id()


def linked_characters(layout: Layout) -> int:
    return sum(layout.counts[COUNTS.index("linked") :: len(COUNTS)])


def unfenced(text: str) -> str:
    """As plain text, where only what is struck out needs a sign."""
    return text.replace(STRUCK_FENCE, "~~").replace(CODE_FENCE, "").replace(FORMULA_FENCE, "")
