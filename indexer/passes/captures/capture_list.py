"""A shard's capture list while its task writes it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from indexer.document.capture import Origin
from indexer.passes.captures.frames import contents, frame, only
from indexer.passes.captures.rows import NEVER, ORIGINAL, Kind, Revisit, packed_reference

FRAME_ROWS = 2**13


@dataclass(slots=True, kw_only=True)
class Figures:
    """What the ledger keeps of a list, so that a run reads it only when there is a reason."""

    originals: int = 0
    revisits: int = 0
    first_capture: int = NEVER
    """In seconds, as the next."""
    last_ending: int = 0
    flaws: int = 0
    """Of the archive itself, and not of single pages."""
    has_documents: bool = False
    """Whether its records are finished documents, as in an export."""


@dataclass
class CaptureList:
    data: bytearray = field(default_factory=bytearray)
    """Whole after `flush`."""
    figures: Figures = field(default_factory=Figures)
    _rows: dict[Kind, list[Any]] = field(default_factory=dict)
    _file: str = ""
    _fates: list[str] = field(default_factory=lambda: [""])
    _originals: bytearray = field(default_factory=bytearray)

    def add(self, kind: Kind, row: object) -> None:
        rows = self._rows.setdefault(kind, [])
        rows.append(row)
        if len(rows) == FRAME_ROWS:
            self.data += frame(kind, self._rows.pop(kind))

    def add_original(self, keys: tuple[int, ...], date: int, origin: Origin, fate: str) -> None:
        if origin.file != self._file or len(self._originals) == FRAME_ROWS * ORIGINAL.size:
            self._flush_originals()
            self._file = origin.file
        if fate not in self._fates:
            self._fates.append(fate)
        self._originals += ORIGINAL.pack(*keys, date, *origin[1:], self._fates.index(fate))
        self.figures.originals += 1
        self.saw(date)

    def add_revisit(self, revisit: Revisit) -> None:
        self.add(Kind.REVISITS, revisit)
        own_date = revisit.warc_date or revisit.date
        self.add(Kind.REFERENCES, packed_reference(revisit.reference, own_date))
        self.figures.revisits += 1

    def saw(self, date: int) -> None:
        if date < self.figures.first_capture:
            self.figures.first_capture = date

    def flush(self) -> None:
        self._flush_originals()
        while self._rows:
            self.data += frame(*self._rows.popitem())

    def change_revisits(self, change: Callable[[Revisit], Revisit]) -> None:
        self.flush()
        earlier, self.data = self.data, bytearray(only(self.data, set(Kind) - {Kind.REVISITS}))
        for rows in contents(earlier, Kind.REVISITS):
            self.data += frame(Kind.REVISITS, [change(Revisit.of(row)) for row in rows])

    def _flush_originals(self) -> None:
        if self._originals:
            self.data += frame(Kind.ORIGINALS, (self._file, self._fates, self._originals))
            self._originals = bytearray()
