"""Which pages a run takes. Address and date are judged before a page is parsed."""

import fnmatch
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from indexer.common.errors import SetupError
from indexer.common.settings import names_in
from indexer.document.capture import Capture
from indexer.document.document import Document
from indexer.document.languages import language_code
from indexer.document.tally import Skip, Tally
from indexer.document.wiki import PageType
from indexer.extract.dates import dates_of, iso_date
from indexer.extract.options import SelectionOptions

USUAL_PAGE_TYPES = frozenset({PageType.ARTICLE, PageType.LIST})
SELECTION_REASONS = (
    *(Skip.URL_NOT_INCLUDED, Skip.URL_EXCLUDED),
    *(Skip.BEFORE_SINCE, Skip.AFTER_UNTIL, Skip.UNDATED, Skip.LANGUAGE, Skip.PAGE_TYPE),
)

_DATE = re.compile(
    r"(\d{4})(?:[-/.]?(\d\d?)(?:[-/.]?(\d\d?)(?:[T ]?(\d\d)(?::?(\d\d)(?::?(\d\d))?)?)?)?)?Z?", re.I
)
_DATE_LENGTHS = (4, 7, 10, 13, 16, 19)


@dataclass(frozen=True)
class Selection:
    include: tuple[re.Pattern[str], ...] = ()
    exclude: tuple[re.Pattern[str], ...] = ()
    since: str = ""
    """The start of an ISO 8601 time, as precise as it was typed."""
    until: str = ""
    languages: tuple[str, ...] = ()
    page_types: frozenset[PageType] = frozenset()
    """As asked for. Without any, a dump gives the usual ones, and an export all that it has."""
    revisits: bool = True

    def settings(self) -> dict[str, object]:
        return {
            "include_url": sorted(each.pattern for each in self.include),
            "exclude_url": sorted(each.pattern for each in self.exclude),
            "since": self.since,
            "until": self.until,
            "languages": self.languages,
            "page_types": sorted(map(str, self.page_types)),
        } | ({} if self.revisits else {"no_revisits": True})  # Stored keys are made of these.

    def captures(self, captures: Iterable[Capture], tally: Tally) -> Iterator[Capture]:
        for capture in captures:
            if reason := self.reason_against(capture):
                tally.skip(reason)
            else:
                yield capture

    def documents(self, documents: Iterable[Document], tally: Tally) -> Iterator[Document]:
        for document in documents:
            if self.languages and document.lang not in self.languages:
                tally.skip(Skip.LANGUAGE)
            else:
                yield document

    def reason_against(self, capture: Capture) -> Skip | None:
        if capture.wiki and capture.wiki.page_type not in (self.page_types or USUAL_PAGE_TYPES):
            return Skip.PAGE_TYPE
        exported = capture.document.page_type if capture.document else ""
        if exported and self.page_types and exported not in self.page_types:
            return Skip.PAGE_TYPE
        if capture.document and capture.document.revisit_of and not self.revisits:
            return Skip.REVISIT
        return self.reason_by_address_or_date(capture)

    def reason_by_address_or_date(self, capture: Capture) -> Skip | None:
        if self.include and not any(pattern.search(capture.url) for pattern in self.include):
            return Skip.URL_NOT_INCLUDED
        if any(pattern.search(capture.url) for pattern in self.exclude):
            return Skip.URL_EXCLUDED
        if self.since or self.until:
            # ClueWeb09's own dates are impossible, but its servers' are not.
            dates = dates_of(capture)
            if not (date := dates.warc_date or dates.date):
                return Skip.UNDATED
            if date < self.since:
                return Skip.BEFORE_SINCE
            if date[: len(self.until)] > self.until:
                return Skip.AFTER_UNTIL
        return None


def parse_selection(options: SelectionOptions) -> Selection:
    since, until = _date("`since`", options.since), _date("`until`", options.until)
    if since[: len(until)] > until:
        raise SetupError(f"`since` {since} lies after `until` {until}. Swap them.")
    codes = _words(options.languages)
    return Selection(
        include=tuple(_pattern("`include_url`", text) for text in names_in(options.include_url)),
        exclude=tuple(_pattern("`exclude_url`", text) for text in names_in(options.exclude_url)),
        since=since,
        until=until,
        languages=tuple(sorted({language_code(code, "`languages`") for code in codes})),
        page_types=frozenset(
            each for word in _words(options.page_types) for each in _page_types(word)
        ),
        revisits=options.revisits,
    )


def _words(values: str | Sequence[str]) -> list[str]:
    return re.findall(r"[^\s,;]+", " ".join(names_in(values)))


def _page_types(typed: str) -> list[PageType]:
    word = typed.lower().replace("ies", "y").removesuffix("s")
    if types := [each for each in PageType if word in ("all", each)]:
        return types
    raise SetupError(f"`page_types` takes all, or some of {', '.join(PageType)}; not {typed!r}.")


def _pattern(setting: str, text: str) -> re.Pattern[str]:
    try:
        # No regular expression begins with a star, so this can only be meant as a glob.
        return re.compile(f"^{fnmatch.translate(text)}" if text.startswith("*") else text)
    except re.error as error:
        raise SetupError(
            f"{setting} {text!r} is not a regular expression: {error}. "
            "Put a backslash before a character that is meant as itself."
        ) from None


def _date(setting: str, text: str | None) -> str:
    if text is None:
        return ""
    if typed := _DATE.fullmatch(text.strip()):
        parts = [int(part) for part in typed.groups() if part]
        year, month, day, hour, minute, second = [*parts, *(1, 1, 1, 0, 0, 0)[len(parts) :]]
        with suppress(ValueError):
            moment = datetime(year, month, day, hour, minute, second)
            return moment.isoformat()[: _DATE_LENGTHS[len(parts) - 1]]
    elif ":" in text and (with_zone := iso_date(text)):
        return with_zone.removesuffix("Z")
    raise SetupError(
        f"{setting} {text!r} is not a date. Write the year first: 2020, 2020-03, 2020-03-04 "
        "or 2020-03-04T05:06:07."
    )
