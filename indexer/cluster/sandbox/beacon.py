"""A few bytes of shared memory in which a task shows where it is. They outlive its process."""

import mmap
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple, TypeVar

from indexer.common.bursts import Item, in_bursts
from indexer.common.storage import fingerprint

Record = TypeVar("Record")

_NUMBER = struct.Struct("q")
_POSITION, _PAGES, _RECORD = (place * _NUMBER.size for place in range(3))
BEACON_BYTES = 3 * _NUMBER.size


class Sighting(NamedTuple):
    position: int
    pages: int
    record: int
    """The number of the record that is being worked on, from 1. 0 while reading or sending.

    Below 0, it stands for documents that an enricher has.
    """


def look_at(memory: mmap.mmap) -> Sighting:
    return Sighting(*struct.unpack("3q", memory))


class Beacon:
    def __init__(self, memory: mmap.mmap, poisoned: Mapping[int, str]) -> None:
        """`poisoned` has the records that ended earlier attempts at this task, with reasons."""
        self.pages = 0
        self._memory, self._poisoned = memory, poisoned
        self._numbers, self._record = count(1), 0

    def reached(self, position: int) -> None:
        _NUMBER.pack_into(self._memory, _POSITION, position)

    def watch(
        self, records: Iterable[Record], fail: Callable[[Record, str], None]
    ) -> Iterator[Record]:
        """Passes over those that ended earlier attempts, and tells `fail` why."""
        for record, number in zip(records, self._numbers, strict=False):
            if number in self._poisoned:
                fail(record, f"The record was given up: {self._poisoned[number]}")
                continue
            self._show(number)
            yield record
            self.rest()

    def in_bursts(self, items: Iterable[Item], size: Callable[[Item], int]) -> Iterator[Item]:
        """While the next stage has an item, the record that it came from is shown again."""
        numbered = ((item, self._record) for item in items)
        for item, record in in_bursts(numbered, lambda each: size(each[0])):
            self._show(record)
            yield item
            self.rest()

    def page_done(self) -> None:
        """What follows is the sink's doing, however long it takes."""
        self.pages += 1
        _NUMBER.pack_into(self._memory, _PAGES, self.pages)
        self.rest()

    def rest(self) -> None:
        """No record is to blame for what follows."""
        self._show(0)

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        self._show(_number_of(name))
        yield
        self.rest()

    def ended_by(self, name: str) -> str | None:
        """Why an earlier attempt of this name ended its process."""
        return self._poisoned.get(_number_of(name))

    def _show(self, record: int) -> None:
        self._record = record
        _NUMBER.pack_into(self._memory, _RECORD, record)


def _number_of(name: str) -> int:
    return -1 - (int(fingerprint(name), 16) >> 2)
