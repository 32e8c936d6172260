"""The part of the matching pages that a further request is about."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from indexer.common.web_addresses import address_key
from indexer.search.ranking.order import Ranked

# Servers cannot find a URL of over 8,191 UTF-16 units.
_SURELY_INDEXED = 4095


@dataclass
class Selection:
    only_urls: set[str] = field(default_factory=set)
    """If there are none, all pass."""
    only_names: set[str] = field(default_factory=set)
    """Likewise. A page passes by its TREC id or by its UUID."""
    without_urls: set[str] = field(default_factory=set)
    without_copy_keys: set[str] = field(default_factory=set)
    without_pages: set[Ranked] = field(default_factory=set)

    def leave_out_captures(self, one: Ranked) -> None:
        """This one, and all with its URL."""
        if 0 < len(one.url) <= _SURELY_INDEXED:
            self.without_urls.add(one.url)
        else:
            self.without_pages.add(one)

    def leave_out_copies(self, one: Ranked) -> None:
        self.without_copy_keys.update(filter(None, [one.copy_key]))

    def of(self, pages: Iterable[Ranked]) -> list[Ranked]:
        """Those that a server would let pass."""
        without_pages = {one.page for one in self.without_pages}
        return [
            one
            for one in pages
            if (not self.only_urls or one.url in self.only_urls)
            and (not self.only_names or not self.only_names.isdisjoint((one.trec_id, one.uuid)))
            and one.url not in self.without_urls
            and one.copy_key not in self.without_copy_keys
            and one.page not in without_pages
        ]

    @property
    def exclusions(self) -> int:
        return len(self.without_urls) + len(self.without_copy_keys) + len(self.without_pages)


def spellings(urls: Iterable[str]) -> set[str]:
    """These, and the usual other URLs of their addresses."""
    given = {url for url in urls if 0 < len(url) <= _SURELY_INDEXED}
    starts = ("http://", "https://", "http://www.", "https://www.")
    return given | {start + key for key in map(address_key, given) for start in starts}
