"""The unit of work."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from indexer.common.storage import fingerprint
from indexer.common.urls import public_url, url_of_version_1
from indexer.document.capture import Origin

_PART_MARK = "-part"


class Part(NamedTuple):
    number: int
    start: int
    end: int
    surveyed: int = 0
    """The number of the file's parts, if it takes a survey to find their true bounds."""


class Cut(NamedTuple):
    """What the survey of a file has found for one of its parts."""

    start: Origin | None = None
    stop: Origin | None = None
    """Of its first record, and of the next part's. None stands for the file's start and end."""
    number: int = 1
    """Of the line or message at `start`."""
    is_empty: bool = False
    texts: tuple[Origin, ...] | None = None
    """The rendered texts of its pages that lie elsewhere. None if they were not looked for."""
    columns: tuple[tuple[str, str], ...] = ()
    """A table's column for each role."""
    dates: tuple[tuple[str, str], ...] = ()
    """The cells, with their columns, which show whether the day or the month comes first."""


EVERYTHING, NOTHING = Cut(), Cut(is_empty=True)


class Columns(NamedTuple):
    """The columns of a table that the user has named."""

    id: str = ""
    text: str = ""
    title: str = ""
    url: str = ""

    def items(self) -> list[tuple[str, str]]:
        return [(role, name) for role, name in self._asdict().items() if name]


NO_COLUMNS = Columns()


@dataclass(frozen=True)
class Shard:
    """An input or a part of one, as it was when the run was planned."""

    path: str
    """A URL, or an absolute path, since workers have working directories of their own."""
    size: int
    """0 where it is not known."""
    stamp: str
    """Changes when the content does: a file's ETag, or the time of its last change."""
    companions: tuple["Shard", ...] = ()
    """The files beside it in which Browsertrix keeps the rendered text of its pages."""
    part: Part | None = None
    columns: Columns = NO_COLUMNS
    stored_as: str = ""
    """The `source_file`, where a run folder has it already."""
    cut: Cut | None = field(default=None, compare=False, repr=False)
    """Spares the reader of a surveyed part a survey of its own."""

    @property
    def whole(self) -> "Shard":
        """The file that it is a part of."""
        return replace(self, part=None, cut=None) if self.part else self

    @property
    def is_surveyed(self) -> bool:
        return bool(self.part and self.part.surveyed)

    @property
    def offsets(self) -> range:
        """The span of its part."""
        assert self.part
        return range(self.part.start, self.part.end)

    @property
    def length(self) -> int:
        """About the stored bytes that it reads."""
        return self.part.end - self.part.start if self.part else self.size

    @cached_property
    def source_file(self) -> str:
        """The path as it may be shown and stored."""
        if self.stored_as:
            return self.stored_as
        return _as_text(public_url(self.path))

    def in_version_1(self) -> "Shard | None":
        """As run folders and caches of that version name it, if they name it otherwise."""
        if "?" not in self.path:
            return None
        then = _as_text(url_of_version_1(self.path))
        return replace(self, stored_as=then) if then != self.source_file else None

    @cached_property
    def name(self) -> str:
        """Names the shard's files. It outlasts a change of content, so new files replace old."""
        file_name = self.source_file.rpartition("/")[2]
        stem = re.sub(r"[^A-Za-z0-9-]+", "_", re.split("[.?]", file_name)[0])
        part = f"{_PART_MARK}{self.part.number:04}" if self.part else ""
        return f"{stem[:80] or 'shard'}-{fingerprint(self.source_file)}{part}"

    @cached_property
    def key(self) -> str:
        """Changes with the content."""
        companions = [companion.key for companion in self.companions]
        columns = self.columns.items()
        part = self.part and self.part[: 4 if self.part.surveyed else 3]
        return fingerprint(self.name, self.size, self.stamp, part, companions, *columns)


def _as_text(path: str) -> str:
    """A file's name may hold bytes that are no UTF-8."""
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")


def shard_in_name(output: str) -> str:
    """A retry adds an output of its own to a shard, and so do its revisits."""
    return re.sub(r"\.(?:retry|revisits)\d+$", "", output)


def has_revisits(output: str) -> bool:
    return bool(re.search(r"\.revisits\d+$", output))


def file_in_name(name: str) -> str:
    """What the names of all shards of one file have in common."""
    return re.sub(rf"{_PART_MARK}\d+$", "", name)
