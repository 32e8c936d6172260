"""Takes small tables from many tasks to many others, through files.

Each sender writes one file, with its pieces in the order of their addresses. A receiver takes a
range of addresses. If each of thousands of receivers opened the file of each sender, the work would
grow with the square of the data. So relays first merge the files, each for a few receivers.
"""

import heapq
import os
import struct
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import msgpack
import numpy as np
from numpy.typing import NDArray

from indexer.cluster.sandbox.beacon import Beacon
from indexer.cluster.stages import Pool
from indexer.common.storage import publishing
from indexer.passes.grouping import runs
from indexer.passes.relays import plan_relays
from indexer.passes.tasks import run_tasks

FAN_IN = 128
"""The most files that a task reads on average."""

# The pieces are followed by an entry for each: its address and its start. A last entry has their
# number and their end.
_ENTRY = struct.Struct("<QQ")
_JOINED_BYTES = 2**18

Piece = tuple[int, bytes]


def send(path: Path, pieces: Iterable[Piece]) -> None:
    """Addresses must not fall. Pieces for one address may arrive end to end, as one."""
    index, last, start, end = bytearray(), None, 0, 0
    with publishing(path) as file:
        for address, piece in pieces:
            if address != last or end - start >= _JOINED_BYTES:
                index += _ENTRY.pack(last := address, start := end)
            end += file.write(piece)
        file.write(index + _ENTRY.pack(len(index) // _ENTRY.size, end))


def send_messages(path: Path, messages: Iterable[tuple[int, object]]) -> None:
    pack = msgpack.Packer().pack
    send(path, ((address, pack(message)) for address, message in messages))


def send_rows(path: Path, addresses: NDArray[Any], rows: NDArray[Any]) -> None:
    """Each row has an address, in any order."""
    order = addresses.argsort(kind="stable")
    rows = rows[order]
    send(path, ((address, rows[own].tobytes()) for address, own in runs(addresses[order])))


class Inbox(NamedTuple):
    """What was sent to one address comes in the order of the senders."""

    files: Sequence[Path]
    addresses: range

    def pieces(self) -> Iterator[bytes]:
        return (piece for path in self.files for _, piece in _read(path, self.addresses))

    def rows(self, kind: np.dtype[Any]) -> NDArray[Any]:
        return np.frombuffer(b"".join(self.pieces()), kind)

    def messages(self) -> Iterator[Any]:
        unpacker = msgpack.Unpacker(max_buffer_size=0)
        for piece in self.pieces():
            unpacker.feed(piece)
            yield from unpacker


def deliver(pool: Pool, sent: list[Path], receivers: Sequence[range], folder: Path) -> list[Inbox]:
    """The receivers' ranges must rise. Relays write to `folder`, and resume from what is there."""
    if len(receivers) <= FAN_IN:
        return [Inbox(sent, addresses) for addresses in receivers]
    rounds, files = plan_relays(sent, len(receivers), FAN_IN, folder)
    for relays in rounds:
        work = [
            (Inbox(inputs, range(receivers[own[0]].start, receivers[own[-1]].stop)), output)
            for inputs, own, output in relays
            if not output.exists()
        ]
        run_tasks(pool, "Passing rows on", relay, work)
    return list(map(Inbox, files, receivers))


def one_each(addresses: Iterable[int]) -> list[range]:
    return [range(address, address + 1) for address in addresses]


def relay(_job: object, work: tuple[Inbox, Path], _: Beacon) -> None:
    (files, addresses), output = work
    send(output, heapq.merge(*(_read(path, addresses) for path in files), key=itemgetter(0)))


def _read(path: Path, addresses: range) -> Iterator[Piece]:
    with path.open("rb") as file:

        def entries(offset: int, count: int = 1) -> list[tuple[int, int]]:
            return list(_ENTRY.iter_unpack(os.pread(file.fileno(), count * _ENTRY.size, offset)))

        last = file.seek(-_ENTRY.size, os.SEEK_END)
        offsets = range(entries(last)[0][1], last, _ENTRY.size)
        first, stop = (
            bisect_left(offsets, address, key=lambda offset: entries(offset)[0][0])
            for address in (addresses.start, addresses.stop)
        )
        if first < stop:
            own = entries(offsets[first], stop - first + 1)
            file.seek(own[0][1])
            for (address, start), (_, end) in pairwise(own):
                yield address, file.read(end - start)
