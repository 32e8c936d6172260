"""A file of numbered sections, of which a reader takes only a range.

One such file for each writer keeps the join's files near writers plus readers, not their product.
"""

import struct
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import msgpack

from indexer.common.storage import publishing


def write_sections(path: Path, sections: Sequence[list[Any]]) -> None:
    packed = [msgpack.packb(section) if section else b"" for section in sections]
    offsets = list(accumulate(map(len, packed), initial=8 * (len(packed) + 1)))
    with publishing(path) as file:
        file.write(struct.pack(f"<{len(offsets)}Q", *offsets))
        file.writelines(packed)


def read_sections(path: Path, wanted: range) -> Iterator[list[Any]]:
    with path.open("rb") as file:
        file.seek(8 * wanted.start)
        offsets = struct.unpack(f"<{len(wanted) + 1}Q", file.read(8 * (len(wanted) + 1)))
        file.seek(offsets[0])
        for start, end in pairwise(offsets):
            if end > start:
                yield msgpack.unpackb(file.read(end - start))
