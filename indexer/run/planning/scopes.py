"""Sets the UUIDs of a table apart from those of others that have the same ids."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from xxhash import xxh3_128_digest

from indexer.document.document import Document, webis_uuid


class Scope(NamedTuple):
    name: str
    only: frozenset[int] | None = None
    """The `id_number`s that it applies to, where the table's other rows have UUIDs already."""

    def applied(self, documents: Iterable[Document], prefix: str) -> Iterator[Document]:
        for document in documents:
            if self.only is None or id_number(document.id) in self.only:
                document.uuid = webis_uuid(prefix, f"{self.name}:{document.id}")
            yield document


def id_digest(row_id: str) -> bytes:
    return xxh3_128_digest(row_id.encode(errors="replace"))


def id_number(row_id: str) -> int:
    return int.from_bytes(id_digest(row_id)[:8], "little")
