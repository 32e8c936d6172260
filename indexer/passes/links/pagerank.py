"""PageRank by power iteration. A block is a file with the edges into one range of nodes."""

from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from indexer.cluster.sandbox.beacon import Beacon
from indexer.common.storage import publishing
from indexer.passes.exchange import Inbox
from indexer.passes.grouping import are_first
from indexer.passes.links.link_files import Rows
from indexer.passes.links.nodes import distinct
from indexer.passes.links.shuffle import PAIR, Layout, halves

DAMPING = 0.85
TOLERANCE = 1e-6
"""The rounds end when no rank has changed by more than this share of itself."""


class Block(NamedTuple):
    layout: Layout
    number: int

    @property
    def nodes(self) -> slice:
        first = self.number * self.layout.block_nodes
        return slice(first, min(first + self.layout.block_nodes, self.layout.nodes.size))

    def path(self, array: str) -> Path:
        return self.layout.folder / f"block-{self.number}-{array}.npy"

    def load(self, array: str) -> Rows:
        return np.asarray(np.load(self.path(array), mmap_mode="r"))


class Flow(NamedTuple):
    block: Block
    shares: Path
    """What each node gives to each of its targets in this round."""


def pack_block(_job: object, work: tuple[Block, Inbox], _: Beacon) -> int:
    """Returns the number of distinct edges."""
    block, inbox = work
    layout = block.layout
    held, room = [np.empty(0, PAIR)], 2 * layout.task_edges
    for piece in inbox.pieces():
        held.append(more := np.frombuffer(piece, PAIR))
        if (room := room - len(more)) < 0:  # Repeated captures can bring one edge very often.
            held = [distinct(np.concatenate(held))]
            room = max(len(held[0]), layout.task_edges)
    targets, sources = halves(distinct(np.concatenate(held)))
    starts = np.flatnonzero(are_first(targets))
    _save(block.path("sources"), sources)
    _save(block.path("starts"), starts)
    _save(block.path("targets"), targets[starts] - block.nodes.start)
    return len(sources)


def count_degrees(_job: object, layout: Layout, _: Beacon) -> None:
    degrees = np.zeros(layout.nodes.size, np.uint32)
    for number in layout.blocks:
        np.add.at(degrees, Block(layout, number).load("sources"), np.uint32(1))
    _save(layout.folder / "degrees.npy", degrees)


def _save(path: Path, rows: Rows) -> None:
    """A worker that was taken for lost may do its task while later ones read the file."""
    with publishing(path) as file:
        np.save(file, rows)


def sum_inflow(_job: object, flow: Flow, _: Beacon) -> Rows:
    """What each of the block's nodes gets through its links."""
    block, shares = flow.block, np.asarray(np.load(flow.shares, mmap_mode="r"))
    inflow = np.zeros(block.nodes.stop - block.nodes.start)
    if len(sources := block.load("sources")):
        inflow[block.load("targets")] = np.add.reduceat(shares.take(sources), block.load("starts"))
    return inflow


def ranks_path(layout: Layout) -> Path:
    return layout.folder / "ranks.npy"


def iterate(
    layout: Layout, run_round: Callable[[int, list[Flow]], Iterable[tuple[Flow, Rows]]]
) -> int:
    """Stores the ranks, whose mean is 1. Returns the number of rounds."""
    degrees = np.load(layout.folder / "degrees.npy")
    ranks, has_links = np.ones(len(degrees)), degrees > 0
    shares = np.zeros(len(degrees))
    for number in count(1):
        # A new name for each round, which no network file system can have cached.
        path = layout.folder / f"shares-{number}.npy"
        np.save(path, np.divide(ranks, degrees, out=shares, where=has_links))
        # A node without links gives its rank to all.
        evenly = 1 - DAMPING + DAMPING * ranks.sum(where=~has_links) / len(ranks)
        flows = [Flow(Block(layout, block), path) for block in layout.blocks]
        change = 0.0
        for flow, inflow in run_round(number, flows):
            new = evenly + DAMPING * inflow
            change = np.abs(ranks[flow.block.nodes] / new - 1).max(initial=change)
            ranks[flow.block.nodes] = new
        path.unlink()
        if change <= TOLERANCE:
            break
    np.save(ranks_path(layout), ranks)
    return number
