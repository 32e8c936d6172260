"""The steps that give each shard a file of its own signals. Pages never move; keys and rows do.

    list keys (a shard) ─► gather keys (a group of shards) ─┐
    cut (a side file) ─► sort rows (a portion) ─────────────┴► join (buckets) ─► deal (a group)

Each step holds a bounded part of the data, and publishes its result by rename.
"""

import heapq
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgpack

from indexer.common.storage import fingerprint, publishing
from indexer.document.shard import Shard
from indexer.passes.exchange import Inbox, send_messages
from indexer.signals.kinds import (
    KEY_BYTES,
    MAX_ANCHORS,
    Kind,
    SideFile,
    key_of,
    page_names,
    site_names,
)

BUCKETS = 4096

# Raise it when a side file gives other rows, or a shard other keys.
_FORMAT_VERSION = 3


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
        return self._root / "rows" / row_source(side_file)

    def has_rows(self, side_file: SideFile) -> bool:
        return (self.rows_folder(side_file) / "complete").exists()

    def row_files(self, side_file: SideFile) -> list[Path]:
        folder = self.rows_folder(side_file)
        return [folder / str(number) for number in range(self._contents(side_file)["portions"])]

    def _contents(self, side_file: SideFile) -> Any:
        return json.loads((self.rows_folder(side_file) / "complete").read_bytes())

    def work_folder(self, shards: Sequence[Shard]) -> Path:
        return self._root / "work" / fingerprint(self.key, [shard.key for shard in shards])

    def signals_path(self, shard: Shard) -> Path:
        return self._root / "signals" / self.key / shard.key


def row_source(side_file: SideFile) -> str:
    return f"{side_file.kind}-{side_file.file.key}"


def bucket_of(key: bytes) -> int:
    return key[0] << 4 | key[1] >> 4


def list_keys(join: Join, shard: Shard, keys: Iterable[bytes]) -> None:
    with publishing(join.keys_path(shard)) as file:
        file.write(b"".join(set(keys)))


def gather_keys(join: Join, group: int, shards: Sequence[Shard], output: Path) -> None:
    buckets: list[list[Any]] = [[] for _ in range(BUCKETS)]
    for number, shard in enumerate(shards):
        keys = join.keys_path(shard).read_bytes()
        for start in range(0, len(keys), KEY_BYTES):
            key = keys[start : start + KEY_BYTES]
            buckets[bucket_of(key)] += key, number
    send_messages(output, ((bucket, (group, own)) for bucket, own in enumerate(buckets) if own))


def join_buckets(keys: Inbox, rows: Inbox, groups: int, output: Path) -> None:
    """Sends each group its signals. The address after theirs gets the side files that matched."""
    signals: dict[bytes, dict[str, Any] | None] = {
        key: None for _, own in keys.messages() for key in own[::2]
    }
    matched = set()
    for source, own in rows.messages():
        kind = source.partition("-")[0]
        add = _ADD[kind]
        for key, value in _pairs(own):
            if key in signals:
                known = signals[key] = signals[key] or {}
                known[kind] = add(known.get(kind), value)
                matched.add(source)
    packed = {key: _pack(known) for key, known in signals.items() if known}
    del signals
    found: defaultdict[int, list[Any]] = defaultdict(list)
    for group, own in keys.messages():
        found[group] += [(shard, key, packed[key]) for key, shard in _pairs(own) if key in packed]
    send_messages(output, [*sorted(found.items()), (groups, sorted(matched))])


def matched_side_files(join: Join, joined: Sequence[Path], groups: int) -> set[SideFile]:
    matched = {each for own in Inbox(joined, range(groups, groups + 1)).messages() for each in own}
    return {side_file for side_file in join.side_files if row_source(side_file) in matched}


def deal_signals(join: Join, shards: Sequence[Shard], joined: Inbox) -> None:
    signals: defaultdict[int, dict[bytes, bytes]] = defaultdict(dict)
    for own in joined.messages():
        for number, key, packed in own:
            signals[number][key] = packed
    for number, shard in enumerate(shards):
        with publishing(join.signals_path(shard)) as file:
            msgpack.pack(signals.pop(number, {}), file)


def _pairs(flat: list[Any]) -> Iterator[tuple[bytes, Any]]:
    return zip(flat[::2], flat[1::2], strict=True)


def _count_anchor(counts: dict[str, int] | None, row: Any) -> dict[str, int]:
    text, times = (row, 1) if isinstance(row, str) else row
    counts = counts or {}
    counts[text] = counts.get(text, 0) + times
    return counts


_ADD: dict[str, Callable[[Any, Any], Any]] = {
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
