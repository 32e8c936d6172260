"""Finds where records begin and end, also when their lengths are wrong."""

import re
from collections.abc import Iterator

from indexer.document.capture import Origin
from indexer.document.tally import Skip, Tally
from indexer.sources.compression.window import Window
from indexer.sources.limits import MAX_HEADER_BYTES, MAX_RECORD_BYTES
from indexer.sources.record import Header, Record, Syntax

_PADDING = re.compile(rb"(?:[\r\n\0]+|\xef\xbb\xbf)*+")
# Enough to match the start of a record in any syntax.
_LOOKAHEAD_BYTES = 8192
_SMALL_ERROR_BYTES = 256


def read_records(window: Window, syntax: Syntax, file: str, tally: Tally) -> Iterator[Record]:
    """Yield each record that can be read. All are counted, and the others are skipped here."""
    while True:
        while record := _take_whole_member(window, syntax, file):
            tally.records += 1
            yield record
        while _pass_padding(window):
            offset, skip, _ = window.place()
            origin = Origin(file, offset, skip)
            try:
                record, flaw = _read_record(window, syntax, origin)
            except _Unreadable as unreadable:
                tally.lose(origin, *unreadable.args)
                continue
            tally.records += 1
            # At a gap, the gap is the cause and is reported below.
            if window.data or not window.gap:
                tally.report(origin, flaw)
            yield record
        if (gap := window.gap) and gap.began:
            tally.report(Origin(file, gap.offset), gap.reason)
        elif gap:
            tally.lose(Origin(file, gap.offset), gap.reason)
        if not window.go_on():
            return


def _take_whole_member(window: Window, syntax: Syntax, file: str) -> Record | None:
    """A short cut for the usual record: sound, alone in its member, and followed by another."""
    data = window.data
    if not (isinstance(data, bytes) and (start := syntax.record_start.match(data))):
        return None
    end = syntax.header_end.search(data, 0, _LOOKAHEAD_BYTES)
    if not end or syntax.record_start.search(data, start.end(), size := end.end()):
        return None
    header = syntax.parse_header(data[:size])
    if (
        not header
        or header.length != len(data) - size - len(syntax.trailer)
        or not data.endswith(syntax.trailer)
        or not (place := window.take_member())
    ):
        return None
    block = data[size : -len(syntax.trailer)]
    return Record(Origin(file, place.offset, place.skip), header.fields, block, header=header.raw)


class _Unreadable(Exception):
    """The window has been moved past bytes that make no record."""


def _pass_padding(window: Window) -> bool:
    while window.fill(1):
        padding = _padding_end(window, 0)
        if not padding:
            return True
        window.drop(padding)
    return False


def _padding_end(window: Window, start: int) -> int:
    padding = _PADDING.match(window.data, start)
    return padding.end() if padding else start


def _read_record(window: Window, syntax: Syntax, origin: Origin) -> tuple[Record, str]:
    """Take one record from the window. Returns it, and what is wrong with it."""
    header = _read_header(window, syntax)
    if record := _take_by_length(window, syntax, header, origin):
        return record, ""
    window.drop(header.size)
    block, size = _take_to_member_end(window, header) or _take_to_next_record(window, syntax)
    at_end = not window.data
    if at_end and window.gap and window.gap.began and window.gap.corrupt:
        raise _Unreadable("the record lies in damaged data")
    record = Record(origin, header.fields, block.removesuffix(syntax.trailer), size > len(block))
    record.header = header.raw
    if header.length is None:
        record.missing = int(at_end and window.gap is not None and window.gap.began)
        # ClueWeb22's warcinfo records have none.
        return record, "" if record.type == "warcinfo" else "the record has no length"
    if at_end and size < header.length and not window.ends_with_member:
        record.missing = header.length - size
        return record, f"the record is cut off after {size} of {header.length} bytes"
    found = size - len(syntax.trailer) if record.oversized else len(record.block)
    if found == header.length:
        return record, ""
    # A record that is properly closed, and only a little short, has been miscounted.
    if header.length - found > (_SMALL_ERROR_BYTES if block.endswith(syntax.trailer) else 0):
        record.missing = max(0, header.length - size)
    return record, f"the record declares {header.length} bytes and has {found}"


def _read_header(window: Window, syntax: Syntax) -> Header:
    problem: tuple[str, Skip] = f"no {syntax.name} record starts here", Skip.DAMAGED
    window.fill(_LOOKAHEAD_BYTES)
    if start := syntax.record_start.match(window.data):
        if header := _header_up_to_break(window, syntax, start.end(), 0):
            # ClueWeb09 has blank lines inside URIs.
            if header.length is None and not window.data.startswith(b"HTTP/", header.size):
                longer = _header_up_to_break(window, syntax, start.end(), header.size)
                return longer if longer and longer.length is not None else header
            return header
        problem = "the record's header is incomplete", Skip.DAMAGED
    window.drop(1)
    passed, _ = _take_to_next_record(window, syntax)
    if (
        start
        and len(passed) >= MAX_HEADER_BYTES
        and not syntax.header_end.search(passed, 0, MAX_HEADER_BYTES - 1)
    ):
        problem = f"the record's header is over {MAX_HEADER_BYTES} bytes", Skip.TOO_LARGE
    raise _Unreadable(*problem)


def _header_up_to_break(window: Window, syntax: Syntax, fields: int, after: int) -> Header | None:
    for reach in (_LOOKAHEAD_BYTES, MAX_HEADER_BYTES):
        window.fill(reach)
        end = syntax.header_end.search(window.data, after, reach)
        # A header that was cut off runs into the next one.
        if syntax.record_start.search(window.data, fields, end.end() if end else reach):
            return None
        if end:
            return syntax.parse_header(window.copy(0, end.end()))
    return None


def _take_by_length(
    window: Window, syntax: Syntax, header: Header, origin: Origin
) -> Record | None:
    """Trust the length if the record ends there. Otherwise leave the window as it was."""
    if header.length is None or window.ends_before(end := header.size + header.length):
        return None
    if header.length <= MAX_RECORD_BYTES:
        if not (window.fill(end) and _block_ends(window, syntax, header.size, end)):
            return None
        record = Record(origin, header.fields, window.copy(header.size, end), header=header.raw)
        window.drop(end)
        return record
    # To try each false length would mean reading on and going back each time.
    if window.has_rewound:
        return None
    place = window.place()
    window.fill(header.size + MAX_HEADER_BYTES)
    start = window.copy(header.size, header.size + MAX_HEADER_BYTES)
    if window.drop(end) and _block_ends(window, syntax, 0, 0):
        return Record(origin, header.fields, start, oversized=True, header=header.raw)
    window.rewind(place)
    return None


def _block_ends(window: Window, syntax: Syntax, start: int, end: int) -> bool:
    window.fill(end + _LOOKAHEAD_BYTES)
    following = _padding_end(window, end)
    # How much more the window holds depends on where reading began, and must decide nothing.
    is_last = following >= min(len(window.data), end + _LOOKAHEAD_BYTES)
    if is_last or syntax.record_start.match(window.data, following):
        return True
    # A whole trailer vouches for the length when it is the next record that is damaged. It may
    # also be the blank line in a later record, which an excessive length has run into.
    if not window.data.startswith(syntax.trailer, end):
        return False
    later = syntax.record_start.search(window.data, start, end + _LOOKAHEAD_BYTES)
    return later is None or later.start() >= end


def _take_to_member_end(window: Window, header: Header) -> tuple[bytes, int] | None:
    """A length that misses its member's end by little means that end, whatever the page quotes."""
    if header.length is None or header.length > MAX_RECORD_BYTES:
        return None
    if window.fill(header.length + _SMALL_ERROR_BYTES) or not window.ends_with_member:
        return None
    if (size := len(window.data)) < header.length - _SMALL_ERROR_BYTES:
        return None
    block = window.copy(0, size)
    window.drop(size)
    return block, size


def _take_to_next_record(window: Window, syntax: Syntax) -> tuple[bytes, int]:
    return window.take_up_to(syntax.record_start, _LOOKAHEAD_BYTES, MAX_RECORD_BYTES)
