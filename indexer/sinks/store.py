"""The few requests that upkeep is made of. Each kind of server has one `Store`."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from indexer.document.capture import Origin

PAGE = 2000
"""The most documents that a request looks up or finds."""
LENGTH = "body_length"
ORIGIN = ("source_file", "source_offset", "source_skip")
ANCHORS = "anchor_texts_lang"
"""The names of the fields for anchor texts begin so."""

_WHOLE_DOCS, _WHOLE_CHARACTERS = 100, 1_000_000

Thing = TypeVar("Thing")
Fields = dict[str, Any]


class Stored(NamedTuple):
    """A document as it was seen."""

    uuid: str
    fields: Fields
    state: Any
    """What tells the server that it is still the same."""

    @property
    def origin(self) -> Origin:
        file, offset, skip = map(self.fields.get, ORIGIN)
        return Origin(file or "", offset or 0, skip or 0)


class Change(NamedTuple):
    seen: Stored
    fields: Fields
    """By their stored names. One that is None goes."""


class Filter(NamedTuple):
    among: Mapping[str, Collection[str]]
    """Each of these fields has one of its values. Dates are written as they are stored."""
    having: str = ""
    lacking: str = ""
    except_files: Collection[str] = ()


class Store(ABC):
    """UUIDs are canonical. It waits out what may pass, and raises `SinkError` otherwise."""

    place: str
    patience: float

    @abstractmethod
    def look(self, uuids: Sequence[str], names: Sequence[str]) -> list[Stored]:
        """Those that it holds, refreshed or not, with these fields. A name may end in *."""

    @abstractmethod
    def whole(self, uuids: Sequence[str]) -> list[Stored]:
        """As `look`, with what `Document.fields` gave and what users have added."""

    @abstractmethod
    def find(
        self, wanted: Filter, names: Sequence[str], *, earliest_first: bool = False
    ) -> Iterator[Fields]:
        """With their `uuid`. It asks for `PAGE` at a time, and with `earliest_first` only once."""

    @abstractmethod
    def remove(self, seen: Sequence[Stored]) -> list[str]:
        """Those that are still as they were seen. Returns them."""

    @abstractmethod
    def change(self, changes: Sequence[Change]) -> list[str]:
        """As `remove`."""

    @abstractmethod
    def anchor_field(self, suffix: str) -> str:
        """For the language with this suffix."""


def in_loads(things: Iterable[tuple[Thing, Fields | None]]) -> Iterator[list[Thing]]:
    """Parts whose documents, which come with their `LENGTH`, may be held whole at once."""
    load: list[Thing] = []
    count = characters = 0
    for thing, fields in things:
        if fields is not None:
            length = fields.get(LENGTH) or 0
            if count and (count >= _WHOLE_DOCS or characters + length > _WHOLE_CHARACTERS):
                yield load
                load, count, characters = [], 0, 0
            count, characters = count + 1, characters + length
        load.append(thing)
    if load:
        yield load
