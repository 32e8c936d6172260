"""Merges sorted runs, a bounded number at a time, into a longer run or into the index."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from indexer.postings.building.duplicates import revisions_of, superseded, write_revisions
from indexer.postings.storage.catalogue import Record, scan_records, write_records
from indexer.postings.storage.container import Container, Draft, damaged
from indexer.postings.storage.groups import groups_of, has_groups, write_groups
from indexer.postings.storage.lists import Lists, merged
from indexer.postings.storage.numbers import Numbers
from indexer.postings.storage.streams import scan_lists, write_lists
from indexer.postings.weights import tfidf_weights

FAN_IN = 24

_NONE = np.empty(0, np.int64)


class _Run(NamedTuple):
    path: Path
    dropped: Numbers = _NONE


def merge_runs(paths: Sequence[Path], to: BinaryIO, scratch: Path) -> None:
    _merge(list(map(_Run, paths)), to, scratch, False, lambda occurrences: None)


def merge_index(
    paths: Sequence[Path], to: BinaryIO, scratch: Path, on_progress: Callable[[int, int], None]
) -> dict[str, Any]:
    """Leaves one document for each id. Returns the index's figures."""
    sizes, occurrences = [], 0
    for path in paths:
        with Container(path) as run:
            sizes.append(run.facts["documents"])
            occurrences += run.facts["occurrences"]
    dropped, firsts = superseded(paths, sum(sizes), scratch), np.cumsum([0, *sizes[:-1]])
    shares = np.split(dropped, dropped.searchsorted(firsts[1:]))
    runs = [_Run(p, own - first) for p, own, first in zip(paths, shares, firsts, strict=True)]
    rounds = next(rounds for rounds in range(1, 64) if FAN_IN**rounds >= len(runs))
    done, total = 0, rounds * occurrences + 1

    def advance(occurrences: int) -> None:
        nonlocal done
        on_progress(done := done + occurrences, total)

    return _merge(runs, to, scratch, True, advance) | {"duplicates": len(dropped)}


def _merge(
    runs: list[_Run], to: BinaryIO, scratch: Path, final: bool, advance: Callable[[int], None]
) -> dict[str, Any]:
    with TemporaryDirectory(dir=scratch) as name:
        folder = Path(name)
        while len(runs) > FAN_IN:
            groups = [runs[start : start + FAN_IN] for start in range(0, len(runs), FAN_IN)]
            runs = [_Run(folder / f"{len(groups)}-{n}") for n in range(len(groups))]
            for group, longer in zip(groups, runs, strict=True):
                with longer.path.open("wb") as file:
                    _merge_at_once(group, file, folder, False, advance)
                for used in (run.path for run in group if run.path.parent == folder):
                    used.unlink()
        return _merge_at_once(runs, to, folder, final, advance)


def _merge_at_once(
    runs: list[_Run], to: BinaryIO, scratch: Path, final: bool, advance: Callable[[int], None]
) -> dict[str, Any]:
    def records() -> Iterator[Record]:
        for run, file in zip(runs, files, strict=True):
            kept = np.ones(file.facts["documents"], bool)
            kept[run.dropped] = False
            yield from (each for each, stays in zip(scan_records(file), kept, strict=True) if stays)

    def stretches(run: _Run, file: Container, first: int) -> Iterator[Lists]:
        try:
            for lists, _ in scan_lists(file):
                advance(len(lists.position_gaps))
                yield lists.renumbered(first, run.dropped)
        except EOFError:
            raise damaged(run.path) from None

    with ExitStack() as stack, Draft(scratch) as draft:
        files = [stack.enter_context(Container(run.path)) for run in runs]
        sizes = [f.facts["documents"] - len(r.dropped) for r, f in zip(runs, files, strict=True)]
        firsts = np.cumsum([0, *sizes[:-1]]).tolist()
        facts = write_records(draft, records(), keys=not final)
        facts |= write_lists(draft, merged(list(map(stretches, runs, files, firsts))))
        if any(map(has_groups, files)):
            pairs = zip(runs, files, strict=True)
            write_groups(draft, (np.delete(groups_of(file), run.dropped) for run, file in pairs))
        if final:
            _write_norms(draft, facts["documents"])
        else:
            for run, file in zip(runs, files, strict=True):
                revisions = revisions_of(file, 0, file.facts["documents"])
                write_revisions(draft, np.delete(revisions, run.dropped))
        draft.save(to, facts)
        return facts


def _write_norms(draft: Draft, documents: int) -> None:
    """The length of each TF-IDF vector, which needs the df that only the merge has found."""
    squares = np.zeros(documents, "<f8")
    for lists, dfs in scan_lists(draft, positions=False):
        weights = tfidf_weights(lists.counts, dfs.repeat(lists.sizes), documents)
        np.add.at(squares, lists.documents, weights**2)
    draft["norms"].write(np.sqrt(squares, out=squares).data)
