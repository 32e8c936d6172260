"""A pass in which a page's result depends on the documents of all batches.

`run/comparing` takes it through a run. A result is named by its content, so the ledger can tell
which finished shards a further input has outdated.
"""

import os
import struct
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

from xxhash import xxh3_64

from indexer.cluster.stages import Pool
from indexer.common.storage import publishing
from indexer.document.document import Document
from indexer.document.tally import Tally

_FOOTER = struct.Struct("<3Q")


class Table(NamedTuple):
    """A file with a row for each document of a shard, and then these figures."""

    path: Path
    pages: int
    failed: int
    """The pages that gave no document, and so have no row."""
    digest: int

    @classmethod
    def at(cls, path: Path) -> Self:
        with path.open("rb") as file:
            file.seek(-_FOOTER.size, os.SEEK_END)
            return cls(path, *_FOOTER.unpack(file.read()))


def write_table(path: Path, rows: Iterable[bytes], tally: Tally) -> None:
    digest, pages = xxh3_64(), 0
    with publishing(path) as file:
        for row in rows:
            file.write(row)
            digest.update(row)
            pages += 1
        file.write(_FOOTER.pack(pages, len(tally.failures), digest.intdigest()))


@dataclass(frozen=True)
class CorpusPass(ABC):
    """Made on the driver, and pickled for the workers."""

    folder: Path
    """Its own, in the scratch folder."""
    drops: bool
    """Whether it leaves pages out."""
    subject: ClassVar[str]
    """What it gives, as in "The groups of near copies have changed"."""

    @property
    def settings(self) -> dict[str, object]:
        """With the tables, they decide the results."""
        return {name: value for name, value in vars(self).items() if name != "folder"}

    @abstractmethod
    def row_of(self, document: Document) -> bytes:
        """On a worker, right after extraction."""

    @abstractmethod
    def reduce(self, pool: Pool, tables: list[Table], work: Path) -> list[str]:
        """On the driver. Returns the name of each table's results, which is their digest.

        `work` is a folder for files in between. It is the same when the reduction is resumed.
        """

    @abstractmethod
    def apply(
        self, documents: Iterable[Document], results: str, tally: Tally
    ) -> Iterator[Document]:
        """In the shard's own task. A retry brings only some of the shard's documents."""

    def results_path(self, results: str) -> Path:
        return self.folder / "results" / results
