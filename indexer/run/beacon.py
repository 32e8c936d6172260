"""A few bytes of shared memory in which a task shows where it is. They outlive its process."""

import mmap
import struct
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from indexer.document.tally import Tally

if TYPE_CHECKING:
    from indexer.sources.record import Record

_NUMBER = struct.Struct("q")
_POSITION, _PAGES, _RECORD = (place * _NUMBER.size for place in range(3))
BEACON_BYTES = 3 * _NUMBER.size


class Sighting(NamedTuple):
    position: int
    pages: int
    record: int
    """The number of the record that is being worked on, from 1. 0 while reading or sending."""


def look_at(memory: mmap.mmap) -> Sighting:
    return Sighting(*struct.unpack("3q", memory))


class Beacon:
    def __init__(self, memory: mmap.mmap, poisoned: Mapping[int, str]) -> None:
        """`poisoned` has the records that ended earlier attempts at this task, with reasons."""
        self.pages = 0
        self._memory, self._poisoned = memory, poisoned

    def reached(self, position: int) -> None:
        _NUMBER.pack_into(self._memory, _POSITION, position)

    def watch(self, records: Iterable["Record"], tally: Tally) -> Iterator["Record"]:
        for number, record in enumerate(records, 1):
            if number in self._poisoned:
                tally.fail(record.origin, record.page_id, self._poisoned[number])
                continue
            _NUMBER.pack_into(self._memory, _RECORD, number)
            yield record
            _NUMBER.pack_into(self._memory, _RECORD, 0)

    def page_done(self) -> None:
        """What follows is the sink's doing, however long it takes."""
        self.pages += 1
        _NUMBER.pack_into(self._memory, _PAGES, self.pages)
        _NUMBER.pack_into(self._memory, _RECORD, 0)
