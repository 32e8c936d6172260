"""The column that tells near copies. An index in which no document has a group lacks it."""

import numpy as np
from xxhash import xxh3_64_intdigest

from indexer.postings.storage.container import Container, Draft
from indexer.postings.storage.numbers import Numbers

GROUPS = "groups"
GROUP = np.dtype("<i8")


def group_number(name: str) -> int:
    """Above 0, which stands for no group."""
    return xxh3_64_intdigest(name.encode(errors="surrogatepass")) >> 1 | 1 if name else 0


def groups_of(run: Container, documents: range) -> Numbers:
    return run.section(GROUPS).rows(GROUP, documents)


def write_groups(draft: Draft, groups: Numbers) -> None:
    draft[GROUPS].write(groups.astype(GROUP).tobytes())
