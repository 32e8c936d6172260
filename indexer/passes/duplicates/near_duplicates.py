"""Near-duplicates as a pass: it schedules the steps, and gives documents their groups."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, count, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from indexer.cluster.sandbox.beacon import Beacon
from indexer.cluster.stages import Pool
from indexer.common.storage import draft_of
from indexer.document.document import Document
from indexer.document.tally import Skip, Tally
from indexer.passes.corpus import CorpusPass, Table
from indexer.passes.duplicates import rounds
from indexer.passes.duplicates.blocks import Blocks
from indexer.passes.duplicates.results import find_result, write_results
from indexer.passes.duplicates.rounds import SIGNATURES, Part, Round, Step
from indexer.passes.duplicates.signatures import SIGNATURE, key_of, signature
from indexer.passes.exchange import deliver, one_each
from indexer.passes.grouping import grouped
from indexer.passes.tasks import as_finished, run_tasks

FOLDER = "near-duplicates-1"
"""Raise its number when a page gives another signature, or signatures give other groups."""
BLOCK_PAGES = 2**15

_NOT_COMPARED = "The page was not compared with the others, since it gave no document at that time"


@dataclass(frozen=True)
class NearDuplicates(CorpusPass):
    subject = "groups of near copies"

    def row_of(self, document: Document) -> bytes:
        return signature(document)

    def reduce(self, pool: Pool, tables: list[Table], work: Path) -> list[str]:
        starts = list(accumulate((table.pages for table in tables), initial=0))
        spans = [range(*each) for each in pairwise(starts)]
        blocks = Blocks(work / str(BLOCK_PAGES), starts[-1], BLOCK_PAGES)
        run_tasks(pool, "Gathering signatures", gather, _pieces(blocks, tables, spans))
        _find_leaders(pool, blocks)
        sizes = {number: len(span) for number, span in enumerate(spans)}
        deals = [
            _Deal(self, blocks, {number: spans[number] for number in numbers})
            for numbers, _ in grouped(sizes, BLOCK_PAGES)
        ]
        dealt = run_tasks(pool, "Dealing out groups", deal, deals)
        names = {number: name for each in dealt for number, name in each.items()}
        return [names[number] for number in sizes]

    def apply(
        self, documents: Iterable[Document], results: str, tally: Tally
    ) -> Iterator[Document]:
        with self.results_path(results).open("rb") as file:
            for document in documents:
                if not (result := find_result(file, key_of(document))):
                    tally.fail(document.origin, document.id, _NOT_COMPARED)
                    continue
                document.duplicate_group, is_dropped = result
                if is_dropped:
                    tally.skip(Skip.NEAR_DUPLICATE)
                else:
                    yield document


def _find_leaders(pool: Pool, blocks: Blocks) -> None:
    waiting = {block: len(blocks.pages_of(block)) for block in blocks.numbers}
    for number in count():
        if not waiting:
            return
        this = Round(blocks, number, -(-sum(waiting.values()) // blocks.size))
        steps = [Step(this, block) for block in sorted(waiting)]
        _compare(pool, this, steps)
        settled = as_finished(pool, "Forming groups", rounds.settle, steps)
        waiting = {step.block: pages for step, pages in settled if pages}


def _compare(pool: Pool, this: Round, steps: list[Step]) -> None:
    offered = [this.path("offered", step.block) for step in steps]
    unoffered = [step for step, path in zip(steps, offered, strict=True) if not path.exists()]
    run_tasks(pool, "Sorting signatures", rounds.offer, unoffered)

    inboxes = deliver(pool, offered, one_each(range(this.parts)), this.blocks.folder)
    elected = [this.path("elected", part) for part in range(this.parts)]
    parts = [Part(this, n, inbox) for n, inbox in enumerate(inboxes) if not elected[n].exists()]
    run_tasks(pool, "Finding similar pages", rounds.elect, parts)

    inboxes = deliver(pool, elected, one_each(step.block for step in steps), this.blocks.folder)
    uncompared = [
        step._replace(inbox=inbox)
        for step, inbox in zip(steps, inboxes, strict=True)
        if not this.path("leads", step.block).exists()
    ]
    run_tasks(pool, "Comparing similar pages", rounds.compare, uncompared)


class _Pieces(NamedTuple):
    blocks: Blocks
    block: int
    rows: list[tuple[Path, range]]


def _pieces(blocks: Blocks, tables: list[Table], spans: list[range]) -> list[_Pieces]:
    """Of the blocks that are not gathered yet."""
    found = [_Pieces(blocks, block, []) for block in blocks.numbers]
    for table, span in zip(tables, spans, strict=True):
        for each in found[span.start // blocks.size : -(-span.stop // blocks.size)]:
            pages = blocks.pages_of(each.block)
            own = range(max(pages.start - span.start, 0), min(pages.stop, span.stop) - span.start)
            each.rows.append((table.path, own))
    return [each for each in found if not blocks.path(SIGNATURES, each.block).exists()]


def gather(_job: object, pieces: _Pieces, _: Beacon) -> None:
    rows = [
        np.fromfile(path, SIGNATURE, len(own), offset=own.start * SIGNATURE.itemsize)
        for path, own in pieces.rows
    ]
    pieces.blocks.write(SIGNATURES, pieces.block, np.concatenate(rows))


class _Deal(NamedTuple):
    owner: NearDuplicates
    blocks: Blocks
    spans: dict[int, range]
    """The pages of each table, by its number."""


def deal(_job: object, own: _Deal, _: Beacon) -> dict[int, str]:
    names = {}
    for number, pages in own.spans.items():
        draft = draft_of(own.blocks.path("results", number))
        names[number] = write_results(own.blocks, pages, own.owner.drops, draft)
        path = own.owner.results_path(names[number])
        path.parent.mkdir(exist_ok=True)
        draft.replace(path)
    return names
