"""One date, as people and programs write it."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import cache
from unicodedata import normalize

from dateutil import parser

from indexer.document.languages import FIELD_LANGUAGES

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = ORDERS = ("dmy", "mdy", "ymd")

_LONGEST_DATE = 100
_LAST_SHORT_YEAR = 49
_NO_YEAR = datetime(4, 1, 1)
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?", re.ASCII)
_THREE_NUMBERS = re.compile(
    r"(?<![\w:./+-])(\d\d?)(?:[./-] ?| )(\d\d?)(?:[./-] ?| )(\d{4}|\d\d)(?![\d:])\.?"
)
_YEAR_THEN_MONTH = re.compile(r"^(\d{4})[-/.:年년] ?(\d\d?)[-/.:月월] ?(\d\d?)[.日일]?")
_YEAR = re.compile(r"(?<!\d)(?<!:\d\d[.,])(?:1[5-9]|20)\d\d(?!\d)")
_TIME = re.compile(r"\d(?::\d|h| ?[ap]\.?m)|\d{8}", re.IGNORECASE)
_DOTTED_TIME = re.compile(r"^([^:]{4,}\d\d )(\d\d?\.\d\d(?:\.\d\d)?)$")
_WORD = re.compile(r"[^\W\d_]+\.?")
# As in "4 de marzo de 2020" and "4 марта 2020 г.".
_FILLERS = frozenset(
    ("de", "del", "den", "le", "à", "um", "uhr", "kl", "г", "года", "р", "року", "r")
)
# What dateutil would misread: it turns the sign of GMT+1 round, and knows no colon before a time.
_NOISE = re.compile(r"\(.*\)$|\[.*\]$|(?:GMT|UTC)(?=[+-])|(?<=/\d{4}):|(?<=[+-]\d{4}) [A-Z]+$")
_ZONE_HOURS = {
    "EST": -5,
    "EDT": -4,
    "CST": -6,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "BST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "MSK": 3,
    "JST": 9,
    "KST": 9,
}
_DIGITS_ALONE = {4: "%Y", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_UNIX_START, _SPREADSHEET_START = datetime(1970, 1, 1), datetime(1899, 12, 30)
_SPREADSHEET_DAYS = (25_569, 73_051)
# From seconds to nanoseconds: the least, the most, and how many make a second.
_UNIX_UNITS = ((1e8, 1e10, 1), (1e10, 1e13, 1e3), (1e14, 1e16, 1e6), (1e17, 1e19, 1e9))


class UnreadableDate(ValueError):
    """Takes the rest of a sentence that begins with the text."""


def possible_orders(text: str) -> set[str]:
    """Those in which a date such as 03/04/20 exists. Empty for a date of any other form."""
    found = _THREE_NUMBERS.search(_plain(text))
    return {order for order in ORDERS if _day_of(found, order)} if found else set()


def is_dotted(text: str) -> bool:
    found = _THREE_NUMBERS.search(_plain(text))
    return bool(found and found[0].count(".") > 1)


def iso_date_in(text: str, order: str = DAY_FIRST) -> str:
    """In UTC, which a time without a zone is taken for. Missing parts are the first."""
    try:
        moment = _moment(_plain(text), order)
        utc = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except UnreadableDate:
        raise
    except (ValueError, ArithmeticError):
        raise UnreadableDate("is no date that exists, or not in a known form") from None
    return f"{utc.isoformat(timespec='seconds')}Z"


def _plain(text: str) -> str:
    text = normalize("NFKC", text[: _LONGEST_DATE + 1])
    return _DOTTED_TIME.sub(lambda found: found[1] + found[2].replace(".", ":"), text)


def _moment(text: str, order: str) -> datetime:
    if len(text) > _LONGEST_DATE:
        raise ValueError
    if _NUMBER.fullmatch(text):
        return _from_number(text)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    text = _YEAR_THEN_MONTH.sub(r"\1-\2-\3 ", _NOISE.sub(" ", text))
    if found := _THREE_NUMBERS.search(text):
        if not (day := _day_of(found, order)):
            raise ValueError
        text = f"{day} {text[: found.start()]} {text[found.end() :]}"
    if len(years := _YEAR.findall(text)) > 1:
        raise UnreadableDate("has more than one year")
    try:
        moment = _parse(text)
    except ValueError:
        moment = _parse(_WORD.sub(_in_english, text))
    if moment.year == _NO_YEAR.year:
        raise UnreadableDate("has no year")
    # dateutil takes a spare number for the time, as the year in "4-5 March 2020".
    if years not in ([], [str(moment.year)]) or (moment.hour and not _TIME.search(text)):
        raise ValueError
    return moment


def _day_of(found: re.Match[str], order: str) -> date | None:
    parts = dict(zip(order, found.groups(), strict=True))
    year = _full_year(int(parts["y"])) if len(parts["y"]) == 2 else int(parts["y"])
    if len(parts["y"]) > 1 and len(parts["d"]) <= 2:
        with suppress(ValueError):
            return date(year, int(parts["m"]), int(parts["d"]))
    return None


def _full_year(year: int) -> int:
    return year + (2000 if year <= _LAST_SHORT_YEAR else 1900)


class _FixedCentury(parser.parserinfo):
    """dateutil's own century moves with today's date."""

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year if century_specified or year >= 100 else _full_year(year)


_PARSER = parser.parser(_FixedCentury())


def _parse(text: str) -> datetime:
    def zone(name: str | None, offset: int | None) -> int:
        return _ZONE_HOURS.get(name or "", 0) * 3600 if offset is None else offset

    return _PARSER.parse(text, default=_NO_YEAR, tzinfos=zone)


def _from_number(text: str) -> datetime:
    text = re.sub(r"[.,]0+$", "", text)  # Data frames make floats of a column that has a gap.
    number, readings = float(text.replace(",", ".")), []
    if form := _DIGITS_ALONE.get(len(text)):
        with suppress(ValueError):
            moment = datetime.strptime(text, form)
            is_usual = (1000 if len(text) <= 8 else 1900) <= moment.year <= 2100
            # strptime also takes a single digit for a month or a day.
            readings += [moment] if is_usual and moment.strftime(form) == text else []
    if _SPREADSHEET_DAYS[0] <= number < _SPREADSHEET_DAYS[1]:
        readings.append(_SPREADSHEET_START + timedelta(seconds=round(number * 86_400)))
    for least, most, a_second in _UNIX_UNITS:
        # As milliseconds, 202003040506 would be of 1976.
        if least <= abs(number) < most and not (readings and a_second > 1):
            readings.append(_UNIX_START + timedelta(seconds=number / a_second))
    if len(readings) > 1:
        raise UnreadableDate("may be a Unix time, or a day with its hour")
    if not readings:
        raise UnreadableDate("is no year, YYYYMMDD, Unix time or day of a spreadsheet")
    return readings[0]


def _in_english(found: re.Match[str]) -> str:
    word = found[0].rstrip(".").casefold()
    return "" if word in _FILLERS else _english_names().get(word, found[0])


@cache
def _english_names() -> dict[str, str]:
    """For months, and nothing for weekdays. Without the names on which languages disagree."""
    from babel import Locale

    english, weekdays = Locale("en").months["format"]["abbreviated"], set()
    months: dict[str, set[str]] = {}
    for locale in map(Locale, FIELD_LANGUAGES):
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                weekdays |= {_word_in(name) for name in locale.days[context][width].values()}
                for number, name in locale.months[context][width].items():
                    months.setdefault(_word_in(name), set()).add(f" {english[number]} ")
    agreed = {word: names.pop() for word, names in months.items() if len(names) == 1}
    return dict.fromkeys(weekdays - months.keys(), "") | agreed


def _word_in(name: str) -> str:
    return name.removeprefix("de ").rstrip(".").casefold()
