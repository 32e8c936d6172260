"""Finds the pages of a dump.

Text in a dump is escaped, so the tags that frame a page can be found without parsing. Each page is
then parsed alone: a flaw costs that page, and reading can begin at any page.
"""

import io
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, islice
from typing import BinaryIO, NamedTuple
from xml.etree.ElementTree import ParseError

from w3lib.encoding import read_bom

from indexer.common.errors import InputError
from indexer.common.streams import file_slice
from indexer.document.capture import Origin
from indexer.document.tally import Skip, Tally
from indexer.document.wiki import Wiki
from indexer.sources.compression.codecs import Codec, codec_at_start
from indexer.sources.compression.members import chunks_at, find_member, sound_members, start_of
from indexer.sources.compression.window import Window
from indexer.sources.limits import MAX_RECORD_BYTES
from indexer.sources.record import Record
from indexer.sources.wiki.pages import Revision, page_record, revision_of
from indexer.sources.wiki.site import wiki_of

_TAGS = "<page>", "</page>", "<revision>", "</revision>", "</mediawiki>"
_PAGE, _PAGE_END, _REVISION, _REVISION_END, _END = _TAGS
_GAP = ""
_LONGEST_TAG_BYTES = 64
_ROOT = re.compile(r"\ufeff?\s*(?:<\?xml[^>]*>\s*)?(?:<!--[^>]*>\s*)*<mediawiki[\s>]")
_BEGINS_WITH_PAGE = re.compile(rb"\A\s*<page>")


class _Piece(NamedTuple):
    content: bytes | None
    """What stands before the tag. None if that is too large to hold."""
    tag: str
    origin: Origin


class Dump(NamedTuple):
    codec: Codec | None
    encoding: str

    @property
    def description(self) -> str:
        return f"MediaWiki dump, {self.codec.name if self.codec else 'not compressed'}"

    def records(self, file: BinaryIO, name: str, tally: Tally) -> Iterator[Record]:
        return self.records_in(range(sys.maxsize), file, name, tally)

    def records_in(self, span: range, file: BinaryIO, name: str, tally: Tally) -> Iterator[Record]:
        if not span:
            return
        is_last = span.stop == sys.maxsize or span.stop >= file.seek(0, io.SEEK_END)
        part = file if is_last else file_slice(file, 0, span.stop)
        pieces = self._pieces(part, Origin(name, 0), tally)
        head = next(pieces)
        wiki = self._wiki(head, name)
        start = Origin(name, span.start)
        pieces = self._pieces(part, start, tally) if span.start else chain([head], pieces)
        yield from self._pages(pieces, wiki, tally, is_last)

    def reader(self, file: BinaryIO, name: str) -> Callable[[Origin], Iterator[Record]]:
        unread = Tally()
        wiki = self._wiki(next(self._pieces(file, Origin(name, 0), unread)), name)
        return lambda origin: self._pages(self._pieces(file, origin, unread), wiki, unread, False)

    def _pages(
        self, pieces: Iterator[_Piece], wiki: Wiki, tally: Tally, is_last: bool
    ) -> Iterator[Record]:
        head = next(pieces)
        page = _Page(head.origin, self.encoding) if head.tag == _PAGE else None
        latest = head
        for latest in pieces:
            if page and latest.tag in (_REVISION, _REVISION_END, _PAGE_END):
                page.add(latest)
            if latest.tag in (_REVISION, _REVISION_END):
                continue
            if page and latest.tag == _PAGE_END:
                yield from page.finish(wiki, tally)
            elif page:
                tally.lose(page.origin, "the page is cut off")
            elif latest.tag == _PAGE_END:
                tally.lose(latest.origin, "the start of the page that ends here is missing")
            page = _Page(latest.origin, self.encoding) if latest.tag == _PAGE else None
        if page:
            tally.lose(page.origin, "the page is cut off")
        elif is_last and latest.tag not in (_END, _GAP):
            tally.report(latest.origin, "the dump is cut off after this place")

    def is_divisible(self, file: BinaryIO) -> bool:
        """A multistream dump has its head in the first stream, and whole pages in each other."""
        if self.encoding != "utf-8" or not self.codec:
            return self.encoding == "utf-8"
        chunks = islice(sound_members(file, 0, self.codec), 2)
        return any(c.member is not None and _BEGINS_WITH_PAGE.match(c.data) for c in chunks)

    def boundary(self, file: BinaryIO, start: int, limit: int) -> int | None:
        if self.codec:
            return find_member(file, start, self.codec, _BEGINS_WITH_PAGE, limit)
        pieces = self._pieces(file, Origin("", start), Tally())
        found = next((piece.origin.offset for piece in pieces if piece.tag == _PAGE), limit)
        return found if found < limit else None

    def _wiki(self, head: _Piece, name: str) -> Wiki:
        with suppress(ValueError, ParseError):
            if head.content and head.tag in (_PAGE, _END):
                return wiki_of(head.content.decode(self.encoding).lstrip("\ufeff \t\r\n"))
        raise InputError(
            f"{name} is a wiki dump whose head is damaged or cut off, so its pages cannot be "
            "named. Fetch it again."
        )

    def _pieces(self, file: BinaryIO, first: Origin, tally: Tally) -> Iterator[_Piece]:
        """At least one, since an end without any tag counts as a gap."""
        tags, name, offset = _tags_in(self.encoding), first.file, first.offset
        window = Window(partial(chunks_at, file, codec=self.codec, record_start=tags), offset)
        window.drop(first.skip)
        is_empty = True
        while True:
            content, size = window.take_up_to(tags, _LONGEST_TAG_BYTES, MAX_RECORD_BYTES)
            if found := tags.match(window.data):
                tag, (start, skip, _), is_empty = found[0], window.place(), False
                window.drop(len(tag))
                held = content if len(content) == size else None
                yield _Piece(held, tag.decode(self.encoding), Origin(name, start, skip))
                continue
            if gap := window.gap:
                tally.report(Origin(name, gap.offset), gap.reason)
            if gap or is_empty:
                yield _Piece(None, _GAP, Origin(name, gap.offset if gap else offset))
            if not window.go_on():
                return


@cache
def _tags_in(encoding: str) -> re.Pattern[bytes]:
    return re.compile(b"|".join(re.escape(tag.encode(encoding)) for tag in _TAGS))


@dataclass
class _Page:
    """A page while it is read. Of a history, only the newest revision is held."""

    origin: Origin
    encoding: str
    head: str | None = None
    revision: Revision | None = None
    flaw: tuple[str, Skip] | None = None
    is_in_revision: bool = False

    def add(self, piece: _Piece) -> None:
        if piece.content is None:
            self.flaw = f"the page is over {MAX_RECORD_BYTES} bytes", Skip.TOO_LARGE
            return
        try:
            if self.is_in_revision != (piece.tag == _REVISION_END):
                raise ValueError("its revision tags do not pair up")
            self.is_in_revision = piece.tag == _REVISION
            if self.head is None:
                self.head = piece.content.decode(self.encoding)
            elif piece.tag == _REVISION_END:
                revision = revision_of(piece.content.decode(self.encoding, "replace"))
                self.revision = max(revision, self.revision or revision)
        except (ValueError, ParseError) as error:
            self.flaw = self.flaw or _malformed(error)

    def finish(self, wiki: Wiki, tally: Tally) -> Iterator[Record]:
        if not self.flaw:
            try:
                record = page_record(self.head or "", self.revision, wiki, self.origin)
            except (ValueError, ParseError) as error:
                self.flaw = _malformed(error)
        if self.flaw:
            tally.lose(self.origin, *self.flaw)
        else:
            tally.records += 1
            yield record


def _malformed(error: Exception) -> tuple[str, Skip]:
    return f"the page's XML is malformed: {error}", Skip.DAMAGED


def dump_at_start(file: BinaryIO) -> Dump | None:
    codec = codec_at_start(file)
    start = start_of(file, codec)
    encoding = read_bom(start)[0] or "utf-8"
    return Dump(codec, encoding) if _ROOT.match(start.decode(encoding, "replace")) else None
