"""The corpus's pages, numbered through and cut into blocks, whatever the sizes of its shards.

A task holds one block, and looks up single rows of the others.
"""

import mmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from indexer.common.storage import publishing
from indexer.passes.duplicates.signatures import Rows
from indexer.passes.grouping import runs


class Blocks(NamedTuple):
    folder: Path
    pages: int
    size: int
    """The pages in each block but the last."""

    @property
    def numbers(self) -> range:
        return range(-(-self.pages // self.size))

    def pages_of(self, block: int) -> range:
        return range(block * self.size, min((block + 1) * self.size, self.pages))

    def path(self, name: str, block: int) -> Path:
        return self.folder / f"{name}-{block}"

    def write(self, name: str, block: int, rows: Rows) -> None:
        with publishing(self.path(name, block)) as file:
            file.write(rows.view(np.uint8).data)

    def read(self, name: str, block: int, kind: np.dtype[Any]) -> Rows:
        return np.fromfile(self.path(name, block), kind)

    def look_up(self, name: str, kind: np.dtype[Any], pages: Rows) -> Rows:
        """These pages' rows, in files that have a row for each page."""
        distinct, places = np.unique(pages, return_inverse=True)
        found = np.empty(len(distinct), kind)
        for block, own in runs(distinct // self.size):
            with (
                self.path(name, block).open("rb") as file,
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped,
            ):
                found[own] = np.frombuffer(mapped, kind)[distinct[own] % self.size]
        return found[places]
