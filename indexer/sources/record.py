"""A record of any archive format, in WARC's terms."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from indexer.document.capture import Origin


@dataclass(slots=True)
class Record:
    origin: Origin
    fields: dict[str, str]
    """The WARC header, with names in lower case."""
    block: bytes
    oversized: bool = False
    """Whether `block` is only the start of a record that is too large to hold."""

    @property
    def type(self) -> str:
        return self.fields.get("warc-type", "").lower()

    @property
    def id(self) -> str:
        return self.trec_id or self.fields.get("warc-record-id", "")

    @property
    def trec_id(self) -> str:
        return self.fields.get("warc-trec-id", "")

    @property
    def url(self) -> str:
        url = self.fields.get("warc-target-uri", "")
        # wget wraps the URI in angle brackets.
        return url[1:-1] if url.startswith("<") and url.endswith(">") else url


class Header(NamedTuple):
    fields: dict[str, str]
    size: int
    length: int | None
    """Of the block, as declared."""


class Syntax(NamedTuple):
    """What tells one record-based format from another."""

    name: str
    record_start: re.Pattern[bytes]
    header_end: re.Pattern[bytes]
    parse_header: Callable[[bytes], Header | None]
    trailer: bytes
    """What the format puts after each block."""
