"""Reads single records at their offsets."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, groupby, islice
from typing import BinaryIO, NamedTuple, Protocol, runtime_checkable

from indexer.document.capture import Origin
from indexer.document.tally import Tally
from indexer.sources.compression.zipped import (
    ZIP_ERRORS,
    is_verbatim,
    members_of,
    open_member,
    open_zip,
)
from indexer.sources.formats import Format, Package
from indexer.sources.record import Record
from indexer.sources.warc.segments import with_whole_segments

Expect = Callable[[Sequence[int]], None]
"""Is told the offsets that will be read, so that a download can serve several."""


@runtime_checkable
class Seekable(Protocol):
    def reader(self, file: BinaryIO, name: str) -> Callable[[Origin], Iterator[Record]]:
        """It gives the records from an origin on, and decodes them only as they are taken."""


class _Stretch(NamedTuple):
    """Origins that are read in one go."""

    last: Origin
    records: Iterator[Record]
    """From the first of them to the end of the file, where further segments may lie."""

    def up_to_last(self) -> Iterator[Record]:
        for record in self.records:
            yield record
            if record.origin.file != self.last.file or record.origin >= self.last:
                return

    def whole_records(self) -> Iterator[Record]:
        return with_whole_segments(self.up_to_last(), lambda: self.records)


def look_up(
    origins: Collection[Origin], found: Format, file: BinaryIO, name: str, expect: Expect
) -> Iterator[Record]:
    left = {origin for origin in origins if origin.offset >= 0 and origin.skip >= 0}
    expect(())
    for stretch in _stretches(sorted(left), found, file, name, expect):
        for record in stretch.whole_records():
            if record.origin in left:
                left.remove(record.origin)
                yield record


def _stretches(
    origins: list[Origin], found: Format, file: BinaryIO, name: str, expect: Expect | None
) -> Iterator[_Stretch]:
    """Without `expect`, the file can only be read from its start."""
    if isinstance(found, Package):
        yield from _in_members(origins, found, file, name, expect)
    elif not (own := [origin for origin in origins if origin.file == name]):
        return
    elif expect and isinstance(found, Seekable):
        read = found.reader(file, name)
        expect([origin.offset for origin in own])
        for _, in_one_member in groupby(own, lambda origin: origin.offset):
            together = list(in_one_member)
            yield _Stretch(together[-1], read(together[0]))
    else:
        yield _Stretch(own[-1], found.records(file, name, Tally()))


def _in_members(
    origins: list[Origin], found: Package, file: BinaryIO, name: str, expect: Expect | None
) -> Iterator[_Stretch]:
    package = open_zip(file)
    assert package
    members, inside = members_of(package), _by_package(origins)
    for number, member in enumerate(members):
        if not (own := inside.get(inner_name := f"{name}!{member.filename}")):
            continue
        shifted = expect and partial(_shifted, expect, member.header_offset)
        with suppress(*ZIP_ERRORS), open_member(file, package, member) as content:
            if not (inner := found.format_of(member, content)):
                continue
            seeking = shifted if is_verbatim(member) else None
            for last, records in _stretches(own, inner, content, inner_name, seeking):
                rest = islice(members, number + 1, None)
                later = found.records_of(rest, file, package, name, Tally())
                yield _Stretch(last, chain(_while_sound(records), later))


def _by_package(origins: list[Origin]) -> dict[str, list[Origin]]:
    """Under its file, and each package around that. A name may itself hold the separator."""
    inside = defaultdict(list)
    for origin in origins:
        name = origin.file
        while "!" in name:
            inside[name].append(origin)
            name = name.rpartition("!")[0]
    return inside


def _shifted(expect: Expect, start: int, offsets: Sequence[int]) -> None:
    expect([start + offset for offset in offsets])


def _while_sound(records: Iterator[Record]) -> Iterator[Record]:
    with suppress(*ZIP_ERRORS):
        yield from records
