"""The steps that give each shard a file of its own signals. Pages never move; keys and rows do.

    list keys (a shard) ─► gather keys (a group of shards) ─┐
    bucket rows (a side file) ──────────────────────────────┴► join (buckets) ─► deal (a group)

Each step holds a bounded part of the data, and publishes its result by rename.
"""

import heapq
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import msgpack

from indexer.common.storage import fingerprint, publishing
from indexer.document.shard import Shard
from indexer.passes.join.sections import read_sections, write_sections
from indexer.signals.kinds import (
    KEY_BYTES,
    MAX_ANCHORS,
    Kind,
    SideFile,
    is_address,
    key_of,
    page_names,
    site_names,
)
from indexer.signals.side_files import read_rows

BUCKETS = 4096
SPILL_BYTES = 64 * 2**20
"""About the memory that the rows of a side file take before they are written out."""

# Raise it when a side file gives other rows, or a shard other keys.
_FORMAT_VERSION = 2
_BYTES_A_ROW = 100


@dataclass(frozen=True)
class Join:
    """A set of side files, and where the files of their join lie."""

    scratch: Path
    side_files: tuple[SideFile, ...]
    uuid_prefix: str

    @cached_property
    def key(self) -> str:
        return fingerprint([(side.kind, side.file.key) for side in self.side_files])

    @property
    def _root(self) -> Path:
        return self.scratch / f"join-{_FORMAT_VERSION}" / fingerprint(self.uuid_prefix)

    def keys_path(self, shard: Shard) -> Path:
        """Without URLs and hosts where no side file has any, since that is less to list."""
        return self._root / ("all-keys" if self.uses_addresses else "id-keys") / shard.key

    @cached_property
    def uses_addresses(self) -> bool:
        """Known once the side files have been read."""
        return any(self._contents(side_file)["addresses"] for side_file in self.side_files)

    def keys(self, page_id: str, url: str) -> list[bytes]:
        """The most specific first."""
        if not self.uses_addresses:
            return [key_of(page_id, self.uuid_prefix)]
        names = page_names(page_id, url)
        return [key_of(name, self.uuid_prefix) for name in (*names, *site_names(names[-1]))]

    def rows_folder(self, side_file: SideFile) -> Path:
        return self._root / "rows" / f"{side_file.kind}-{side_file.file.key}"

    def has_rows(self, side_file: SideFile) -> bool:
        return (self.rows_folder(side_file) / "complete").exists()

    def row_files(self, side_file: SideFile) -> list[Path]:
        folder = self.rows_folder(side_file)
        return [folder / str(spill) for spill in range(self._contents(side_file)["spills"])]

    def _contents(self, side_file: SideFile) -> Any:
        return json.loads((self.rows_folder(side_file) / "complete").read_bytes())

    def work_folder(self, shards: Sequence[Shard]) -> Path:
        return self._root / "work" / fingerprint(self.key, [shard.key for shard in shards])

    def signals_path(self, shard: Shard) -> Path:
        return self._root / "signals" / self.key / shard.key


def _bucket(key: bytes) -> int:
    return key[0] << 4 | key[1] >> 4


def list_keys(join: Join, shard: Shard, keys: Iterable[bytes]) -> None:
    with publishing(join.keys_path(shard)) as file:
        file.write(b"".join(set(keys)))


def bucket_rows(join: Join, side_file: SideFile, on_read: Callable[[int], None]) -> None:
    folder, rows = join.rows_folder(side_file), read_rows(side_file, on_read)
    addresses = False
    for spill in count():
        buckets: list[list[Any]] = [[] for _ in range(BUCKETS)]
        held = 0
        for name, value, times in rows:
            key, addresses = key_of(name, join.uuid_prefix), addresses or is_address(name)
            buckets[_bucket(key)] += key, value if times == 1 else (value, times)
            held += _BYTES_A_ROW + (len(value) + 50 if isinstance(value, str) else 0)
            if held >= SPILL_BYTES:
                break
        write_sections(folder / str(spill), buckets)
        if held < SPILL_BYTES:
            with publishing(folder / "complete") as file:
                file.write(json.dumps({"spills": spill + 1, "addresses": addresses}).encode())
            return


def gather_keys(join: Join, shards: Sequence[Shard], output: Path) -> None:
    buckets: list[list[Any]] = [[] for _ in range(BUCKETS)]
    for number, shard in enumerate(shards):
        keys = join.keys_path(shard).read_bytes()
        for start in range(0, len(keys), KEY_BYTES):
            key = keys[start : start + KEY_BYTES]
            buckets[_bucket(key)] += key, number
    write_sections(output, buckets)


def join_buckets(join: Join, buckets: range, groups: Sequence[Path], output: Path) -> None:
    """Write a section for each group, and a last one that lists the side files that matched."""
    signals: dict[bytes, dict[str, Any] | None] = {
        key: None for group in groups for key, _ in _pairs(group, buckets)
    }
    matched = set()
    for number, side_file in enumerate(join.side_files):
        kind, add = side_file.kind.value, _ADD[side_file.kind]
        for path in join.row_files(side_file):
            for key, value in _pairs(path, buckets):
                if key in signals:
                    known = signals[key] = signals[key] or {}
                    known[kind] = add(known.get(kind), value)
                    matched.add(number)
    packed = {key: _pack(known) for key, known in signals.items() if known}
    del signals
    sections: list[list[Any]] = [
        [(shard, key, packed[key]) for key, shard in _pairs(group, buckets) if key in packed]
        for group in groups
    ]
    write_sections(output, [*sections, sorted(matched)])


def matched_side_files(join: Join, joined: Iterable[Path], groups: int) -> set[SideFile]:
    return {
        join.side_files[number]
        for path in joined
        for section in read_sections(path, range(groups, groups + 1))
        for number in section
    }


def deal_signals(join: Join, group: int, shards: Sequence[Shard], joined: Iterable[Path]) -> None:
    signals: defaultdict[int, dict[bytes, bytes]] = defaultdict(dict)
    for path in joined:
        for section in read_sections(path, range(group, group + 1)):
            for number, key, packed in section:
                signals[number][key] = packed
    for number, shard in enumerate(shards):
        with publishing(join.signals_path(shard)) as file:
            msgpack.pack(signals.pop(number, {}), file)


def _pairs(path: Path, buckets: range) -> Iterator[tuple[bytes, Any]]:
    for section in read_sections(path, buckets):
        yield from zip(section[::2], section[1::2], strict=True)


def _count_anchor(counts: dict[str, int] | None, row: Any) -> dict[str, int]:
    text, times = (row, 1) if isinstance(row, str) else row
    counts = counts or {}
    counts[text] = counts.get(text, 0) + times
    return counts


_ADD: dict[Kind, Callable[[Any, Any], Any]] = {
    Kind.SPAM: lambda _, latest: latest,
    # ClueWeb09 lists a page once for each of its duplicates.
    Kind.PAGE_RANK: lambda total, rank: rank if total is None else total + rank,
    Kind.ANCHORS: _count_anchor,
}


def _pack(signals: dict[str, Any]) -> bytes:
    counts: dict[str, int] | None = signals.get(Kind.ANCHORS)
    if counts:
        # Equally common anchors keep the order of the file.
        signals[Kind.ANCHORS.value] = heapq.nlargest(MAX_ANCHORS, counts, key=counts.__getitem__)
    packed: bytes = msgpack.packb(signals)
    signals.clear()
    return packed
