"""A side file of any kind as rows of a page's name and a value."""

from collections.abc import Callable, Iterator

from indexer.common.errors import SetupError
from indexer.signals.anchors import read_anchors
from indexer.signals.kinds import Kind, SideFile
from indexer.signals.lines import BadLine, read_lines
from indexer.signals.ranks import read_ranks


def read_rows(side_file: SideFile) -> Iterator[tuple[str, float | str]]:
    return ((name, value) for name, value, _ in read_counted_rows(side_file, None))


def read_counted_rows(
    side_file: SideFile, on_read: Callable[[int], None] | None
) -> Iterator[tuple[str, float | str, int]]:
    """Each with the number of times that it counts."""
    lines = read_lines(side_file.file, on_read)
    try:
        if side_file.kind is Kind.ANCHORS:
            yield from read_anchors(lines)
        else:
            yield from ((name, rank, 1) for name, rank in read_ranks(lines, side_file.kind))
    except BadLine as error:
        number, problem = error.args
        raise SetupError(
            f"{side_file.file.source_file}, line {number}: {problem}. "
            f"Correct this `{side_file.kind}` file and run the command again."
        ) from None
