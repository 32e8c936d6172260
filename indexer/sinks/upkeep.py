"""Changes to documents that a server already holds. Each kind of server has one `Upkeep`."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from indexer.document.capture import Origin
from indexer.document.document import Document


class Ending(NamedTuple):
    """Says that a page is no more: a 404, a 410 or a redirect, or a wiki's redirect."""

    uuid: str
    """As the server stores it."""
    date: str = ""
    """Under `id_from=url`: a capture from an earlier second goes."""
    revision: int | None = None
    """Of a wiki's page: a document of this or an earlier revision goes."""


class Signals(NamedTuple):
    """All that the side files have for a document. It loses those that are empty here."""

    uuid: str
    origin: Origin | None
    """If given, only a document that was read from there is changed."""
    spam_rank: int | None
    page_rank: float | None
    anchor_texts: list[str]


class Move(NamedTuple):
    """Says that a document's record is no longer where it was read, and where else it lies."""

    uuid: str
    old: Origin
    new: Origin


class Wanted(NamedTuple):
    """What a revisit says of its original. Any of these may be empty."""

    record_id: str
    url: str
    date: str
    """The original's `warc_date`."""
    digest: str
    before: str
    """The revisit's own date."""


class Upkeep(ABC):
    """UUIDs are in their canonical form, whatever the field style. It works on workers too.

    Each method takes any number of items, sends them in parts, and can be repeated. It waits out
    what may pass, and raises `SinkError` otherwise.
    """

    @abstractmethod
    def stored_uuid(self, uuid: str, url: str) -> str:
        """Of a document with these. It contacts nothing."""

    @abstractmethod
    def refresh(self) -> None:
        """Lets `originals` and `wiki_pages` find all that was written."""

    @abstractmethod
    def absent(self, uuids: Sequence[str]) -> list[str]:
        """Those that it does not hold. An answer from a part of the index is an error."""

    @abstractmethod
    def delete(self, uuids: Iterable[str], files: Collection[str]) -> list[str]:
        """Those that were read from one of these files, or from a member of one. Returns them."""

    @abstractmethod
    def end(self, endings: Iterable[Ending]) -> list[str]:
        """Returns the UUIDs that it has deleted. A later page that arrives meanwhile stays."""

    @abstractmethod
    def set_signals(self, signals: Iterable[Signals]) -> int:
        """Writes only the documents that differ, and returns their number."""

    @abstractmethod
    def move(self, moves: Iterable[Move]) -> None:
        """Only a document that names the old place is changed."""

    @abstractmethod
    def originals(self, wanted: Sequence[Wanted]) -> Iterator[Document | None]:
        """For each, in their order, a document that has the payload."""

    @abstractmethod
    def wiki_pages(self, host: str, except_files: Collection[str]) -> Iterator[tuple[str, int]]:
        """The UUID and revision of each page of a wiki that was read from another file."""
