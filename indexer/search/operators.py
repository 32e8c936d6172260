"""The filters of a query: what each means, and how it is typed."""

import calendar
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from ada_url import parse_url

from indexer.common.errors import SetupError
from indexer.document.document import ENTITY_TYPES
from indexer.document.languages import language_code
from indexer.search.media_types import media_types

_DATE = re.compile(r"([0-9]{4})(?:[-/]([0-9]{1,2})(?:[-/]([0-9]{1,2}))?)?")
_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)*|\[[0-9a-f:]+\]")
# Servers refuse a prefix of more than 1,000 characters, which percent-encoding can make.
_LONGEST_PATH = 900
_QUOTED = re.compile('["“„«]([^"“”«»]*)["“”»]')
_TYPES = {kind.lower(): kind for kind in ENTITY_TYPES} | {"organisation": "ORGANIZATION"}

ENTITY_OPERATORS = ("entity", "person", "organization", "organisation", "location")


@dataclass(frozen=True)
class Site:
    host: str
    path: str = ""


@dataclass(frozen=True)
class Language:
    code: str


@dataclass(frozen=True)
class Period:
    """Of the capture. Whole days in UTC, both included."""

    first: date = date.min
    last: date = date.max


@dataclass(frozen=True)
class MinSpamRank:
    """Pages without a spam rank pass."""

    percentile: float


@dataclass(frozen=True)
class Entity:
    name: str
    """As typed. It matches a whole name, in any case."""
    type: str | None = None


@dataclass(frozen=True)
class MediaType:
    names: tuple[str, ...]


@dataclass(frozen=True)
class InCollection:
    name: str


Filter = Site | Language | Period | MinSpamRank | Entity | MediaType | InCollection


def read_entity(typed: str) -> Entity | None:
    """From `NAME` or `TYPE:NAME`."""
    start, colon, rest = typed.partition(":")
    kind = _TYPES.get(start.strip().lower()) if colon else None
    name = " ".join((rest if kind else typed).split())
    if quoted := _QUOTED.fullmatch(name):
        name = quoted[1].strip()
    return Entity(name, kind) if name else None


def read_site(typed: str) -> Site | None:
    """From a host name, `*.example.org`, `.edu` or an address."""
    address = re.sub(r"^(?:[A-Za-z][\w+.-]*://)?\*?\.?", "", typed)
    try:
        parts = parse_url(f"http://{address}", attributes=("hostname", "pathname"))
    except ValueError:
        return None
    host, path = parts["hostname"].rstrip("."), parts["pathname"].rstrip("*")
    if not _HOST.fullmatch(host):
        return None
    return Site(host, "" if path == "/" else path[:_LONGEST_PATH])


def read_domain(typed: str) -> Site | None:
    """It goes by the host's name, since older indexes lack the field `domain`."""
    site = read_site(typed)
    return site if site and not site.path else None


def read_type(typed: str) -> MediaType | None:
    return MediaType(names) if (names := media_types(typed)) else None


def _days(typed: str) -> Period:
    """A year, a month or a day."""
    found = _DATE.fullmatch(typed)
    if not found:
        raise ValueError(typed)
    year, month, day = found.groups()
    first = date(int(year), int(month or 1), int(day or 1))
    last_month = int(month or 12)
    last_day = int(day or calendar.monthrange(first.year, last_month)[1])
    return Period(first, date(first.year, last_month, last_day))


def _range(typed: str) -> Period | None:
    start, dots, end = typed.partition("..")
    if not dots:
        return _days(typed)
    period = Period(_days(start).first if start else date.min, _days(end).last if end else date.max)
    return period if (start or end) and period.first <= period.last else None


_READERS: dict[str, Callable[[str], Filter | None]] = {
    "site": read_site,
    "domain": read_domain,
    "type": read_type,
    "collection": lambda typed: InCollection(typed.strip()) if typed.strip() else None,
    "lang": lambda typed: Language(language_code(typed, "lang:")),
    "date": _range,
    "after": lambda typed: Period(first=_days(typed).first),
    "before": lambda typed: Period(last=date.fromordinal(_days(typed).first.toordinal() - 1)),
}


def read_operator(name: str, value: str) -> Filter | None:
    """None if `name:value` is no operator, or a malformed one."""
    if name in ENTITY_OPERATORS:
        return read_entity(value if name == "entity" else f"{name}:{value}")
    try:
        return _READERS[name](value) if name in _READERS else None
    except (ValueError, SetupError):
        return None
