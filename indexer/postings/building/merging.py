"""Merges the lists of sorted runs, a bounded number at a time."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from indexer.common.parts import in_parts
from indexer.postings.building.duplicates import revisions_of, write_revisions
from indexer.postings.building.spans import Corpus, Run
from indexer.postings.storage.catalogue import scan_records, write_records
from indexer.postings.storage.container import Container, Draft, damaged
from indexer.postings.storage.groups import groups_of, write_groups
from indexer.postings.storage.lists import Lists, merged
from indexer.postings.storage.streams import scan_lists, write_lists
from indexer.postings.storage.terms import ALL_TERMS, TermRange

FAN_IN = 24


def merge_lists(runs: Sequence[Run], draft: Draft, terms: TermRange = ALL_TERMS) -> dict[str, int]:
    def stretches(run: Run, file: Container) -> Iterator[Lists]:
        try:
            for lists, _ in scan_lists(file, wanted=terms):
                yield lists.renumbered(run.first, run.dropped)
        except EOFError:
            raise damaged(run.path) from None

    with ExitStack() as stack:
        files = [stack.enter_context(Container(run.path)) for run in runs]
        return write_lists(draft, merged(list(map(stretches, runs, files))))


def merge_runs(paths: list[Path], to: BinaryIO, scratch: Path) -> None:
    """Into one longer run, in this process. The given ones are used up."""
    with TemporaryDirectory(dir=scratch) as folder:
        while len(paths) > FAN_IN:
            batches = list(in_parts(paths, FAN_IN))
            paths = [Path(folder, f"{len(batches)}-{n}") for n in range(len(batches))]
            for batch, longer in zip(batches, paths, strict=True):
                with longer.open("wb") as file:
                    _merge_at_once(batch, file, scratch)
        _merge_at_once(paths, to, scratch)


def _merge_at_once(paths: list[Path], to: BinaryIO, scratch: Path) -> None:
    corpus = Corpus.of(paths)
    with ExitStack() as stack, Draft(scratch) as draft:
        files = [stack.enter_context(Container(path)) for path in paths]
        records = (record for file in files for record in scan_records(file))
        facts: dict[str, Any] = write_records(draft, records, keys=True)
        for file in files:
            documents = range(file.facts["documents"])
            write_revisions(draft, revisions_of(file, documents))
            if corpus.has_groups:
                write_groups(draft, groups_of(file, documents))
        draft.save(to, facts | merge_lists(corpus.runs(), draft))
    for path in paths:
        path.unlink()
