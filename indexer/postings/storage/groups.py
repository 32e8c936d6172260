"""The column that tells near copies. An index in which no document has a group lacks it."""

from collections.abc import Iterable

import numpy as np
from xxhash import xxh3_64_intdigest

from indexer.postings.storage.container import Container, Draft
from indexer.postings.storage.numbers import Numbers

GROUPS = "groups"
GROUP = np.dtype("<i8")


def group_number(name: str) -> int:
    """Above 0, which stands for no group."""
    return xxh3_64_intdigest(name.encode(errors="surrogatepass")) >> 1 | 1 if name else 0


def has_groups(container: Container) -> bool:
    return bool(container.section(GROUPS).size)


def groups_of(run: Container) -> Numbers:
    if not has_groups(run):
        return np.zeros(run.facts["documents"], GROUP)
    section = run.section(GROUPS)
    return np.frombuffer(section.read(0, section.size), GROUP)


def write_groups(draft: Draft, pieces: Iterable[Numbers]) -> None:
    draft[GROUPS].writelines(piece.astype(GROUP).tobytes() for piece in pieces)
