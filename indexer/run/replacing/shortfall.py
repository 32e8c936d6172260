"""Judges whether new documents may take the place of finished ones."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from indexer.document.counts import Counts, pages_in
from indexer.document.tally import Skip

_ON_REQUEST = "Add `redo` if that is what you want."
# The last release took these for pages.
_NO_PAGES = (Skip.ROBOTS_TXT, Skip.SITEMAP, Skip.META_REFRESH)


class Replaced(NamedTuple):
    """Finished work, and what has changed since. With `redo`, no change counts."""

    counts: Counts
    max_failed: float
    file_has_changed: bool = False
    flags_have_changed: bool = False
    first_page: str = ""
    """Set where another file may have come under its name."""

    def shortfall(self, now: Counts, first_page: str = "") -> str | None:
        lost = self.counts.indexed - now.indexed - _no_longer_pages(self.counts, now)
        if self.first_page and first_page != self.first_page:
            return (
                "the URL now gives another file, though only what looks like a signature differs. "
                f"Export it to another folder to keep both. {_ON_REQUEST}"
            )
        if lost > 0 and now.failed * 100 > self.max_failed * pages_in(now):
            return f"{now.failed:,} of its pages failed this time, more than `max_failed` allows."
        fewer = max(lost, 0) + max(_revisits(self.counts) - _revisits(now), 0)
        if fewer and self.file_has_changed and now.damaged > self.counts.damaged:
            return f"it is now damaged, and gives {fewer:,} fewer. Restore it. {_ON_REQUEST}"
        if self.flags_have_changed and lost > now.failed:
            return f"these flags give {lost:,} fewer. {_ON_REQUEST}"
        return None

    def missing_signals(self, kinds: Collection[str]) -> str | None:
        """`kinds` are those that the side files have for any page of the shard."""
        for kind, pages in self.counts.matched.items():
            if pages and kind not in kinds:
                return f"`{kind}` now matches none of them. {_ON_REQUEST}"
        return None


def _revisits(counts: Counts) -> int:
    """Those of pages. A shard counts them so until they are resolved."""
    return counts.skipped.get(Skip.ORIGINAL_MISSING, 0)


def _no_longer_pages(earlier: Counts, now: Counts) -> int:
    """From below, since some of them were skipped for other reasons."""
    before, after = Counter(earlier.skipped), Counter(now.skipped)
    gained = sum((after - before)[reason] for reason in _NO_PAGES)
    return max(0, gained - (before - after).total())


def kept_message(file: str, cause: str) -> str:
    return f"{file} keeps its earlier documents, since {cause}"
