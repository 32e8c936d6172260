"""The dates of one column. Together they settle whether the day or the month comes first."""

import re
from functools import cached_property
from itertools import chain

from indexer.document.tally import Damage, Tally
from indexer.sources.tables.cells import stated_text, text_of
from indexer.sources.tables.columns import named_like_dates
from indexer.sources.tables.dates import (
    DAY_FIRST,
    MONTH_FIRST,
    ORDERS,
    YEAR_FIRST,
    UnreadableDate,
    is_dotted,
    iso_date_in,
    possible_orders,
)
from indexer.sources.tables.rows import Reread, Row

MOST_REPORTED = 100

_ZEROS = re.compile(r"0[-0 :./]*")


def with_date_column(
    columns: dict[str, str], names: list[str], sample: list[Row]
) -> dict[str, str]:
    """A column such as `published` may as well hold true and false."""
    candidates = named_like_dates([name for name in names if name not in columns.values()])
    texts = {c: [t for row in sample if (t := stated_text(row.cells.get(c)))] for c in candidates}
    dated = (name for name, own in texts.items() if 2 * sum(map(_is_date, own)) > len(own))
    # What cannot be read in a column that is called the date is reported.
    unproven = (name for name, own in texts.items() if not own or "date" in name.casefold())
    chosen = next(chain(dated, unproven), None)
    return columns | {"date": chosen} if chosen else columns


def _is_date(text: str) -> bool:
    try:
        return bool(possible_orders(text) or iso_date_in(text))
    except UnreadableDate:
        return False


class DateColumn:
    def __init__(self, name: str, reread: Reread, tally: Tally) -> None:
        """The table is read again only if a date needs that."""
        self._name, self._reread, self._tally = name, reread, tally
        self._unread = self._last_report = 0

    def iso_date(self, text: str, row: Row) -> str:
        """Nothing for a date that cannot be read, which is reported as damage."""
        if not text or _ZEROS.fullmatch(text):
            return ""
        try:
            if not (orders := possible_orders(text)):
                return iso_date_in(text)
            if len(orders) > 1:
                orders = orders & self._orders or orders
            # 15/03/04 could begin with its year, but is not written so unless the column says so.
            orders = orders - {YEAR_FIRST} or orders
            # No country writes the month first with dots.
            if DAY_FIRST in orders and is_dotted(text) and self._orders:
                orders -= {MONTH_FIRST}
            first, *others = {iso_date_in(text, order) for order in orders}
            if others:
                raise UnreadableDate(
                    "may have the day or the month first, and the other dates do not settle that"
                )
        except UnreadableDate as error:
            self._report(text, row, str(error))
            return ""
        return first

    @cached_property
    def _orders(self) -> set[str]:
        """Those that fit every date. None do where the dates contradict each other."""
        orders = set(ORDERS)
        for row in self._reread(self._name):
            orders &= possible_orders(text_of(row.cells.get(self._name))) or orders
        return orders

    def _report(self, text: str, row: Row, problem: str) -> None:
        damage = self._tally.damage
        self._unread += 1
        if self._unread <= MOST_REPORTED:
            reason = (
                f"{row.place} is taken without its date: {text[:60]!r} in the column "
                f"{self._name!r} {problem}. Write dates as 2020-03-04"
            )
            damage.append(Damage(row.origin, reason))
            return
        if self._unread == MOST_REPORTED + 1:
            self._last_report = len(damage)
            damage.append(Damage(row.origin, ""))
        reason = (
            f"from here on, {self._unread - MOST_REPORTED:,} more rows are taken without the date "
            f"in the column {self._name!r}"
        )
        damage[self._last_report] = damage[self._last_report]._replace(reason=reason)
