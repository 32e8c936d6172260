"""Joins the segments of a record. The continuations stay records of their own, to be counted."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from indexer.sources.limits import MAX_RECORD_BYTES, MAX_SEGMENT_DISTANCE
from indexer.sources.record import Record

_UNFINISHED = "the record's further segments are missing, or are in another file"


def with_whole_segments(
    records: Iterable[Record], following: Callable[[], Iterable[Record]] = tuple
) -> Iterator[Record]:
    """`following` gives the file's records after these, which belong to other shards."""
    joiner = _Joiner()
    for record in records:
        if not joiner.waiting and "warc-segment-number" not in record.fields:
            yield record
            continue
        yield from joiner.meet(record)
        if _number(record) == 1 and not record.oversized:
            yield from joiner.begin(record)
        else:
            yield record
    for record in following() if joiner.waiting else ():
        yield from joiner.meet(record)
        if _number(record) == 1 and not record.oversized:
            yield from joiner.give_way_to(record)
        if not joiner.waiting:
            break
    while joiner.waiting:
        yield joiner.release_oldest()


def _number(record: Record) -> int:
    number = record.fields.get("warc-segment-number", "")
    return int(number) if number.isdecimal() and len(number) < 10 else 0


@dataclass
class _Segments:
    first: Record
    last_met: int
    later: dict[int, Record] = field(default_factory=dict)
    count: int = 0
    """Known once the last one has come."""

    def joined(self) -> Record:
        """Up to the first gap."""
        parts = [self.first]
        while not parts[-1].missing and (part := self.later.get(len(parts) + 1)):
            parts.append(part)
        block = b"".join(part.block for part in parts)
        fields = self.first.fields
        if reason := parts[-1].fields.get("warc-truncated"):
            fields = fields | {"warc-truncated": reason}
        return replace(
            self.first,
            fields=fields,
            block=block,
            oversized=len(block) > MAX_RECORD_BYTES or any(part.oversized for part in parts),
            missing=parts[-1].missing,
            flaw="" if len(parts) == self.count else _UNFINISHED,
        )


class _Joiner:
    def __init__(self) -> None:
        self.waiting: dict[str, _Segments] = {}
        """By record id, those that have waited longest first."""
        self._met = self._held_bytes = 0

    def begin(self, first: Record) -> Iterator[Record]:
        yield from self.give_way_to(first)
        self.waiting[first.fields.get("warc-record-id", "")] = _Segments(first, self._met)
        self._held_bytes += len(first.block)

    def give_way_to(self, first: Record) -> Iterator[Record]:
        """Further segments belong to the latest record that has their id."""
        if (name := first.fields.get("warc-record-id", "")) in self.waiting:
            yield self._release(name)

    def meet(self, record: Record) -> Iterator[Record]:
        """Gives the records that this one completes, and those that can wait no longer."""
        self._met += 1
        name, number = record.fields.get("warc-segment-origin-id"), _number(record)
        if name in self.waiting and number > 1 and number not in self.waiting[name].later:
            self.waiting[name] = segments = self.waiting.pop(name)
            segments.later[number], segments.last_met = record, self._met
            self._held_bytes += len(record.block)
            if "warc-segment-total-length" in record.fields:
                segments.count = number
            if len(segments.later) + 1 == segments.count:
                yield self._release(name)
        while self.waiting and (
            self._held_bytes > MAX_RECORD_BYTES
            or self._met - next(iter(self.waiting.values())).last_met >= MAX_SEGMENT_DISTANCE
        ):
            yield self.release_oldest()

    def release_oldest(self) -> Record:
        return self._release(next(iter(self.waiting)))

    def _release(self, name: str) -> Record:
        segments = self.waiting.pop(name)
        self._held_bytes -= sum(len(r.block) for r in (segments.first, *segments.later.values()))
        return segments.joined()
