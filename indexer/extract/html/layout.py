"""A page's visible text as blocks and regions, and the rules by which both walks lay it out."""

import re
from array import array
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from indexer.extract.html.marks import MARKS, TAG_MARKS

COUNTS = ("length", "linked", "stressed", "marked", "wide", "stops", "digits", "ended", "images")
"""A block's characters: all, those in links and controls, in bold or italics, in inline furniture,
of East Asian scripts, punctuation and digits. Then whether it ends in punctuation, and the images
since the block before."""
ANCESTORS = 4
LINEAGE = ANCESTORS + len(MARKS)
STOPS = ".,!?;…。，、！？،؟।"
FIRST_WIDE = 0x2E80
HIDING_STYLE = re.compile(
    r"(?:^|[;\0- ])(?:display[\0- ]*:[\0- ]*none|visibility[\0- ]*:[\0- ]*hidden)", re.I | re.A
)


class Layout(NamedTuple):
    """A region is a block-level element with text. Region 0 is empty, and stands for none."""

    blocks: list[str]
    """Paragraphs, headings, list items, cells and so on."""
    counts: "array[int]"
    """For each block, `COUNTS`."""
    owners: "array[int]"
    """For each block, its innermost region."""
    spans: "array[int]"
    """For each region, outer ones first, the start and end of its blocks."""
    lineages: "array[int]"
    """For each region, itself included: the nearest `ANCESTORS` regions of several blocks that
    differ in span, then the nearest region with each mark."""
    headings: list[tuple[int, int]]
    """The spans of h1 to h3."""


TEXT, BREAK, IMAGE, UNSEEN, NOSCRIPT, INLINE, STRESS, ANCHOR, CONTROL, BLOCK, HEADING, PRE = range(
    12
)
_TAGS = {
    BREAK: "br",
    IMAGE: "img",
    UNSEEN: "audio canvas datalist head iframe input link meta noembed noframes rp rt script "
    "source style svg template title video",
    NOSCRIPT: "noscript",
    INLINE: "time",
    STRESS: "b em i small strong",
    ANCHOR: "a",
    CONTROL: "button label",
    BLOCK: "address article aside blockquote body caption center dd details dialog dir div dl dt "
    "fieldset figcaption figure footer form h4 h5 h6 header hgroup hr legend li main marquee menu "
    "nav ol option p section select summary table td textarea th tr ul",
    HEADING: "h1 h2 h3",
    PRE: "listing plaintext pre xmp",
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
