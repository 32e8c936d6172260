"""What the index has for each document, in parts. Each is written by a task of its own."""

from collections.abc import Iterator
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from indexer.cluster.sandbox.beacon import Beacon
from indexer.cluster.stages import Pool
from indexer.common.storage import publishing
from indexer.passes.exchange import Inbox, deliver, one_each, send_rows
from indexer.passes.tasks import run_tasks
from indexer.postings.building.spans import Corpus, Span
from indexer.postings.storage.catalogue import Record, scan_records, write_records
from indexer.postings.storage.container import Container, Draft
from indexer.postings.storage.groups import groups_of, write_groups
from indexer.postings.storage.numbers import Floats, Numbers
from indexer.postings.storage.streams import scan_lists
from indexer.postings.weights import tfidf_weights

PART_DOCUMENTS = 2**14
"""A multiple of the records in a block."""
SQUARES_AT_ONCE = 2**20

_SQUARE = np.dtype([("place", "<u2"), ("square", "<f8")])


class _Part(NamedTuple):
    spans: list[Span]
    has_groups: bool
    squares: Inbox
    output: Path


def send_squares(lists: Draft, documents: int, stem: Path) -> list[Path]:
    """A norm is the length of a TF-IDF vector, which needs the df that only the merge has found."""
    sent = []
    for number, (owners, squares) in enumerate(_squares(lists, documents)):
        if documents <= len(owners):  # Then one sum for each document is less to send.
            squares = np.bincount(owners, squares, documents).astype(float)
            owners = np.arange(documents)
        rows = np.empty(len(owners), _SQUARE)
        parts, rows["place"] = np.divmod(owners, PART_DOCUMENTS)
        rows["square"] = squares
        sent.append(stem.with_suffix(f".squares-{number}"))
        send_rows(sent[-1], parts, rows)
    return sent


def _squares(draft: Draft, documents: int) -> Iterator[tuple[Numbers, Floats]]:
    owners, squares, held = list[Numbers](), list[Floats](), 0
    for lists, dfs in scan_lists(draft, positions=False):
        owners.append(lists.documents)
        squares.append(tfidf_weights(lists.counts, dfs.repeat(lists.sizes), documents) ** 2)
        if (held := held + len(lists.documents)) >= SQUARES_AT_ONCE:
            yield np.concatenate(owners), np.concatenate(squares)
            owners, squares, held = [], [], 0
    if held:
        yield np.concatenate(owners), np.concatenate(squares)


def list_documents(pool: Pool, corpus: Corpus, squares: list[Path], folder: Path) -> list[Path]:
    """Returns the parts."""
    blocks = corpus.blocks(PART_DOCUMENTS)
    inboxes = deliver(pool, squares, one_each(range(len(blocks))), folder)
    parts = [
        _Part(spans, corpus.has_groups, inboxes[number], folder / f"documents-{number}")
        for number, spans in enumerate(blocks)
    ]
    run_tasks(pool, "Listing documents", write_documents, parts)
    for used in {*squares, *(path for inbox in inboxes for path in inbox.files)}:
        used.unlink()
    return [part.output for part in parts]


def write_documents(_job: object, part: _Part, _: Beacon) -> None:
    def records() -> Iterator[Record]:
        for span in part.spans:
            with Container(span.path) as run:
                if part.has_groups:
                    write_groups(draft, groups_of(run, span.documents)[span.kept])
                yield from compress(scan_records(run, span.documents), span.kept)

    with publishing(part.output) as file, Draft(part.output.parent) as draft:
        facts = write_records(draft, records(), keys=False)
        squares = np.zeros(facts["documents"], "<f8")
        for piece in part.squares.pieces():
            rows = np.frombuffer(piece, _SQUARE)
            np.add.at(squares, rows["place"], rows["square"].copy())
        draft["norms"].write(np.sqrt(squares, out=squares).data)
        draft.save(file, facts)
