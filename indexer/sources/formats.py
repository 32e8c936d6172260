"""Tells an archive's format from its bytes. A new format is one line in `_FORMATS`."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import dropwhile
from typing import BinaryIO, Protocol
from zipfile import ZipFile, ZipInfo

from indexer.document.capture import Origin
from indexer.document.exports import is_export_file
from indexer.document.shard import Cut
from indexer.document.tally import Tally
from indexer.sources.compression.zipped import (
    ZIP_ERRORS,
    ZIP_MAGIC,
    is_verbatim,
    members_of,
    open_member,
    open_zip,
)
from indexer.sources.mapfile.records import mapfile_at_start
from indexer.sources.record import Record
from indexer.sources.rendered import PAGE_LIST, PageList
from indexer.sources.surveys.archives import records_between, survey_records
from indexer.sources.surveys.places import UNLIMITED
from indexer.sources.warc.streams import Stream, stream_after_damage, stream_at_start
from indexer.sources.wiki.dump import dump_at_start

_ARCHIVE_NAME = re.compile(
    r"(?:.*/)?(?:[^./][^/]*\.(?:wacz|(?:warc|arc|wet)(?:\.(?:gz|zstd?|lz4|bz2|xz))?)(?:\.open)?"
    r"|[^./][^/]*-pages-[\w-]+\.xml(?:-p\d+p\d+)?(?:\.gz|\.bz2)?"
    r"|data-r-\d+/data)",
    re.IGNORECASE | re.DOTALL,
)
_MAX_PACKAGE_DEPTH = 8


class Format(Protocol):
    @property
    def description(self) -> str: ...
    def records(self, file: BinaryIO, name: str, tally: Tally) -> Iterator[Record]: ...


def is_named_like_archive(path: str) -> bool:
    # The XML export of a dump is named after the dump.
    return bool(_ARCHIVE_NAME.fullmatch(path)) and not is_export_file(path)


def format_at_start(file: BinaryIO) -> Format | None:
    """The format of a file that begins as an archive should."""
    return next(filter(None, (recognise(file) for recognise in _FORMATS)), None)


def find_format(file: BinaryIO) -> Format | None:
    """The format of a file that is meant to be an archive, though its start may be damaged."""
    return format_at_start(file) or stream_after_damage(file)


@dataclass
class Package:
    """A WACZ, or any zip file of archives."""

    depth: int = 1
    description = "WACZ"

    def records(self, file: BinaryIO, name: str, tally: Tally) -> Iterator[Record]:
        return self.records_from(file, name, None, tally)

    def records_from(
        self, file: BinaryIO, name: str, start: Origin | None, tally: Tally
    ) -> Iterator[Record]:
        def is_before(member: ZipInfo) -> bool:
            return bool(start and not f"{start.file}!".startswith(f"{name}!{member.filename}!"))

        package = open_zip(file)
        assert package
        members = dropwhile(is_before, members_of(package))
        return self.records_of(members, file, package, name, tally, start)

    def records_of(
        self,
        members: Iterable[ZipInfo],
        file: BinaryIO,
        package: ZipFile,
        name: str,
        tally: Tally,
        start: Origin | None = None,
    ) -> Iterator[Record]:
        """`start` lies in the first member."""
        for member in members:
            origin = Origin(f"{name}!{member.filename}", 0)
            expected = PAGE_LIST.fullmatch(member.filename) or is_named_like_archive(
                member.filename
            )
            try:
                with open_member(file, package, member) as content:
                    inner = self.format_of(member, content)
                    if start and isinstance(inner, Stream | Package):
                        yield from inner.records_from(content, origin.file, start, tally)
                    elif inner:
                        yield from inner.records(content, origin.file, tally)
                    elif expected:
                        tally.lose(origin, "this member cannot be read as a web archive")
            except ZIP_ERRORS as error:
                if expected:
                    tally.lose(origin, f"this member cannot be unpacked: {error}")
            start = None

    def most_parts(self, file: BinaryIO) -> int:
        return UNLIMITED

    def survey(self, parts: int, file: BinaryIO, name: str, beside: Iterable[Record]) -> list[Cut]:
        streams = dict(self._streams(file, name))

        def can_begin(origin: Origin) -> bool:
            can_seek = streams.get(origin.file)
            return can_seek is not None and not origin.skip and (can_seek or not origin.offset)

        streams = {} if "" in streams else streams
        return survey_records(partial(self.records_from, file, name), can_begin, beside, parts)

    def records_in_cut(self, cut: Cut, file: BinaryIO, name: str, tally: Tally) -> Iterator[Record]:
        return records_between(cut, partial(self.records_from, file, name), name, tally)

    def _streams(self, file: BinaryIO, name: str) -> Iterator[tuple[str, bool]]:
        """Each with whether it can be entered in its middle. "" if origins are ambiguous."""
        package = open_zip(file)
        assert package
        names = package.namelist()
        if len(set(names)) < len(names) or any("!" in each for each in names):
            yield "", False
        for member in members_of(package):
            with suppress(*ZIP_ERRORS), open_member(file, package, member) as content:
                inner, own = self.format_of(member, content), f"{name}!{member.filename}"
                if isinstance(inner, Stream):
                    yield own, is_verbatim(member)
                elif isinstance(inner, Package) and is_verbatim(member):
                    yield from inner._streams(content, own)

    def format_of(self, member: ZipInfo, content: BinaryIO) -> Format | None:
        if PAGE_LIST.fullmatch(member.filename):
            return PageList()
        is_named = is_named_like_archive(member.filename)
        inner = find_format(content) if is_named else format_at_start(content)
        if isinstance(inner, Package):
            return None if self.depth == _MAX_PACKAGE_DEPTH else Package(self.depth + 1)
        return inner


def _package_at_start(file: BinaryIO) -> Package | None:
    file.seek(0)
    package = open_zip(file) if file.read(len(ZIP_MAGIC)) == ZIP_MAGIC else None
    return Package() if package and any(map(is_named_like_archive, package.namelist())) else None


_FORMATS: tuple[Callable[[BinaryIO], Format | None], ...] = (
    stream_at_start,
    mapfile_at_start,
    dump_at_start,
    _package_at_start,
)
