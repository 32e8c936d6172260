"""Turns the keys of links into numbers, and sorts the links out by their targets.

A task writes spills. One file of a spill has the edges, with a section for each block. The other
has names and anchors, with a section for each part of the output.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from indexer.cluster.sandbox.beacon import Beacon
from indexer.passes.join.sections import read_sections, write_sections
from indexer.passes.links.link_files import Chunk, LinkFile, Rows, read_chunks
from indexer.passes.links.nodes import NOWHERE, Nodes, distinct

PAIR = np.dtype("<u8")
"""Two numbers of 32 bits. An edge has its target in the upper half, and so sorts by it."""

# A name or an anchor takes the memory of about so many edges.
TEXT_WEIGHT = 8

PAGE_NAMES, NODE_NAMES, ANCHORS = range(3)


class Layout(NamedTuple):
    folder: Path
    nodes: Nodes
    blocks: int
    parts: int
    task_edges: int
    spills: Sequence[int] = ()
    """How many each group has written, once the links are sorted."""

    def first_node(self, block: int) -> int:
        return self.nodes.size * block // self.blocks


class Group(NamedTuple):
    layout: Layout
    number: int
    files: list[LinkFile]


def pairs(upper: Rows, lower: Rows) -> Rows:
    both: Rows = upper.astype(PAIR) << 32 | lower.astype(PAIR)
    return both


def halves(both: Rows) -> tuple[Rows, Rows]:
    return (both >> 32).astype(np.uint32), both.astype(np.uint32)


def sort_links(_job: object, group: Group, _: Beacon) -> int:
    """Returns the number of spills."""
    spills, spill = 0, _Spill(group.layout)
    for chunk in (chunk for file in group.files for chunk in read_chunks(file)):
        if spill.weight >= group.layout.task_edges:
            spill.write(group.number, spills)
            spills, spill = spills + 1, _Spill(group.layout)
        spill.add(chunk)
    spill.write(group.number, spills)
    return spills + 1


class _Spill:
    def __init__(self, layout: Layout) -> None:
        self.weight = 0
        self._layout = layout
        self._edges = [np.empty(0, PAIR)]
        self._sections: list[list[Any]] = [[] for _ in range(layout.parts)]

    def add(self, chunk: Chunk) -> None:
        nodes, links = self._layout.nodes, chunk.links
        pages, page_nodes = nodes.locate(chunk.pages)
        targets, target_nodes = nodes.locate(links)

        # NO_PAGE is clipped to the appended place.
        sources, source_nodes = (
            np.append(each, NOWHERE).take(links["page"], mode="clip")
            for each in (pages, page_nodes)
        )
        counts = links["follow"] & (target_nodes != NOWHERE) & (target_nodes != source_nodes)
        self._edges.append(distinct(pairs(target_nodes[counts], source_nodes[counts])))
        self.weight += len(self._edges[-1])

        self._deal(PAGE_NAMES, pages, np.arange(len(pages)), chunk.names)
        if nodes.level == "host":
            self._deal(NODE_NAMES, page_nodes, np.arange(len(pages)), chunk.host_names)
        speaks = (links["text"] != 0) & (targets != NOWHERE) & (targets != sources)
        self._deal(ANCHORS, targets[speaks], links["text"][speaks], chunk.texts)

    def _deal(self, kind: int, owners: Rows, places: Rows, texts: list[str]) -> None:
        """Gives each part the texts of its pages or nodes, with how often each comes."""
        rows, counts = np.unique(pairs(owners, places), return_counts=True)
        owners, places = halves(rows)
        parts = owners % self._layout.parts
        order = np.argsort(parts, kind="stable")
        filled, starts = np.unique(parts[order], return_index=True)
        for part, own in zip(filled.tolist(), np.split(order, starts[1:]), strict=False):
            own_texts = [texts[place] for place in places[own].tolist()]
            numbers = pairs(owners[own], counts[own]).tobytes()
            self._sections[part].append((kind, numbers, own_texts))
        self.weight += TEXT_WEIGHT * len(rows)

    def write(self, group: int, spill: int) -> None:
        layout, edges = self._layout, distinct(np.concatenate(self._edges))
        firsts = np.array([layout.first_node(block) for block in range(layout.blocks + 1)], PAIR)
        bounds = pairwise(np.searchsorted(edges, firsts << 32).tolist())
        blocks = [[edges[start:end].tobytes()] if end > start else [] for start, end in bounds]
        write_sections(layout.folder / f"edges-{group}-{spill}", blocks)
        write_sections(layout.folder / f"texts-{group}-{spill}", self._sections)


def _spilled(layout: Layout, name: str, section: int) -> Iterator[Any]:
    for group, count in enumerate(layout.spills):
        for spill in range(count):
            path = layout.folder / f"{name}-{group}-{spill}"
            for items in read_sections(path, range(section, section + 1)):
                yield from items


def edges_of(layout: Layout, block: int) -> Iterator[Rows]:
    for edges in _spilled(layout, "edges", block):
        yield np.frombuffer(edges, PAIR)


def texts_of(layout: Layout, part: int) -> Iterator[tuple[int, Iterator[tuple[int, int, str]]]]:
    """Batches of one kind. A row is a page or node, a count and a text."""
    for kind, numbers, texts in _spilled(layout, "texts", part):
        owners, counts = halves(np.frombuffer(numbers, PAIR))
        yield kind, zip(owners.tolist(), counts.tolist(), texts, strict=True)
