"""Tells an archive's format from its bytes. A new format is one line in `_FORMATS`."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import BinaryIO, Protocol
from zipfile import ZipFile, ZipInfo

from indexer.document.capture import Origin
from indexer.document.exports import is_export_file
from indexer.document.tally import Tally
from indexer.sources.compression.zipped import (
    ZIP_ERRORS,
    ZIP_MAGIC,
    members_of,
    open_member,
    open_zip,
)
from indexer.sources.mapfile.records import mapfile_at_start
from indexer.sources.record import Record
from indexer.sources.rendered import PAGE_LIST, listed_texts
from indexer.sources.warc.streams import stream_after_damage, stream_at_start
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


class _PageList:
    description = "a list of pages"
    records = staticmethod(listed_texts)


@dataclass
class Package:
    """A WACZ, or any zip file of archives."""

    depth: int = 1
    description = "WACZ"

    def records(self, file: BinaryIO, name: str, tally: Tally) -> Iterator[Record]:
        package = open_zip(file)
        assert package
        return self.records_of(members_of(package), file, package, name, tally)

    def records_of(
        self, members: Iterable[ZipInfo], file: BinaryIO, package: ZipFile, name: str, tally: Tally
    ) -> Iterator[Record]:
        for member in members:
            origin = Origin(f"{name}!{member.filename}", 0)
            expected = PAGE_LIST.fullmatch(member.filename) or is_named_like_archive(
                member.filename
            )
            try:
                with open_member(file, package, member) as content:
                    if inner := self.format_of(member, content):
                        yield from inner.records(content, origin.file, tally)
                    elif expected:
                        tally.lose(origin, "this member cannot be read as a web archive")
            except ZIP_ERRORS as error:
                if expected:
                    tally.lose(origin, f"this member cannot be unpacked: {error}")

    def format_of(self, member: ZipInfo, content: BinaryIO) -> Format | None:
        if PAGE_LIST.fullmatch(member.filename):
            return _PageList()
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
