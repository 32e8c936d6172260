"""A shard's results: each page's group, in the order of its table."""

import os
import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np
from xxhash import xxh3_128

from indexer.common.storage import publishing
from indexer.passes.duplicates.blocks import Blocks
from indexer.passes.duplicates.rounds import SIGNATURES, leaders_of
from indexer.passes.duplicates.signatures import SIGNATURE, Rows

_RESULT = np.dtype([("key", "<u8"), ("group", "<u8", 2), ("is_dropped", "?")])
_ROW = struct.Struct("<Q16s?")
_ROWS_AT_ONCE = 2**12


def write_results(blocks: Blocks, pages: range, drops: bool, path: Path) -> str:
    """Returns their digest."""
    digest = xxh3_128()
    with publishing(path) as file:
        for start in range(0, len(pages), _ROWS_AT_ONCE):
            rows = _results(blocks, pages[start : start + _ROWS_AT_ONCE], drops).tobytes()
            digest.update(rows)
            file.write(rows)
    return digest.hexdigest()


def _results(blocks: Blocks, pages: range, drops: bool) -> Rows:
    own = blocks.look_up(SIGNATURES, SIGNATURE, np.arange(pages.start, pages.stop))
    leaders = blocks.look_up(SIGNATURES, SIGNATURE, leaders_of(blocks, pages))
    results = np.empty(len(pages), _RESULT)
    # Under its leader's content hash, a group also collapses with exact copies that have no group.
    results["key"], results["group"] = own["key"], leaders["hash"]
    # Of one page in several inputs, the destination knows best which to keep.
    results["is_dropped"] = drops & (own["identity"] != leaders["identity"])
    return results


def find_result(file: BinaryIO, key: int) -> tuple[str, bool] | None:
    """The group, and whether the page is left out. Mostly it is in the file's next row."""
    here = file.tell()
    if (row := file.read(_ROW.size)) and (result := _ROW.unpack(row))[0] == key:
        return result[1].hex(), result[2]
    for start in (here, 0):
        file.seek(start)
        while rows := file.read(_ROWS_AT_ONCE * _ROW.size):
            for place in np.flatnonzero(np.frombuffer(rows, _RESULT)["key"] == key).tolist():
                file.seek(place * _ROW.size - len(rows), os.SEEK_CUR)
                return find_result(file, key)
    file.seek(here)
    return None
