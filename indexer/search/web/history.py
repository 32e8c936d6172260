"""An address's captures, as the bar above a capture and the list of them show them."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from indexer.document.field_style import canonical_uuid
from indexer.search.holdings.api import Captured

LISTED = 200
"""Captures on one page of the list."""


class Year(NamedTuple):
    name: str
    """Empty for captures without a date."""
    start: int
    """The place of its first capture among all."""
    captures: int


class History:
    def __init__(self, captures: Sequence[Captured]) -> None:
        """Takes them oldest first."""
        self.captures = captures
        self.years: list[Year] = []
        start = 0
        for name, own in groupby(captures, lambda one: one.warc_date[:4]):
            self.years.append(Year(name, start, len(list(own))))
            start += self.years[-1].captures

    def around(self, uuid: str) -> tuple[Captured | None, Captured | None]:
        """The capture before this one, and the one after it."""
        padded, uuid = [None, *self.captures, None], canonical_uuid(uuid)
        for place, one in enumerate(self.captures):
            if one.uuid == uuid:
                return padded[place], padded[place + 2]
        return None, None

    def listed(self, start: int) -> list[tuple[Captured, bool]]:
        """One page of them, each with whether its text differs from that of the one before."""
        found = self.captures
        return [
            (found[place], place > 0 and found[place].content_hash != found[place - 1].content_hash)
            for place in range(start, min(start + LISTED, len(found)))
        ]
