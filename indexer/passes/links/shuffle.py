"""Turns the keys of links into numbers, and sorts the links out by their targets.

A task writes spills. One file of a spill sends the edges to their blocks. The other sends names and
anchors to their parts of the output.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from indexer.cluster.sandbox.beacon import Beacon
from indexer.passes.exchange import Inbox, send, send_messages
from indexer.passes.grouping import runs
from indexer.passes.links.link_files import Chunk, LinkFile, Rows, read_chunks
from indexer.passes.links.nodes import NOWHERE, Locator, Nodes, distinct

PAIR = np.dtype("<u8")
"""Two numbers of 32 bits. An edge has its target in the upper half, and so sorts by it."""

# A name or an anchor takes the memory of about so many edges.
TEXT_WEIGHT = 8

KINDS = PAGE_NAMES, NODE_NAMES, ANCHORS = range(3)


class Layout(NamedTuple):
    folder: Path
    nodes: Nodes
    block_nodes: int
    parts: int
    task_edges: int

    @property
    def blocks(self) -> range:
        return range(-(-self.nodes.size // self.block_nodes))

    def addresses_of(self, part: int) -> range:
        """One for each kind of text."""
        return range(part * len(KINDS), (part + 1) * len(KINDS))


class Spilled(NamedTuple):
    edges: Path
    texts: Path


class Group(NamedTuple):
    layout: Layout
    number: int
    files: list[LinkFile]


def pairs(upper: Rows, lower: Rows) -> Rows:
    both: Rows = upper.astype(PAIR) << 32 | lower.astype(PAIR)
    return both


def halves(both: Rows) -> tuple[Rows, Rows]:
    return (both >> 32).astype(np.uint32), both.astype(np.uint32)


def sort_links(_job: object, group: Group, _: Beacon) -> list[Spilled]:
    locator = Locator(group.layout.nodes)
    spills, spill = list[Spilled](), _Spill(group.layout)
    for chunk in (chunk for file in group.files for chunk in read_chunks(file)):
        if spill.weight >= group.layout.task_edges:
            spills.append(spill.write(f"{group.number}-{len(spills)}"))
            spill = _Spill(group.layout)
        spill.add(chunk, locator)
    return [*spills, spill.write(f"{group.number}-{len(spills)}")]


class _Spill:
    def __init__(self, layout: Layout) -> None:
        self.weight = 0
        self._layout = layout
        self._edges = [np.empty(0, PAIR)]
        self._texts = [(np.empty(0, np.int64), np.empty(0, PAIR), np.empty(0, object))]

    def add(self, chunk: Chunk, locator: Locator) -> None:
        nodes, links = self._layout.nodes, chunk.links
        pages, page_nodes = locator.locate(chunk.pages)
        targets, target_nodes = locator.locate(links)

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
        addresses = owners.astype(np.int64) % self._layout.parts * len(KINDS) + kind
        self._texts.append((addresses, pairs(owners, counts), np.array(texts, object)[places]))
        self.weight += TEXT_WEIGHT * len(rows)

    def write(self, name: str) -> Spilled:
        layout, edges = self._layout, distinct(np.concatenate(self._edges))
        spilled = Spilled(layout.folder / f"edges-{name}", layout.folder / f"texts-{name}")
        blocks = runs(edges.view("<u4")[1::2] // np.uint32(layout.block_nodes))
        send(spilled.edges, ((block, edges[own].tobytes()) for block, own in blocks))
        send_messages(spilled.texts, self._messages())
        return spilled

    def _messages(self) -> Iterator[tuple[int, object]]:
        addresses, numbers, texts = map(np.concatenate, zip(*self._texts, strict=True))
        order = addresses.argsort(kind="stable")
        numbers, listed = numbers[order], texts[order].tolist()
        for address, own in runs(addresses[order]):
            yield address, (address % len(KINDS), numbers[own].tobytes(), listed[own])


def texts_in(inbox: Inbox) -> Iterator[tuple[int, Iterator[tuple[int, int, str]]]]:
    """Batches of one kind. A row is a page or node, a count and a text."""
    for kind, numbers, texts in inbox.messages():
        both = np.frombuffer(numbers, "<u4").tolist()
        yield kind, zip(both[1::2], both[::2], texts, strict=True)
