"""The task that reads a shard into its link file."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from indexer.cluster.sandbox.beacon import Beacon
from indexer.document.capture import Capture
from indexer.document.tally import Skip, Tally
from indexer.document.wiki import PageType
from indexer.extract.limits import PAST_THE_LIMITS, TooDeepError
from indexer.extract.selection import USUAL_PAGE_TYPES, Selection
from indexer.extract.text import cut_at_word, squeeze, storable
from indexer.passes.contract import watched
from indexer.passes.links.addresses import Address, Page, absolute, page_at, resolve
from indexer.passes.links.link_files import (
    ADDRESS,
    LINK,
    NO_PAGE,
    REDIRECT,
    Chunk,
    LinkFile,
    write_link_file,
)
from indexer.passes.links.reading.outgoing import outgoing, pages_and_redirects
from indexer.passes.links.reading.references import Outgoing
from indexer.signals.kinds import MAX_ANCHOR_CHARACTERS
from indexer.sources.source import Archive

logger = logging.getLogger(__name__)

CHUNK_ROWS = 2**18
# Each link costs as much as its base is long, and links that are nested share their text.
_MAX_BASE_CHARACTERS = 8192
_MAX_SPACED_ANCHOR_CHARACTERS = 50 * MAX_ANCHOR_CHARACTERS

_Links = dict[tuple[Address, str], bool]
"""Each distinct target and text of a page, and whether it counts for the ranks."""


def collect_links(
    archive: Archive, path: Path, selection: Selection, tally: Tally, beacon: Beacon
) -> LinkFile:
    records = watched(archive.records(tally, beacon.reached), tally, beacon)
    captures = _with_redirects(selection).captures(pages_and_redirects(records, tally), tally)
    return write_link_file(path, _chunks(captures, tally, beacon))


def _with_redirects(selection: Selection) -> Selection:
    """Links lead through a wiki's redirects, whichever of its pages are ranked."""
    types = selection.page_types or USUAL_PAGE_TYPES
    return replace(selection, page_types=types | {PageType.REDIRECT})


def _chunks(captures: Iterable[Capture], tally: Tally, beacon: Beacon) -> Iterator[Chunk]:
    draft = _Draft()
    for capture in captures:
        try:
            page, found = page_at(capture.url, capture.id), outgoing(capture)
            links = _resolved(found, capture.url)
        except TooDeepError:
            tally.skip(Skip.TOO_DEEP)
            continue
        except Exception as error:
            file, offset, _ = capture.origin
            logger.debug("Reading links failed in %s at offset %d.", file, offset, exc_info=True)
            reason = f"Reading its links failed: {type(error).__name__}: {error}"
            tally.fail(capture.origin, storable(capture.id), storable(reason))
            continue
        if found.is_cut:
            tally.report(capture.origin, PAST_THE_LIMITS.format("links"))
        if found.redirect is None:
            beacon.page_done()
            tally.indexed += 1
            draft.add_page(page, links)
        else:
            tally.skip(Skip.REDIRECT)
            if target := resolve(capture.url, found.redirect):
                draft.redirects.append((page.address.url, *target))
                draft.add_links(NO_PAGE, page, links)
        if len(draft) >= CHUNK_ROWS:
            yield draft.chunk()
            draft = _Draft()
    yield draft.chunk()


def _resolved(found: Outgoing, url: str) -> _Links:
    base = ((found.base and absolute(url, found.base)) or url)[:_MAX_BASE_CHARACTERS]
    targets: dict[str, Address | None] = {}
    links: _Links = {}
    for reference, text, follow in found.links:
        reference = reference.partition("#")[0]
        if reference not in targets:
            targets[reference] = resolve(base, reference)
        if target := targets[reference]:
            link = target, _anchor(text)
            links[link] = follow or links.get(link, False)
    return links


def _anchor(text: str) -> str:
    start = text.lstrip()[:_MAX_SPACED_ANCHOR_CHARACTERS]
    return cut_at_word(squeeze(storable(start)), MAX_ANCHOR_CHARACTERS)


class _Draft:
    """A chunk while it grows."""

    def __init__(self) -> None:
        self.redirects: list[tuple[int, int, int]] = []
        self._pages: list[Page] = []
        self._links: list[tuple[int, int, int, int, bool]] = []
        self._texts = {"": 0}

    def __len__(self) -> int:
        return len(self._pages) + len(self._links) + len(self.redirects)

    def add_page(self, page: Page, links: _Links) -> None:
        self.add_links(len(self._pages), page, links)
        self._pages.append(page)

    def add_links(self, number: int, page: Page, links: _Links) -> None:
        texts = self._texts
        self._links += [
            (number, url, host, texts.setdefault(text, len(texts)), follow)
            for ((url, host), text), follow in links.items()
            if url != page.address.url
        ]

    def chunk(self) -> Chunk:
        return Chunk(
            np.array([tuple(page.address) for page in self._pages], ADDRESS),
            np.array(self.redirects, REDIRECT),
            np.array(self._links, LINK),
            [page.name for page in self._pages],
            [page.host_name for page in self._pages],
            list(self._texts),
        )
