"""The unit of work."""

import re
from dataclasses import dataclass
from functools import cached_property

from indexer.document.storage import fingerprint


@dataclass(frozen=True)
class Shard:
    """An input file as it was when the run was planned."""

    path: str
    """Absolute, since workers have working directories of their own."""
    size: int
    stamp: str
    """Changes when the content does: the time of the last change."""

    @cached_property
    def source_file(self) -> str:
        """The path as text: a file's name may hold bytes that are no UTF-8."""
        return self.path.encode(errors="surrogateescape").decode(errors="backslashreplace")

    @cached_property
    def name(self) -> str:
        """Names the shard's files. It outlasts a change of content, so new files replace old."""
        stem = re.sub(r"[^A-Za-z0-9-]+", "_", self.path.rpartition("/")[2].partition(".")[0])
        return f"{stem[:80] or 'shard'}-{fingerprint(self.source_file)}"

    @cached_property
    def key(self) -> str:
        """Changes with the content."""
        return fingerprint(self.name, self.size, self.stamp)
