"""A view of an archive's decoded bytes that knows where they are stored."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from indexer.sources.compression.members import Chunk, Gap
from indexer.sources.limits import MAX_HEADER_BYTES
from indexer.sources.record import RecordStart

_SHORT_REST_BYTES = 64


class Place(NamedTuple):
    offset: int
    skip: int
    position: int
    """In all decoded bytes."""


class Window:
    """`data` holds the next bytes. It ends at a gap as it does at the end of the file.

    It also ends before a member that begins a record: no length can be right that runs past one.
    """

    def __init__(
        self,
        chunks_from: Callable[[int], Iterator[Chunk | Gap]],
        offset: int = 0,
        begins_record: Callable[[bytes], object] = lambda data: False,
    ) -> None:
        self.data: bytes | bytearray = b""
        self.gap: Gap | None = None
        self._chunks_from = chunks_from
        self._chunks = chunks_from(offset)
        self._begins_record = begins_record
        self._next_record: Chunk | None = None
        self._position = offset
        self.has_rewound = False
        self._members: deque[tuple[int, int]] = deque()  # decoded position, stored offset
        self._end: int | None = None

    def fill(self, size: int) -> bool:
        """Read until `data` has `size` bytes. False if there are not that many."""
        while len(self.data) < size:
            chunk = None if self.gap or self._next_record else next(self._chunks, None)
            if not isinstance(chunk, Chunk):
                self.gap = self.gap or chunk
                self._end = self._position + len(self.data)
                return False
            if chunk.member is not None and self._members and self._begins_record(chunk.data):
                self._next_record = chunk
            else:
                self._append(chunk)
        return True

    def _append(self, chunk: Chunk) -> None:
        if chunk.member is not None and chunk.data:
            self._members.append((self._position + len(self.data), chunk.member))
        # Most members hold one record, and are never copied.
        if not self.data:
            self.data = chunk.data
        else:
            self._growable().extend(chunk.data)

    def _growable(self) -> bytearray:
        if not isinstance(self.data, bytearray):
            self.data = bytearray(self.data)
        return self.data

    @property
    def ends_with_member(self) -> bool:
        """Once `fill` has failed: whether that was at the sound end of a compressed member."""
        return bool(self._members) and not self.gap

    def copy(self, start: int, end: int) -> bytes:
        with memoryview(self.data) as view:
            return bytes(view[start:end])

    def drop(self, size: int) -> bool:
        """Pass over bytes without holding them. False if there are not that many."""
        while size and self.fill(1):
            step = min(size, len(self.data))
            if len(self.data) - step < _SHORT_REST_BYTES:
                self.data = self.data[step:]
            else:
                del self._growable()[:step]
            self._position += step
            size -= step
            self._forget_passed_members()
        return not size

    def take_up_to(self, mark: RecordStart, longest_mark: int, limit: int) -> tuple[bytes, int]:
        """The bytes before the mark or the end, and their number. Past `limit`, just the first."""
        head, dropped, searched = b"", 0, 0
        while not (found := mark.search(self.data, searched)):
            searched = max(0, len(self.data) - longest_mark)
            if dropped or searched > limit:
                head = head or self.copy(0, MAX_HEADER_BYTES)
                self.drop(searched)
                dropped, searched = dropped + searched, 0
            if not self.fill(len(self.data) + 1):
                break
        end = found.start() if found else len(self.data)
        taken = head or self.copy(0, end)
        self.drop(end)
        return taken, dropped + end

    def take_member(self) -> Place | None:
        """If the next record's member follows on `data`, pass on to it. Gives where `data` was."""
        if self.fill(len(self.data) + 1) or not self._next_record:
            return None
        place = self.place()
        self._position += len(self.data)
        self.data = b""
        self.go_on()
        return place

    def ends_before(self, size: int) -> bool:
        """Whether an earlier read has shown that fewer than `size` bytes are left."""
        return self._end is not None and self._position + size > self._end

    def place(self) -> Place:
        """Of the first byte in `data`."""
        if not self._members:
            return Place(self._position, 0, self._position)
        self._forget_passed_members()
        start, offset = self._members[0]
        return Place(offset, self._position - start, self._position)

    def rewind(self, place: Place) -> None:
        self.data = b""
        self._members.clear()
        self.gap, self._next_record, self.has_rewound = None, None, True
        self._chunks = self._chunks_from(place.offset)
        self._position = place.position - place.skip
        self.drop(place.skip)

    def go_on(self) -> bool:
        """Past the gap or member's end at which `data` ended. False at the end of the file."""
        gap, chunk = self.gap, self._next_record
        self.gap = self._next_record = self._end = None
        if chunk:
            self._append(chunk)
        return bool(gap or chunk)

    def _forget_passed_members(self) -> None:
        while len(self._members) > 1 and self._members[1][0] <= self._position:
            self._members.popleft()
