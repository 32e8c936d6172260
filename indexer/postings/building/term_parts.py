"""The index's lists in parts. Each has a range of terms, and is merged by a task of its own."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from indexer.cluster.sandbox.beacon import Beacon
from indexer.cluster.stages import Pool
from indexer.common.storage import publishing
from indexer.passes.relays import plan_relays
from indexer.passes.tasks import run_tasks
from indexer.postings.building import merging
from indexer.postings.building.document_parts import send_squares
from indexer.postings.building.spans import Corpus, Run
from indexer.postings.storage.container import Container, Draft
from indexer.postings.storage.terms import TermRange, Terms

PART_BYTES = 4 * 2**20
"""About what a task reads of the runs, unless one term has more."""

_SAMPLES_A_PART = 32


class _Merge(NamedTuple):
    runs: list[Run]
    terms: TermRange
    output: Path
    documents: int | None = None
    """Of the index, if the output is a part of it."""


def merge_terms(pool: Pool, corpus: Corpus, folder: Path) -> tuple[list[Path], list[Path]]:
    """Returns the parts, and the files in which they send their shares of the norms."""
    firsts = _first_terms(corpus.paths)
    runs = {run.path: run for run in corpus.runs()}

    def merge_of(inputs: list[Path], parts: range, output: Path) -> _Merge:
        terms = TermRange(firsts[parts.start], *firsts[parts.stop : parts.stop + 1])
        return _Merge([runs.get(path) or Run(path) for path in inputs], terms, output)

    rounds, inputs = plan_relays(list(corpus.paths), len(firsts), merging.FAN_IN, folder)
    last = [
        merge_of(own, range(n, n + 1), folder / f"terms-{n}")._replace(documents=corpus.size)
        for n, own in enumerate(inputs)
    ]
    for merges in [*([merge_of(*relay) for relay in relays] for relays in rounds), last]:
        sent = run_tasks(pool, "Merging", merge_part, merges)
        for used in {run.path for each in merges for run in each.runs} - runs.keys():
            used.unlink()
    return [each.output for each in last], [path for own in sent for path in own]


def merge_part(_job: object, merge: _Merge, _: Beacon) -> list[Path]:
    runs, terms, output, documents = merge
    with publishing(output) as file, Draft(output.parent) as draft:
        facts = merging.merge_lists(runs, draft, terms)
        sent = send_squares(draft, documents, output) if documents else []
        draft.save(file, facts)
    return sent


def _first_terms(paths: Sequence[Path]) -> list[str]:
    """Of parts with about equal work. They depend on the runs alone."""
    # Even steps would meet the same terms in all runs of one size.
    chance, step = random.Random(0), PART_BYTES / _SAMPLES_A_PART
    sample, ahead = [], 0.0
    for path in paths:
        with Container(path) as run:
            terms = Terms(run)
            total = terms.work_before(terms.blocks)
            while ahead < total:
                sample.append(terms.term_at(ahead))
                ahead += step * (0.5 + chance.random())
            ahead -= total
    sample.sort()
    parts = -(-len(sample) // _SAMPLES_A_PART)
    return sorted({"", *(sample[len(sample) * part // parts] for part in range(1, parts))})
