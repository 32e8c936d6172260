"""A table's text, line by line, and what can be decoded of a damaged export."""

import codecs
import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO, NamedTuple, TextIO

from indexer.common.errors import InputError
from indexer.common.streams import Joined, file_slice
from indexer.common.text_files import BadFile, has_stray_bytes, open_text, pieces_of
from indexer.document.capture import Origin
from indexer.document.shard import EVERYTHING, Cut
from indexer.document.tally import Skip, Tally
from indexer.sources.compression.codecs import codec_at_start
from indexer.sources.compression.members import Gap, chunks_at
from indexer.sources.limits import MAX_RECORD_BYTES

# An export is one member, so there is no place at which to go on.
_NOWHERE = re.compile(rb"(?!)")
_BUFFER_BYTES = 2**18


class Line(NamedTuple):
    text: str
    """With its ending."""
    number: int
    origin: Origin


def read_lines(
    file: BinaryIO, name: str, tally: Tally, salvage: bool = False, cut: Cut = EVERYTHING
) -> Iterator[Line]:
    """From the cut's start on. With `salvage`, damage to the compression ends them quietly."""
    is_compressed, number, is_rest = bool(codec_at_start(file)), cut.number, False
    position = cut.start.offset + cut.start.skip if cut.start else 0
    try:
        with _text_from(cut.start, file, name, tally, salvage) as lines:
            encoded = codecs.getincrementalencoder(lines.encoding)("surrogateescape").encode
            for text in iter(partial(lines.readline, MAX_RECORD_BYTES), ""):
                origin = Origin(name, 0, position) if is_compressed else Origin(name, position)
                position += len(encoded(text))
                goes_on = len(text) == MAX_RECORD_BYTES and text[-1] not in "\r\n"
                if goes_on and not is_rest:
                    reason = f"line {number} is over {MAX_RECORD_BYTES} characters"
                    tally.lose(origin, reason, Skip.TOO_LARGE)
                elif not is_rest:
                    # Files that were joined with cat have marks in the middle.
                    yield Line(text.lstrip("\ufeff"), number, origin)
                number, is_rest = number + (not goes_on), goes_on
    except BadFile as fault:
        raise InputError(f"Cannot read {name} after line {number - 1}: {fault}.") from None


@contextmanager
def _text_from(
    start: Origin | None, file: BinaryIO, name: str, tally: Tally, salvage: bool
) -> Iterator[TextIO]:
    # With a position of its own, since a table may be read again while this is under way.
    stored = file_slice(file, 0, sys.maxsize)
    if start:  # The survey has found it to be sound UTF-8, and a line may begin like anything.
        rest = io.BufferedReader(up_to_damage(stored, name, tally, start), _BUFFER_BYTES)
        yield io.TextIOWrapper(rest, "utf-8", "surrogateescape", "")
        return
    pieces = pieces_of(up_to_damage(stored, name, tally) if salvage else stored)
    with open_text(pieces, newline="") as text:
        yield text


def up_to_damage(
    file: BinaryIO, name: str, tally: Tally, start: Origin | None = None
) -> io.RawIOBase:
    """The decoded bytes. They end where the file is damaged, which the tally is told."""
    _, offset, skip = start or Origin(name, 0)

    def pieces() -> Iterator[bytes]:
        position = 0
        for chunk in chunks_at(file, offset, codec_at_start(file), _NOWHERE):
            if isinstance(chunk, Gap):
                tally.report(Origin(name, 0, position), chunk.reason)
                continue
            if data := chunk.data[max(0, skip - position) :]:
                yield data
            position += len(chunk.data)

    return Joined(pieces())


def checked_for_utf8(lines: Iterator[Line], name: str, count: int) -> Iterator[Line]:
    """Stray bytes in the first lines mean another encoding, and later ones a damaged row."""
    for line in lines:
        if line.number <= count and has_stray_bytes(line.text):
            raise InputError(
                f"Line {line.number} of {name} is not UTF-8 text. Save the table as UTF-8, "
                'which spreadsheets call "CSV UTF-8".'
            )
        yield line
