"""Schedules the steps from link files to side files.

link files ─► number nodes ─► sort links ─┬► pack blocks ─► rounds of PageRank ─┐
                                          └──────── names and anchors ──────────┴► write parts
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from indexer.cluster.sandbox.beacon import Beacon
from indexer.cluster.stages import Item, Pool, Result, Stage
from indexer.common.errors import ClusterError, InputError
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
    blocks = min(nodes.size, max(1, math.ceil(links / TASK_EDGES)))
    parts = math.ceil((sum(weights.values()) - links) / TASK_EDGES)
    layout = Layout(work, nodes, blocks, parts, TASK_EDGES)

    groups = [
        Group(layout, number, members)
        for number, (members, _) in enumerate(grouped(weights, TASK_EDGES))
    ]
    spilled = {group.number: n for group, n in _run(pool, "Sorting links", sort_links, groups)}
    layout = layout._replace(spills=[spilled[group.number] for group in groups])

    to_pack = [Block(layout, number) for number in range(blocks)]
    edges = sum(count for _, count in _run(pool, "Building the graph", pack_block, to_pack))
    list(_run(pool, "Counting links", count_degrees, [layout]))

    def run_round(number: int, flows: list[Flow]) -> Iterator[tuple[Flow, Rows]]:
        if edges < TASK_EDGES // 4:  # Handing the tasks out would take longer than doing them.
            return ((flow, sum_inflow(None, flow, None)) for flow in flows)
        return _run(pool, f"Ranking, round {number}", sum_inflow, flows)

    rounds = iterate(layout, run_round)

    to_write = [Part(layout, number, output) for number in range(parts)]
    anchored = sum(count for _, count in _run(pool, "Writing side files", write_part, to_write))
    if not anchored:  # `anchortexts` refuses a folder without a file.
        write_lines(output / ANCHORS_FOLDER, 0, [ANCHORS_HEADER])
    return Figures(
        nodes=nodes.size,
        links=edges,
        redirects=nodes.redirects,
        pages_with_anchors=anchored,
        rounds=rounds,
    )


def _run(
    pool: Pool, title: str, task: Callable[[Any, Item, Beacon], Result], items: list[Item]
) -> Iterator[tuple[Item, Result]]:
    stage = Stage(title, task, size=lambda _: 1, subject=lambda _: "the link graph")
    for item, result in pool.map(stage, items):
        if isinstance(result, InputError):
            raise ClusterError(str(result))
        yield item, result
