"""Dates as ISO 8601 in UTC."""

from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import NamedTuple

from indexer.document.capture import Capture

FIRST_YEAR_OF_THE_WEB = 1990
# More than a wrong time zone explains.
MOST_CLOCK_ERROR = timedelta(hours=26)


class Dates(NamedTuple):
    date: str
    warc_date: str


def dates_of(capture: Capture) -> Dates:
    """A server's clock may be years off. A table's dates are the user's, and may be of any age."""
    served, captured = moment_of(capture.http_date), moment_of(capture.warc_date)
    if not (capture.rows or capture.document):
        if captured and captured.year < FIRST_YEAR_OF_THE_WEB:
            captured = None
        if served and not _is_credible(served, captured):
            served = None
    return Dates(written(served or captured), written(captured))


def _is_credible(served: datetime, captured: datetime | None) -> bool:
    if captured:
        return abs(served - captured) <= MOST_CLOCK_ERROR
    return FIRST_YEAR_OF_THE_WEB <= served.year <= datetime.now(UTC).year + 1


def iso_date(text: str) -> str:
    """Takes a WARC or an HTTP date. Gives nothing for one that is impossible."""
    return written(moment_of(text))


# A crawler fetches many pages in a second.
@lru_cache(64)
def moment_of(text: str) -> datetime | None:
    for parse in (datetime.fromisoformat, parsedate_to_datetime) if text else ():
        try:
            moment = parse(text.strip())
            return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
        except (ValueError, OverflowError):
            continue
    return None


def written(moment: datetime | None) -> str:
    return f"{moment.isoformat(timespec='seconds')}Z" if moment else ""
