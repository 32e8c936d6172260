"""A side file of any kind as rows of a page's name and a value."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from indexer.common.errors import SetupError
from indexer.common.text_files import BadFile, BadLine, Line, all_lines, open_text, pieces_at
from indexer.signals.anchors import AnchorTable, anchor_table
from indexer.signals.kinds import Kind, SideFile
from indexer.signals.ranks import RankTable, rank_table

Table = RankTable | AnchorTable
Row = tuple[str, float | str, int]
"""With the number of times that it counts."""


def read_rows(side_file: SideFile) -> Iterator[Row]:
    """All of them, in one process."""
    table, spam_ranks = table_of(side_file), set[int]()
    with opened(side_file) as text:
        yield from rows_in(all_lines(text), table, spam_ranks)
    check_whole(side_file, table, spam_ranks)


def table_of(side_file: SideFile) -> Table:
    with opened(side_file) as text:
        if side_file.kind is not Kind.ANCHORS:
            return rank_table(all_lines(text), side_file.kind)
        with opened(side_file) as again:
            return anchor_table(all_lines(text), all_lines(again))


def rows_in(lines: Iterable[Line], table: Table, spam_ranks: set[int]) -> Iterator[Row]:
    """The lines must begin and end with a row. Fills `spam_ranks`, for `check_whole`."""
    rows = table.rows(lines)
    is_spam = isinstance(table, RankTable) and table.kind is Kind.SPAM
    return _noting(rows, spam_ranks) if is_spam else rows


def _noting(rows: Iterable[Row], values: set[int]) -> Iterator[Row]:
    for row in rows:
        values.add(int(row[1]))
        yield row


def check_whole(side_file: SideFile, table: Table, spam_ranks: set[int]) -> None:
    if isinstance(table, RankTable):
        with naming(side_file):
            table.check_spam_ranks(spam_ranks)


@contextmanager
def opened(
    side_file: SideFile, on_read: Callable[[int], None] = lambda done: None
) -> Iterator[TextIO]:
    """Its lines end in line feeds. `on_read` is told the stored bytes read."""
    pieces = pieces_at(Path(side_file.file.path), "Check that every worker can read it")
    with naming(side_file), open_text(_counted(pieces, on_read)) as text:
        # Where lines end in line feeds, a bare carriage return is a part of an anchor.
        if b"\n" in text.buffer.peek():
            text.reconfigure(newline="\n")
        yield text


@contextmanager
def naming(side_file: SideFile) -> Iterator[None]:
    file, kind = side_file.file.source_file, side_file.kind
    try:
        yield
    except BadLine as fault:
        raise SetupError(
            f"{file}, {fault}. Correct this `{kind}` file and run the command again."
        ) from None
    except BadFile as fault:
        raise SetupError(f"Cannot read {file}: {fault}.") from None


def _counted(pieces: Iterator[bytes], on_read: Callable[[int], None]) -> Iterator[bytes]:
    done = 0
    for piece in pieces:
        on_read(done := done + len(piece))
        yield piece
