"""A side file as numbered lines of text."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from w3lib.encoding import read_bom
from xopen import xopen

from indexer.common.errors import SetupError
from indexer.document.shard import Shard

MAX_LINE_CHARACTERS = 32 * 2**20

_NO_TEXT = "it is not UTF-8 text; save it as UTF-8, plain or with gzip, bzip2, xz or zstd"

Line = tuple[int, str]


class BadLine(Exception):
    """Takes the line's number, and what is wrong with it."""


def read_lines(file: Shard, on_read: Callable[[int], None] | None) -> Iterator[Line]:
    """Without blank lines and rows of empty cells. `on_read` is told the stored bytes read."""
    number = 0
    try:
        with Path(file.path).open("rb") as stored, xopen(stored, "rb", threads=0) as decoded:
            buffered = io.BufferedReader(decoded, 2**18)  # type: ignore[type-var]
            start = buffered.peek(4)
            # Where lines end in line feeds, a bare carriage return is a part of an anchor.
            newline = "\n" if b"\n" in start else None
            text = io.TextIOWrapper(
                buffered, read_bom(start)[0] or "utf-8", "surrogateescape", newline
            )
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE_CHARACTERS), ""), 1):
                if len(line) == MAX_LINE_CHARACTERS:
                    raise BadLine(number, f"it is over {MAX_LINE_CHARACTERS} characters long")
                if on_read and not number % 4096:
                    on_read(stored.tell())
                if not line.isascii():
                    line = _checked(number, line)
                if number == 1 and line.startswith(('{"', '[{"')):
                    raise BadLine(number, "it is JSON; save the ids and values as CSV or TSV")
                if line.strip(' \t\r\n,;"\x1a'):
                    yield number, line.rstrip("\r\n")
    except BadLine:
        raise
    except Exception as error:  # Each decompressor has errors of its own.
        where = f" after line {number}" if number else ""
        cause = getattr(error, "strerror", None) or error
        raise SetupError(
            f"Cannot read {file.source_file}{where}: {cause}. "
            "Check that the file is whole, and readable for every worker."
        ) from error


def _checked(number: int, line: str) -> str:
    try:
        line.encode()
    except UnicodeEncodeError:
        raise BadLine(number, _NO_TEXT) from None
    # Files that were joined with cat have marks in the middle.
    return line.lstrip("\ufeff")


def excerpt(text: str) -> str:
    return repr(text if len(text) <= 80 else f"{text[:80]}…")
