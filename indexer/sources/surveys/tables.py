"""Surveys a table. The rows of one id stay in one part, which keeps their order."""

from array import array
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

from indexer.document.shard import Cut
from indexer.sources.surveys.places import Place, Places, cuts_at, starts_among
from indexer.sources.tables.cells import text_of
from indexer.sources.tables.dates import ORDERS, possible_orders
from indexer.sources.tables.rows import Row


def survey_rows(
    rows: Iterable[Row], identity: Callable[[Row], str], date_columns: Sequence[str], parts: int
) -> list[Cut]:
    """`identity` is equal for rows that give one id, and empty for a row that gives none."""
    places, hashes, position, latest = Places(parts), array("Q"), 0, ""
    dates = [_TellingDates(name) for name in date_columns]
    for row in rows:
        position = row.origin.offset + row.origin.skip
        if (own := identity(row)) != latest or not own:
            if position >= places.wanted_from:
                places.add(Place(position, row.origin, row.number, len(hashes)))
            if own:
                hashes.append(xxh3_64_intdigest(own.encode(errors="replace")))
            latest = own
        for column in dates:
            column.note(row)
    starts = starts_among(_between_ids(places.kept, hashes), position + 1, parts)
    telling = tuple((column.name, text) for column in dates for text in column.texts)
    return [cut._replace(dates=telling) for cut in cuts_at(starts, parts)]


def _between_ids(places: list[Place], hashes: "array[int]") -> list[Place]:
    """Those at which no id has rows on both sides."""
    values = np.frombuffer(hashes, np.uint64)
    ordered = np.sort(values)
    runs = np.flatnonzero(np.isin(values, ordered[1:][ordered[1:] == ordered[:-1]]))
    runs = runs[np.argsort(values[runs], kind="stable")]
    recurs = values[runs[1:]] == values[runs[:-1]]
    opened, closed = np.sort(runs[:-1][recurs]), np.sort(runs[1:][recurs])
    return [p for p in places if opened.searchsorted(p.run) == closed.searchsorted(p.run)]


class _TellingDates:
    """The few dates of a column that settle as much about day and month as all of them."""

    def __init__(self, name: str) -> None:
        self.name, self.texts, self._orders = name, list[str](), set(ORDERS)

    def note(self, row: Row) -> None:
        if not (self._orders and (cell := row.cells.get(self.name))):
            return
        if (orders := possible_orders(text := text_of(cell))) and not self._orders <= orders:
            self._orders &= orders
            self.texts.append(text)
