"""Makes from a labelled article the kind of page that the labelled sets lack.

Most of them are long, English and in modern markup. A variant is short, has lost most of its marks,
and has another page's posts or teasers beside it, as comments and advertisements for other news.
"""

from array import array
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from indexer.extract.html.layout import COUNTS, KIND, PARENT, REGION, Layout
from indexer.extract.html.marks import MARKS, bits
from training.labels import Labels, word_labels

OLD_MARKS = bits("cell code grid heading headline item paragraph quotation")
WORDS = (60, 100, 150, 250, 400, 800, 5000)
GRAFTED_BLOCKS = (15, 30, 60, 100)
LEVELS_UP = (0, 1, 1, 2, 2, 3, 4)
PARAGRAPH_WORDS = 12


class Step(NamedTuple):
    """A region on the way to a block."""

    graft: int
    region: int
    kind: int
    marks: int


class Block(NamedTuple):
    path: tuple[Step, ...]
    text: str
    counts: Sequence[int]
    inner_marks: int
    share: float
    words: int


def blocks_of(layout: Layout, labels: Labels) -> list[Block]:
    paths: list[tuple[Step, ...]] = [()]
    for region in range(1, len(layout.marks)):
        row = layout.regions[region * REGION : (region + 1) * REGION]
        paths.append((*paths[row[PARENT]], Step(0, region, row[KIND], layout.marks[region])))
    counts = np.reshape(layout.counts, (-1, len(COUNTS))).tolist()
    own_paths = (paths[owner] for owner in layout.owners)
    columns = own_paths, layout.blocks, counts, layout.inner_marks, labels.shares, labels.words
    return list(map(Block, *columns))


def variant(
    article: list[Block], others: Sequence[list[Block]], random: Random
) -> tuple[Layout, Labels]:
    """Each page must have content."""
    content, end = _content(article), 0
    left = random.choice(WORDS)
    for end in content:
        left -= article[end].words
        if left < 0 and article[end].words > PARAGRAPH_WORDS:
            break
    paragraphs = [article[i] for i in content if i <= end and article[i].words > PARAGRAPH_WORDS]
    blocks = article[: end + 1] + article[content[-1] + 1 :]
    for number, other in enumerate(others, 1):
        _graft(blocks, paragraphs or [article[end]], other, number, random)
    kept = OLD_MARKS | sum(1 << bit for bit in range(len(MARKS)) if random.random() < 0.3)
    kept = -1 if random.random() < 0.25 else kept
    kept &= ~bits("headline") if random.random() < 0.3 else -1
    shares = np.array([block.share for block in blocks])
    words = np.array([block.words for block in blocks])
    return _laid_out(blocks, kept), word_labels(shares, words, shares @ words)


def _content(blocks: list[Block]) -> list[int]:
    return [i for i, block in enumerate(blocks) if block.share > 0.5]


def _shared_depth(blocks: list[Block]) -> int:
    return sum(a == b for a, b in zip(blocks[0].path, blocks[-1].path, strict=False))


def _graft(
    blocks: list[Block], paragraphs: list[Block], other: list[Block], number: int, random: Random
) -> None:
    first, *_, last = _content(other) * 2
    part = other[first + (last - first) // 5 : last + 1][: random.choice(GRAFTED_BLOCKS)]
    path, cut = paragraphs[-1].path, max(_shared_depth(part) - 1, 0)
    depth = max(1, min(_shared_depth(paragraphs), len(path) - 1) - random.choice(LEVELS_UP))
    if random.random() < 0.2:
        at = min(i for i, block in enumerate(blocks) if block.path[:depth] == path[:depth])
    else:
        at = 1 + max(i for i, b in enumerate(blocks) if b.path[: depth + 1] == path[: depth + 1])
    blocks[at:at] = (
        block._replace(
            path=(*path[:depth], *(step._replace(graft=number) for step in block.path[cut:])),
            share=0,
        )
        for block in part
    )


def _laid_out(blocks: list[Block], kept_marks: int) -> Layout:
    rows, marks, owners = [[0] * REGION], array("Q", [0]), array("i")
    known: dict[Step, int] = {}
    for number, block in enumerate(blocks):
        region = 0
        for step in block.path:
            if step not in known:
                known[step] = len(rows)
                rows.append([number, 0, region, step.kind])
                marks.append(step.marks & kept_marks)
            region = known[step]
            rows[region][1] = number + 1
        owners.append(region)
    counts = array("i", [count for block in blocks for count in block.counts])
    inner_marks = array("Q", [block.inner_marks & kept_marks for block in blocks])
    regions = array("i", [number for row in rows for number in row])
    texts = [block.text for block in blocks]
    return Layout(texts, counts, owners, inner_marks, regions, marks, {}, [], [], 0)
