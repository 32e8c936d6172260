"""Dates as ISO 8601 in UTC."""

from datetime import UTC, datetime
from email.utils import parsedate_to_datetime


def iso_date(text: str) -> str:
    """Takes a WARC or an HTTP date. Gives nothing for one that is impossible."""
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            moment = parse(text.strip())
            utc = moment.astimezone(UTC) if moment.tzinfo else moment
        except (ValueError, OverflowError):
            continue
        return utc.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"
    return ""
