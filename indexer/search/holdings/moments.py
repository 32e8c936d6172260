"""The time that a user asks for, and the capture that answers it."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple, Self

from dateutil.relativedelta import relativedelta

from indexer.common.errors import QueryError

_PERIOD = re.compile(r"[0-9]{4}(?:-[0-9]{2}){0,2}|[0-9]{4}(?:[0-9]{2}){1,5}")
_LENGTHS = (
    *(relativedelta(years=1), relativedelta(months=1), relativedelta(days=1)),
    *(relativedelta(hours=1), relativedelta(minutes=1), relativedelta(seconds=1)),
)


class Period(NamedTuple):
    """In UTC, to the second, with both ends."""

    first: datetime
    last: datetime

    @classmethod
    def of(cls, written: str) -> Self | None:
        """None for what is no time."""
        written = written.strip()
        with suppress(ValueError, OverflowError):
            if _PERIOD.fullmatch(written):
                parts = [int(written[:4]), *map(int, re.findall("[0-9]{2}", written[4:]))]
                year, month, day, hour, minute, second = parts + [1, 1, 0, 0, 0][len(parts) - 1 :]
                first = datetime(year, month, day, hour, minute, second)
                return cls(first, first + _LENGTHS[len(parts) - 1] - _LENGTHS[-1])
            moment = datetime.fromisoformat(written).replace(microsecond=0)
            moment = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
            return cls(moment, moment)
        return None

    @classmethod
    def typed(cls, at: str) -> Self:
        if period := cls.of(at):
            return period
        raise QueryError(
            f"`at` is not a date: {at!r}. Write it as in 2024, 2024-01, 2024-01-15, "
            "2024-01-15T09:30:00Z or 20240115093000."
        )

    def distance(self, date: str) -> float:
        """In seconds. It is 0 inside the period, and endless for what is no date."""
        if not (other := Period.of(date)):
            return float("inf")
        before, after = self.first - other.first, other.first - self.last
        return max(0, before.total_seconds(), after.total_seconds())
