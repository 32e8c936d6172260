"""What makes two captures the same document of an index."""

from enum import StrEnum


class IdScheme(StrEnum):
    RECORD = "record"
    URL = "url"
