"""A document as it is sent to a server, and the ids by which it is looked for there later."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self
from uuid import UUID

from indexer.document.capture import Origin
from indexer.document.document import Document

REVISION = "revision_id"
"""The stored field that `Item.over` needs."""
_UUID_BYTES = 16


class Item(NamedTuple):
    encoded: bytes
    origin: Origin
    id: str
    uuid: str
    uuid_bytes: bytes
    version: int | None = None
    rewriting: bool = False
    """Whether it may replace a document of the same version or revision, which is itself."""
    revision: int | None = None
    """Of a wiki's page, if that decides which of the documents with its id stays."""
    contested: bool = False
    """Whether the server has a document with its id, whose revision must be looked up."""
    heavy: bool = False
    """Whether it takes much of the server's heap."""

    @classmethod
    def of(cls, document: Document, encoded: bytes, version: int | None = None) -> Self:
        """Raises ValueError if its uuid is no UUID."""
        uuid = document.uuid
        item = cls(encoded, document.origin, document.id, uuid, UUID(uuid).bytes, version)
        revised = version is None and document.revision_id is not None
        return item._replace(revision=document.revision_id) if revised else item

    def over(self, stored: Mapping[str, Any]) -> Self | None:
        """As it replaces a stored document. None if that is of a later revision."""
        if self.revision is None or (stored_revision := stored.get(REVISION)) is None:
            return self._replace(rewriting=True)
        if stored_revision > self.revision:
            return None
        return self._replace(rewriting=stored_revision == self.revision)


def distinct_uuids(ids: bytes) -> list[str]:
    """Of those that `Tally.ids` holds."""
    packed = {bytes(ids[at : at + _UUID_BYTES]) for at in range(0, len(ids), _UUID_BYTES)}
    return [str(UUID(bytes=one)) for one in packed]
