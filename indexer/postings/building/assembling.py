"""The merge of all runs into the index. Tasks write parts, which the driver puts end to end.

duplicates ─► parts with ranges of terms ─► parts with ranges of documents ─► the index
"""

import secrets
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from indexer.cluster.stages import Pool
from indexer.postings.building.document_parts import list_documents
from indexer.postings.building.duplicates import superseded
from indexer.postings.building.spans import Corpus
from indexer.postings.building.term_parts import merge_terms
from indexer.postings.storage.catalogue import COLUMNS
from indexer.postings.storage.container import Container, write_container
from indexer.postings.storage.dictionary import INDEXED
from indexer.postings.storage.groups import GROUPS

_FIGURES = ("documents", "ranked", "terms", "postings", "occurrences")


def merge_index(paths: Sequence[Path], to: BinaryIO, scratch: Path, pool: Pool) -> dict[str, Any]:
    """Leaves one document for each id. Returns the index's figures."""
    # A task of an earlier call may still be writing.
    folder, corpus = scratch / secrets.token_hex(4), Corpus.of(paths)
    corpus = corpus._replace(dropped=superseded(pool, corpus, folder))
    of_terms, squares = merge_terms(pool, corpus, folder)
    of_documents = list_documents(pool, corpus, squares, folder)

    figures, languages = Counter[str](), dict[tuple[str, ...], int]()
    for part in _opened([*of_documents, *of_terms]):
        figures.update({name: part.facts.get(name, 0) for name in _FIGURES})
        for language in part.facts.get("languages", ()):
            languages.setdefault(tuple(language), len(languages))
    columns = [*COLUMNS, "norms", *([GROUPS] if corpus.has_groups else [])]
    sections = {
        **{name: _joined(of_documents, name) for name in ("records", *columns)},
        "languages": _renumbered(of_documents, languages.__getitem__),
        "record_index": _shifted(of_documents, "record_index", 1),
        **{name: _joined(of_terms, name) for name in INDEXED},
        "term_index": _shifted(of_terms, "term_index", len(INDEXED)),
    }
    facts = {**figures, "languages": list(languages)}
    write_container(to, sections, facts)
    return facts | {"duplicates": len(corpus.dropped)}


def _opened(paths: list[Path]) -> Iterator[Container]:
    for path in paths:
        with Container(path) as part:
            yield part


def _joined(paths: list[Path], name: str) -> Iterator[bytes]:
    return (piece for part in _opened(paths) for piece in part.section(name).pieces())


def _shifted(paths: list[Path], name: str, width: int) -> Iterator[bytes]:
    """Rows of offsets. A part's first row is all zeros, and its last has the ends."""
    before = np.zeros(width, "<i8")
    yield before.tobytes()
    for part in _opened(paths):
        rows = np.frombuffer(part.section(name).whole(), "<i8").reshape(-1, width) + before
        yield rows[1:].tobytes()
        before = rows[-1]


def _renumbered(paths: list[Path], number_of: Callable[[tuple[str, ...]], int]) -> Iterator[bytes]:
    kind = COLUMNS["languages"]
    for part in _opened(paths):
        numbers = np.array([number_of(tuple(each)) for each in part.facts["languages"]], kind)
        yield numbers[np.frombuffer(part.section("languages").whole(), kind)].tobytes()
