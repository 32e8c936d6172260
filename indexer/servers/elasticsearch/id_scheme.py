"""What makes two captures the same document of an index."""

from enum import StrEnum

from indexer.common.errors import SetupError


class IdScheme(StrEnum):
    RECORD = "record"
    URL = "url"

    @classmethod
    def named(cls, name: str) -> "IdScheme":
        if name not in list(cls):
            raise SetupError(f"`id_from` is record or url, not {name!r}.")
        return cls(name)
