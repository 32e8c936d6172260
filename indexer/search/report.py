"""What an index holds, counted exactly and in bounded memory."""

import logging
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from indexer.common.errors import SetupError
from indexer.common.web_addresses import registered_domain
from indexer.search.times import Span

HOST, DOMAIN = "warc_target_hostname", "domain"

logger = logging.getLogger(__name__)


class Overview(NamedTuple):
    span: Span
    years: Counter[str]


class Inventory(Protocol):
    """Of one kind of server. An answer from part of the index is an error."""

    def overview(self) -> Overview: ...

    def without(self, *fields: str) -> int:
        """How many documents have none of them. The index itself may lack one."""

    def values(self, field: str, without: str | None = None) -> Iterator[tuple[str, int]]:
        """Each with its documents, of those that lack the other field."""


@dataclass(frozen=True)
class Row:
    value: str | int
    count: int


@dataclass(frozen=True)
class Table:
    """The three add up to all documents."""

    values: list[Row]
    others: int
    """The documents with a value that is not listed."""
    none: int

    @property
    def total(self) -> int:
        return sum(row.count for row in self.values) + self.others + self.none


@dataclass(frozen=True)
class Report:
    documents: int
    revisits: int
    first_capture: str | None
    last_capture: str | None
    years: Table
    domains: Table
    languages: Table
    types: Table
    collections: Table


def report_on(inventory: Inventory, top: int) -> Report:
    """With all years, and the `top` commonest values of the rest."""
    span, years = inventory.overview()
    documents = span.captures
    by_year = [Row(int(year), years[year]) for year in sorted(years, key=int)]
    revisits = max(documents - inventory.without("revisit_of"), 0)
    tables = [
        _table(_domains(inventory, documents), top, inventory.without(DOMAIN, HOST)),
        *(
            _table(inventory.values(field), top, inventory.without(field))
            for field in ("lang", "content_type", "collection")
        ),
    ]
    if any(table.total != documents for table in tables):
        logger.warning(
            "The index changed while it was counted, so the tables differ in their sums."
        )
    undated = documents - years.total()
    return Report(documents, revisits, span.first, span.last, Table(by_year, 0, undated), *tables)


def _domains(inventory: Inventory, documents: int) -> Iterator[tuple[str, int]]:
    yield from inventory.values(DOMAIN)
    if lacking := inventory.without(DOMAIN):
        # Servers list a field much faster if they need not filter.
        for host, count in inventory.values(HOST, DOMAIN if lacking < documents else None):
            yield registered_domain(host), count


def _table(counts: Iterable[tuple[str, int]], top: int, none: int) -> Table:
    """A value may come many times, and there may be more of them than memory holds."""
    commonest = "SELECT value, sum(n) FROM counts GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ?"
    try:
        # Without a name, SQLite keeps what outgrows its cache in a temporary file.
        with closing(sqlite3.connect("")) as database:
            database.execute("CREATE TABLE counts (value TEXT, n INTEGER)")
            database.executemany("INSERT INTO counts VALUES (?, ?)", counts)
            rows = [Row(*one) for one in database.execute(commonest, [min(top, 2**62)])]
            (total,) = database.execute("SELECT coalesce(sum(n), 0) FROM counts").fetchone()
    except sqlite3.OperationalError as error:
        raise SetupError(
            f"Cannot keep the counts in a temporary file: {error}. "
            "Set TMPDIR to a folder with more room."
        ) from None
    return Table(rows, total - sum(row.count for row in rows), none)
