"""A page and its conversion, in the same file, give one document.

That is the page's own, unless it gives none or next to no text. A conversion may come before its
page or long after it, so it waits for the end of the shard. In a WET file nothing waits.
"""

import pickle
import sys
from array import array
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from tempfile import SpooledTemporaryFile

from indexer.document.capture import Capture
from indexer.document.document import Document
from indexer.document.shard import Part, Shard
from indexer.document.tally import Skip, Tally
from indexer.extract.pages import SHELL_CHARACTERS
from indexer.sources.captures import to_capture
from indexer.sources.inputs import open_archive
from indexer.sources.remote import Access

Extract = Callable[[Iterable[Capture], Tally], Iterator[Document]]

# A file that begins with so many conversions, and no other page, is a WET file.
_TELLING_RECORDS = 100
_BYTES_IN_MEMORY = 4 * 2**20


class Conversions:
    def __init__(self, shard: Shard, access: Access, extract: Extract) -> None:
        self._shard, self._access, self._extract = shard, access, extract
        self._spool = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        self._waiting = 0
        self._sizes: dict[int, int] = {}
        """Of the waiting conversions, by the key of their original."""
        self._has_originals = False
        self._given = array("q")
        """For each original that gave a document: its two keys and its reach."""

    def documents(self, captures: Iterable[Capture], tally: Tally) -> Iterator[Document]:
        for document in self._extract(self._without_waiting(captures), tally):
            if self._has_originals:
                keys, reach = _keys(document.record_id, document.url), _reach(document)
                if self._sizes and any(self._sizes.get(key, 0) > reach for key in keys):
                    tally.skip(Skip.CONVERTED)
                    continue
                self._given.extend((*keys, reach))
            yield document
        if self._waiting:
            yield from self._extract(self._with_further_text(tally), tally)

    def close(self) -> None:
        self._spool.close()

    def _without_waiting(self, captures: Iterable[Capture]) -> Iterator[Capture]:
        is_wet = False
        for capture in captures:
            self._has_originals |= capture.is_crawled
            if not capture.converts or (is_wet and not self._has_originals):
                yield capture
                continue
            self._hold(capture)
            if self._waiting == _TELLING_RECORDS and not self._has_originals:
                is_wet = not self._is_part_of_crawl()
                yield from self._release() if is_wet else ()

    def _hold(self, conversion: Capture) -> None:
        pickle.dump(conversion, self._spool)
        key = hash(conversion.converts)
        self._sizes[key] = max(len(conversion.body), self._sizes.get(key, 0))
        self._waiting += 1

    def _release(self) -> Iterator[Capture]:
        self._spool.seek(0)
        for _ in range(self._waiting):
            yield pickle.load(self._spool)
        self._spool.seek(0)
        self._waiting, self._sizes = 0, {}

    def _with_further_text(self, tally: Tally) -> Iterator[Capture]:
        reaches, numbers = {}, iter(self._given)
        for *keys, reach in zip(numbers, numbers, numbers, strict=True):
            reaches.update({key: reach for key in keys if key in self._sizes})
        if self._is_part_of_crawl():
            elsewhere = self._originals_elsewhere(self._sizes.keys() - reaches.keys())
            for document in self._extract(elsewhere, Tally()):
                reaches |= dict.fromkeys(_keys(document.record_id, document.url), _reach(document))
        for conversion in self._release():
            if len(conversion.body) <= reaches.get(hash(conversion.converts), -1):
                tally.skip(Skip.CONVERTED)
            else:
                yield conversion

    def _is_part_of_crawl(self) -> bool:
        """Whether the file has other shards, and does not begin as a WET file."""
        # A survey leaves a file whole that has both pages and conversions.
        if not self._shard.part or self._shard.is_surveyed:
            return False
        with open_archive(replace(self._shard, part=None), self._access) as archive:
            types = {each.type for each in islice(archive.records(Tally(), None), _TELLING_RECORDS)}
        return "conversion" not in types or bool(types & {"response", "resource"})

    def _originals_elsewhere(self, wanted: set[int]) -> Iterator[Capture]:
        """From the file's other shards. The one before is the likeliest."""
        assert self._shard.part
        number, start, end, _ = self._shard.part
        before = max(0, start - (end - start))
        for bounds in ((before, start), (end, self._shard.size), (0, before)):
            if not wanted or bounds[0] == bounds[1]:
                continue
            other = replace(self._shard, part=Part(number, *bounds))
            with open_archive(other, self._access) as archive:
                for record in archive.records(Tally(), None):
                    keys = _keys(record.fields.get("warc-record-id", ""), record.url)
                    capture = None if wanted.isdisjoint(keys) else to_capture(record)
                    if isinstance(capture, Capture) and not capture.converts:
                        wanted.difference_update(keys)
                        yield capture


def _keys(record_id: str, url: str) -> tuple[int, int]:
    return hash(record_id), hash(url)


def _reach(document: Document) -> int:
    """The size up to which a conversion adds nothing to this document."""
    is_shell = len(document.full_body) < SHELL_CHARACTERS
    if not (is_shell or document.truncated):
        return sys.maxsize
    size = len(f"{document.title} {document.full_body}".encode())
    return 2 * size if is_shell else size + size // 10
