"""A table's text, line by line."""

import io
import re
import sys
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO, NamedTuple

from w3lib.encoding import read_bom
from xopen import xopen

from indexer.common.errors import InputError, WarcdexError
from indexer.document.capture import Origin
from indexer.document.tally import Skip, Tally
from indexer.sources.compression.codecs import codec_at_start
from indexer.sources.compression.slices import file_slice
from indexer.sources.limits import MAX_RECORD_BYTES
from indexer.sources.tables.salvage import up_to_damage

_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_BUFFER_BYTES = 2**18


class Line(NamedTuple):
    text: str
    """With its ending."""
    number: int
    origin: Origin


def read_lines(file: BinaryIO, name: str, tally: Tally, salvage: bool = False) -> Iterator[Line]:
    """With `salvage`, damage to the compression ends the lines, and is no error."""
    is_compressed, number, position, is_rest = bool(codec_at_start(file)), 1, 0, False
    try:
        # The slice keeps the file open when the layers above it are closed.
        stored = file_slice(file, 0, sys.maxsize)
        decoded = up_to_damage(stored, name, tally) if salvage else xopen(stored, "rb", threads=0)
        buffered = io.BufferedReader(decoded, _BUFFER_BYTES)  # type: ignore[type-var]
        encoding = read_bom(buffered.peek(4))[0] or "utf-8"
        with io.TextIOWrapper(buffered, encoding, "surrogateescape", newline="") as lines:
            for text in iter(partial(lines.readline, MAX_RECORD_BYTES), ""):
                origin = Origin(name, 0, position) if is_compressed else Origin(name, position)
                position += len(text.encode(encoding, "surrogateescape"))
                goes_on = len(text) == MAX_RECORD_BYTES and text[-1] not in "\r\n"
                if goes_on and not is_rest:
                    reason = f"line {number} is over {MAX_RECORD_BYTES} characters"
                    tally.lose(origin, reason, Skip.TOO_LARGE)
                elif not is_rest:
                    # Files that were joined with cat have marks in the middle.
                    yield Line(text.lstrip("\ufeff"), number, origin)
                number, is_rest = number + (not goes_on), goes_on
    except WarcdexError:
        raise
    except Exception as error:  # Each decompressor has errors of its own.
        raise InputError(
            f"Cannot read {name} after line {number - 1}: {error}. Check that the file is whole."
        ) from error


def has_stray_bytes(text: str) -> bool:
    return not text.isascii() and bool(_STRAY_BYTE.search(text))


def checked_for_utf8(lines: Iterator[Line], name: str, count: int) -> Iterator[Line]:
    """Stray bytes in the first lines mean another encoding, and later ones a damaged row."""
    for line in lines:
        if line.number <= count and has_stray_bytes(line.text):
            raise InputError(
                f"Line {line.number} of {name} is not UTF-8 text. Save the table as UTF-8, "
                'which spreadsheets call "CSV UTF-8".'
            )
        yield line
