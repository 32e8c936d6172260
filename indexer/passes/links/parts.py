"""The task that writes one part of each side file."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from indexer.cluster.sandbox.beacon import Beacon
from indexer.common.storage import publishing
from indexer.passes.exchange import Inbox
from indexer.passes.links.anchors import AnchorCounts
from indexer.passes.links.pagerank import ranks_path
from indexer.passes.links.shuffle import ANCHORS, NODE_NAMES, PAGE_NAMES, Layout, texts_in

RANKS_FOLDER, ANCHORS_FOLDER = "pageranks", "anchors"
PART_NAMES = "part-*.tsv"
ANCHORS_HEADER = "url\tanchor\tcount\n"


class Part(NamedTuple):
    layout: Layout
    number: int
    inbox: Inbox
    output: Path


def write_part(_job: object, part: Part, _: Beacon) -> int:
    """Returns the number of pages that have anchors."""
    # The join adds repeated rows up, so each spelling is written once, for all its captures.
    names: dict[int, dict[str, int]] = {PAGE_NAMES: {}, NODE_NAMES: {}}
    anchors = AnchorCounts()
    for kind, rows in texts_in(part.inbox):
        if kind == ANCHORS:
            anchors.add(rows)
        else:
            names[kind].update((name, owner) for owner, _, name in rows if name)

    by_host = part.layout.nodes.level == "host"
    nodes = names[NODE_NAMES if by_host else PAGE_NAMES]
    ranks = np.load(ranks_path(part.layout), mmap_mode="r")[list(nodes.values())].tolist()
    lines = (f"{name}\t{rank:.7g}\n" for name, rank in zip(nodes, ranks, strict=True))
    _write(part, RANKS_FOLDER, f"{'host' if by_host else 'url'}\tpagerank\n", lines)

    anchored = set()

    def anchor_lines() -> Iterator[str]:
        for name, page in names[PAGE_NAMES].items():
            for text, count in anchors.commonest(page):
                anchored.add(page)
                yield f"{name}\t{_cell(text)}\t{count}\n"

    _write(part, ANCHORS_FOLDER, ANCHORS_HEADER, anchor_lines())
    return len(anchored)


def _cell(text: str) -> str:
    return '"{}"'.format(text.replace('"', '""')) if '"' in text else text


def _write(part: Part, folder: str, header: str, lines: Iterator[str]) -> None:
    """An empty part is left out: whoever joins it would be told that it matches no page."""
    if first := next(lines, None):
        write_lines(part.output / folder, part.number, chain([header, first], lines))


def write_lines(folder: Path, number: int, lines: Iterable[str]) -> None:
    folder.mkdir(exist_ok=True)
    # A worker that is killed leaves its draft outside the folder that gets published.
    with publishing(folder / PART_NAMES.replace("*", f"{number:05}"), folder.parent) as file:
        file.writelines(map(str.encode, lines))
