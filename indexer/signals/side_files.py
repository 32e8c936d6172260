"""A side file of any kind as rows of a page's name and a value."""

from collections.abc import Callable, Iterator
from pathlib import Path

from indexer.common.errors import SetupError
from indexer.common.text_files import BadFile, BadLine, filled_lines, open_text, pieces_at
from indexer.signals.anchors import read_anchors
from indexer.signals.kinds import Kind, SideFile
from indexer.signals.ranks import read_ranks


def read_rows(
    side_file: SideFile, on_read: Callable[[int], None] = lambda done: None
) -> Iterator[tuple[str, float | str, int]]:
    """Each with the number of times that it counts. `on_read` is told the stored bytes read."""
    file, kind = side_file.file, side_file.kind
    pieces = pieces_at(Path(file.path), "Check that every worker can read it")
    try:
        with open_text(_counted(pieces, on_read)) as text:
            # Where lines end in line feeds, a bare carriage return is a part of an anchor.
            if b"\n" in text.buffer.peek():
                text.reconfigure(newline="\n")
            lines = filled_lines(text)
            if kind is Kind.ANCHORS:
                yield from read_anchors(lines)
            else:
                for name, rank in read_ranks(lines, kind):
                    yield name, rank, 1
    except BadLine as fault:
        raise SetupError(
            f"{file.source_file}, {fault}. Correct this `{kind}` file and run the command again."
        ) from None
    except BadFile as fault:
        raise SetupError(f"Cannot read {file.source_file}: {fault}.") from None


def _counted(pieces: Iterator[bytes], on_read: Callable[[int], None]) -> Iterator[bytes]:
    done = 0
    for piece in pieces:
        on_read(done := done + len(piece))
        yield piece
