"""Tells a table of data from one that lays a page out, and writes its rows as lines."""

import re

from indexer.extract.text import squeeze

Cell = tuple[int, int, int]
"""The number of its first block, and the columns and rows that it spans."""

_LONGEST_CELL = 700
_LONGEST_HEADED_CELL = 3000
_MOST_LINES = 3
# Spans could make the grid far larger than the page.
_PLACES_A_CELL = 20
_NUMBER = re.compile("[0-9]{1,4}")


def span(attribute: str) -> int:
    return int(found[0]) if (found := _NUMBER.match(attribute)) else 1


def grid_text(rows: list[list[Cell]], blocks: list[str], first: int, has_heads: bool) -> str:
    """Each row as a line, with tabs between its cells. Empty if the table holds no data.

    The rows have the blocks from `first` on, and no table in them.
    """
    if max(map(len, rows), default=0) < 2:
        return ""
    starts = [start for row in rows for start, _, _ in row]
    if starts[0] != first:
        return ""
    cells = [blocks[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
    texts = list(map(" ".join, cells))
    if max(map(len, texts)) > (_LONGEST_HEADED_CELL if has_heads else _LONGEST_CELL):
        return ""
    if not has_heads:
        compound = [len(cell) > 1 or cell[0].count("\n") >= _MOST_LINES for cell in cells if cell]
        if 3 * sum(compound) >= len(compound):
            return ""
    lines = _placed(rows, texts)
    columns = sorted(set().union(*lines))
    if max(map(len, lines), default=0) < 2:
        return ""
    if len(lines) * len(columns) > _PLACES_A_CELL * len(cells):
        return ""
    return "\n".join(["\t".join([line.get(column, "") for column in columns]) for line in lines])


def _placed(rows: list[list[Cell]], texts: list[str]) -> list[dict[int, str]]:
    """For each row with text, its texts by their columns."""
    lines, left, steps = [], iter(texts), _PLACES_A_CELL * len(texts)
    # By the first column of a cell that spans rows: the row and the column after it.
    taken: dict[int, tuple[int, int]] = {}
    for number, row in enumerate(rows):
        line, column = {}, 0
        for _, width, height in row:
            while column in taken and taken[column][0] > number:
                column, steps = taken[column][1], steps - 1
            if text := next(left):
                line[column] = squeeze(text) if "\n" in text or "\t" in text else text
            if height != 1:
                taken[column] = number + (height or len(rows)), column + (width or 1)
            column += width or 1
        if steps < 0:
            return []
        if line:
            lines.append(line)
    return lines
