"""The text files that users write, as editors, spreadsheets and compressors save them."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from json import detect_encoding
from pathlib import Path
from typing import BinaryIO, TextIO

from indexer.common.errors import SetupError, WarcdexError
from indexer.common.streams import Joined

MAX_LINE_CHARACTERS = 32 * 2**20
EMPTY_ROW = ' \t\r\n,;"\x1a'
"""The characters that one may consist of."""

_PIECE_BYTES = 2**18
_NO_TEXT = "it is not UTF-8 text; save it as UTF-8, plain or with gzip, bzip2, xz or zstd"

Line = tuple[int, str]


class BadFile(Exception):
    """What is wrong with a file, and the remedy. Whoever catches it names the file."""


class BadLine(BadFile):
    def __init__(self, number: int, problem: str) -> None:
        super().__init__(number, problem)  # Pickle makes it again from these.

    def __str__(self) -> str:
        return "line {}: {}".format(*self.args)


@contextmanager
def using(file: str) -> Iterator[None]:
    try:
        yield
    except BadFile as fault:
        raise SetupError(f"Cannot use {file}: {fault}.") from None


def pieces_of(file: BinaryIO | io.RawIOBase) -> Iterator[bytes]:
    return iter(partial(file.read, _PIECE_BYTES), b"")


def pieces_at(path: Path, remedy: str = "Check the path") -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            yield from pieces_of(file)
    except OSError as error:
        raise BadFile(f"{error.strerror}. {remedy}") from None


@contextmanager
def open_text(
    pieces: Iterator[bytes], newline: str | None = None
) -> Iterator["io.TextIOWrapper[io.BufferedReader[Joined]]"]:
    """Bytes that are no UTF-8 come as surrogates, so that the caller can name their line."""
    file = io.BufferedReader(Joined(_unpacked(pieces)), _PIECE_BYTES)
    try:
        yield io.TextIOWrapper(file, detect_encoding(file.peek()), "surrogateescape", newline)
    except UnicodeError:  # Of UTF-16 with half a character.
        raise BadFile(_NO_TEXT) from None


def _unpacked(pieces: Iterator[bytes]) -> Iterator[bytes]:
    from xopen import xopen  # Slow to import, and most commands read no such file.

    try:
        # Given no name, xopen goes by the content: browsers unpack a .gz and keep its name.
        with xopen(io.BufferedReader(Joined(pieces)), "rb", threads=0) as file:
            yield from pieces_of(file)
    except (BadFile, WarcdexError):
        raise
    except Exception as error:  # Each decompressor has errors of its own.
        raise BadFile(f"it is damaged or cut off ({error}). Check that the file is whole") from None


def read_text(pieces: Iterator[bytes], most_mib: int, *, any_bytes: bool = False) -> str:
    """All of a small file."""
    with open_text(pieces) as file:
        text = file.read((most_mib << 20) + 1)
    if len(text) > most_mib << 20:
        raise BadFile(f"it is over {most_mib} MiB. Check that it is the right file")
    # Files that were joined with cat have marks in the middle, and DOS ends a file with Ctrl-Z.
    text = text.replace("\ufeff", "").rstrip("\x1a")
    return text if any_bytes else checked(text)


def checked(text: str) -> str:
    if damage := re.search("[\0\udc80-\udcff]", text):
        raise BadLine(text.count("\n", 0, damage.start()) + 1, _NO_TEXT)
    return text


def filled_lines(
    file: TextIO, longest: int = MAX_LINE_CHARACTERS, *, any_bytes: bool = False
) -> Iterator[Line]:
    return filled(all_lines(file, longest, any_bytes=any_bytes))


def filled(lines: Iterable[Line]) -> Iterator[Line]:
    """Without blank lines and rows of empty cells."""
    return (line for line in lines if line[1].strip(EMPTY_ROW))


def all_lines(
    file: TextIO, longest: int = MAX_LINE_CHARACTERS, *, any_bytes: bool = False
) -> Iterator[Line]:
    """Without their endings."""
    for number, line in enumerate(iter(partial(file.readline, longest), ""), 1):
        if len(line) == longest:
            raise BadLine(number, f"it is over {longest} characters long")
        if not line.isascii():
            if not any_bytes and has_stray_bytes(line):
                raise BadLine(number, _NO_TEXT)
            line = line.lstrip("\ufeff")
        yield number, line.rstrip("\r\n")


def has_stray_bytes(text: str) -> bool:
    try:
        return not (text.isascii() or text.encode())  # Faster than a search for surrogates.
    except UnicodeEncodeError:
        return True


def excerpt(text: str) -> str:
    return repr(text if len(text) <= 80 else f"{text[:80]}…")
