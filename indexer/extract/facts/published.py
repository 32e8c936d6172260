"""The date of publication, in the many forms that pages give it."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import islice

from indexer.extract.dates import FIRST_YEAR_OF_THE_WEB, MOST_CLOCK_ERROR, moment_of, written

_MAX_CHARACTERS = 64
_MOST_TRIES = 8
_ISO_DAY = re.compile(r"\d{4}-?\d\d-?\d\d(?!\d)")
_YEAR_FIRST = re.compile(
    r"(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)(?!\d)[日일]?"
    r"(?:[T ]+(\d\d?:\d\d(?::\d\d)?)(?:\.\d+)?(?: ?(?:UTC|GMT))? ?([+-]\d\d:?\d\d)?)?",
    re.I | re.A,
)
_HALF_DAY = re.compile(r" ?[AP]\.?M\b", re.I)
_DAY_FIRST = re.compile(r"(\d\d?)\. ?(\d\d?)\. ?(\d{4})(?!\d)", re.A)
_UNIX_TIME = re.compile(r"(1\d{9})(?:\d{3})?", re.A)
_YEAR = re.compile(r"\b\d{4}\b")
_LABEL = re.compile(r"^\s*(?:(?:published|posted)(?: on|:)? )?", re.I)


def first_date(texts: Iterable[str], captured: str) -> str:
    """The first that is a whole date, and lies between the start of the web and the capture."""
    for text in islice(filter(None, texts), _MOST_TRIES):
        moment = _moment(text) if len(text) <= _MAX_CHARACTERS else None
        if moment and moment.year >= FIRST_YEAR_OF_THE_WEB:
            latest = moment_of(captured) or datetime.now(UTC).replace(tzinfo=None)
            if moment - latest <= MOST_CLOCK_ERROR:
                return written(moment)
    return ""


def _moment(text: str) -> datetime | None:
    if _ISO_DAY.match(text) and (moment := moment_of(text)):
        return moment
    text = _LABEL.sub("", text).rstrip()
    if unix := _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(int(unix[1]), UTC).replace(tzinfo=None)
    if (found := _YEAR_FIRST.match(text)) and not _HALF_DAY.match(text, found.end()):
        year, month, day, time, zone = found.groups("")
        hour, _, rest = (time or "0:00").partition(":")
        return moment_of(f"{year}-{month:0>2}-{day:0>2}T{hour:0>2}:{rest}{zone}")
    if found := _DAY_FIRST.match(text):
        return moment_of(f"{found[3]}-{found[2]:0>2}-{found[1]:0>2}")
    return _in_words(text) if _YEAR.search(text) else None


def _in_words(text: str) -> datetime | None:
    """Read twice with opposite guesses, which differ for 03/04/2020 and for May 2020."""
    from dateutil.parser import parse  # It would slow every start, and few pages need it.

    may_be_day_first = not _YEAR.match(text)
    try:
        one, other = (
            parse(
                text, default=datetime(n, n, n), dayfirst=n == 1 and may_be_day_first, tzinfos=_zone
            )
            for n in (1, 2)
        )
        return moment_of(one.isoformat()) if one.date() == other.date() else None
    except (ValueError, ArithmeticError):
        return None


def _zone(name: str | None, offset: int | None) -> int:
    """Names such as CST mean several zones."""
    return offset or 0
