"""A document as it is sent to a server, and the ids by which it is looked for there later."""

from typing import NamedTuple, Self
from uuid import UUID

from indexer.document.capture import Origin
from indexer.document.document import Document

_UUID_BYTES = 16


class Item(NamedTuple):
    encoded: bytes
    origin: Origin
    id: str
    uuid: str
    uuid_bytes: bytes
    version: int | None = None
    rewriting: bool = False
    """Whether it may replace a document of the same version, which is the same capture."""

    @classmethod
    def of(cls, document: Document, encoded: bytes, version: int | None = None) -> Self:
        """Raises ValueError if its uuid is no UUID."""
        uuid = document.uuid
        return cls(encoded, document.origin, document.id, uuid, UUID(uuid).bytes, version)


def distinct_uuids(ids: bytes) -> list[str]:
    """Of those that `Tally.ids` holds."""
    packed = {bytes(ids[at : at + _UUID_BYTES]) for at in range(0, len(ids), _UUID_BYTES)}
    return [str(UUID(bytes=one)) for one in packed]
