"""Schedules the steps from link files to side files.

link files ─► number nodes ─► sort links ─┬► pack blocks ─► rounds of PageRank ─┐
                                          └──────── names and anchors ──────────┴► write parts
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from indexer.cluster.stages import Pool
from indexer.passes.exchange import deliver, one_each
from indexer.passes.grouping import grouped
from indexer.passes.links.link_files import LinkFile, Rows
from indexer.passes.links.nodes import Level, number_nodes
from indexer.passes.links.pagerank import (
    Block,
    Flow,
    count_degrees,
    iterate,
    pack_block,
    sum_inflow,
)
from indexer.passes.links.parts import ANCHORS_FOLDER, ANCHORS_HEADER, Part, write_lines, write_part
from indexer.passes.links.shuffle import TEXT_WEIGHT, Group, Layout, sort_links
from indexer.passes.tasks import OwnProcess, as_finished, run_tasks

TASK_EDGES = 2**22
"""About the edges that one task holds."""


@dataclass(kw_only=True)
class Figures:
    nodes: int = 0
    links: int = 0
    """Distinct, between two nodes, and not `nofollow`."""
    redirects: int = 0
    """Those that end at a page."""
    pages_with_anchors: int = 0
    rounds: int = 0


def analyse(pool: Pool, files: list[LinkFile], level: Level, work: Path, output: Path) -> Figures:
    """Needs at least one page. `work` must not exist yet."""
    nodes = number_nodes(files, level, work)
    weights = {file: file.links + TEXT_WEIGHT * (file.pages + file.anchors) for file in files}
    links = sum(file.links for file in files)
    blocks = max(1, math.ceil(links / TASK_EDGES))
    parts = math.ceil((sum(weights.values()) - links) / TASK_EDGES)
    layout = Layout(work, nodes, math.ceil(nodes.size / blocks), parts, TASK_EDGES)

    groups = [
        Group(layout, number, members)
        for number, (members, _) in enumerate(grouped(weights, TASK_EDGES))
    ]
    sorted_groups = run_tasks(pool, "Sorting links", sort_links, groups)
    spills = [spill for own in sorted_groups for spill in own]

    inboxes = deliver(pool, [spill.edges for spill in spills], one_each(layout.blocks), work)
    to_pack = [(Block(layout, number), inbox) for number, inbox in enumerate(inboxes)]
    edges = sum(run_tasks(pool, "Building the graph", pack_block, to_pack))
    run_tasks(pool, "Counting links", count_degrees, [layout])

    def run_round(number: int, flows: list[Flow]) -> Iterator[tuple[Flow, Rows]]:
        ranking = OwnProcess() if edges < TASK_EDGES // 4 else pool
        return as_finished(ranking, f"Ranking, round {number}", sum_inflow, flows)

    rounds = iterate(layout, run_round)

    receivers = list(map(layout.addresses_of, range(parts)))
    inboxes = deliver(pool, [spill.texts for spill in spills], receivers, work)
    to_write = [Part(layout, number, inbox, output) for number, inbox in enumerate(inboxes)]
    anchored = sum(run_tasks(pool, "Writing side files", write_part, to_write))
    if not anchored:  # `anchortexts` refuses a folder without a file.
        write_lines(output / ANCHORS_FOLDER, 0, [ANCHORS_HEADER])
    return Figures(
        nodes=nodes.size,
        links=edges,
        redirects=nodes.redirects,
        pages_with_anchors=anchored,
        rounds=rounds,
    )
