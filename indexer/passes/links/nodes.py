"""Numbers the pages and hosts, and says to which of them each recorded address leads."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from indexer.common.errors import SetupError
from indexer.passes.grouping import are_first
from indexer.passes.links.link_files import LinkFile, Rows, read_addresses

Level = Literal["page", "host"]

NOWHERE = np.uint32(2**32 - 1)


class Nodes(NamedTuple):
    folder: Path
    level: Level
    size: int
    redirects: int
    """Those that end at a page."""


class Locator:
    """The arrays are files, which the tasks of a machine map and so share.

    A task maps them once, since a new map costs a page fault for each part that is touched.
    """

    def __init__(self, nodes: Nodes) -> None:
        self._level = nodes.level
        names = ("urls", "pages", *(("nodes", "hosts") if nodes.level == "host" else ()))
        self._mapped = {
            name: np.asarray(np.load(nodes.folder / f"{name}.npy", mmap_mode="r")) for name in names
        }

    def locate(self, addresses: Rows) -> tuple[Rows, Rows]:
        """The page and the node at which each address ends, or NOWHERE."""
        places = places_in(self._mapped["urls"], addresses["url"])
        pages = _picked(self._mapped["pages"], places)
        if self._level == "page":
            return pages, pages
        nodes, unrecorded = _picked(self._mapped["nodes"], places), places == NOWHERE
        nodes[unrecorded] = places_in(self._mapped["hosts"], addresses["host"][unrecorded])
        return pages, nodes


def number_nodes(files: Iterable[LinkFile], level: Level, folder: Path) -> Nodes:
    captures, redirects = read_addresses(files)
    if len(captures) + len(redirects) >= NOWHERE:
        raise SetupError(f"A graph holds under {NOWHERE:,} pages and redirects. Select fewer.")
    page_urls = distinct(captures["url"].copy())
    sources, ends = _ends_of(redirects, page_urls)
    end_pages = places_in(page_urls, ends["url"])
    slots = np.searchsorted(page_urls, sources)

    def save(name: str, of_pages: Rows, of_redirects: Rows) -> None:
        np.save(folder / name, np.insert(of_pages, slots, of_redirects))

    folder.mkdir(parents=True)
    save("urls", page_urls, sources)
    save("pages", np.arange(len(page_urls), dtype=np.uint32), end_pages)
    size = len(page_urls)
    if level == "host":
        hosts = distinct(captures["host"].copy())
        page_hosts = np.empty(len(page_urls), np.uint32)
        page_hosts[places_in(page_urls, captures["url"])] = places_in(hosts, captures["host"])
        np.save(folder / "hosts", hosts)
        save("nodes", page_hosts, places_in(hosts, ends["host"]))
        size = len(hosts)
    return Nodes(folder, level, size, int(np.count_nonzero(end_pages != NOWHERE)))


def _ends_of(redirects: Rows, page_urls: Rows) -> tuple[Rows, Rows]:
    """The addresses that only redirect, in order, and where each one's chain ends."""
    is_no_page = places_in(page_urls, redirects["source"]) == NOWHERE
    redirects = redirects[is_no_page & (redirects["source"] != redirects["url"])]
    # Of an address's several targets, a page is the best.
    misses = places_in(page_urls, redirects["url"]) == NOWHERE
    redirects = redirects[np.lexsort((redirects["url"], misses, redirects["source"]))]
    redirects = redirects[are_first(redirects["source"])]
    following = places_in(redirects["source"], redirects["url"])
    is_last = following == NOWHERE
    reached = np.where(is_last, np.arange(len(redirects)), following)
    for _ in range(len(redirects).bit_length()):  # Each pass doubles the steps taken.
        reached = reached[reached]
    ends = redirects[reached]
    ends[~is_last[reached]] = 0  # A loop leads to a key that no address has.
    return redirects["source"], ends


def places_in(ordered: Rows, keys: Rows) -> Rows:
    """NOWHERE for the keys that are missing."""
    places = np.full(len(keys), NOWHERE)
    if len(ordered):
        # Looked up in order, keys are found several times as fast.
        order = np.argsort(keys)
        keys = keys[order]
        nearest = np.searchsorted(ordered, keys).clip(max=len(ordered) - 1)
        places[order] = np.where(ordered[nearest] == keys, nearest, NOWHERE)
    return places


def _picked(values: Rows, places: Rows) -> Rows:
    return np.where(places == NOWHERE, NOWHERE, values.take(places, mode="clip"))


def distinct(values: Rows) -> Rows:
    """Sorts `values` in place, which takes less time and memory than np.unique."""
    values.sort()
    return values[are_first(values)]
