"""What an index knows of each document: packed records, and columns for ranking."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np

from indexer.document.document import Document
from indexer.postings.storage.container import Container, Draft, packed, unpacked
from indexer.sinks.elasticsearch.newest import capture_version

RECORDS_A_BLOCK = 8
OPENING_LENGTH = 200
KEY = np.dtype([("high", "<u8"), ("low", "<u8"), ("version", "<i8")])
COLUMNS = {"lengths": "<u4", "languages": "<u2", "page_ranks": "<f8", "spam_ranks": "<f4"}

_BLOCKS_AT_ONCE = 128
_KEPT_BLOCKS = 4096
_MAX_TITLE_LENGTH = 500


class Record(NamedTuple):
    id: str
    uuid: bytes
    trec_id: str
    url: str
    title: str
    opening: str
    date: str
    lang: str
    stemmer: str
    source_file: str
    source_offset: int
    source_skip: int
    page_rank: float | None
    spam_rank: int | None
    version: int
    """Higher for a later capture."""
    length: int = 0
    """The occurrences of all its terms."""

    @property
    def uuid_text(self) -> str:
        return str(UUID(bytes=self.uuid))


def record_of(document: Document, stemmer: str) -> Record:
    opening = " ".join(document.body[:OPENING_LENGTH].split())
    if len(document.body) > OPENING_LENGTH:
        head, _, last_word = opening.rpartition(" ")
        opening = f"{head} …" if len(last_word) < len(head) else f"{opening}…"
    captured = document.warc_date or document.date
    return Record(
        *(document.id, UUID(document.uuid).bytes, document.trec_id, document.url),
        *(document.title[:_MAX_TITLE_LENGTH], opening, captured, document.lang, stemmer),
        *document.origin,
        *(document.page_rank, document.spam_rank, capture_version(document)),
    )


def write_records(draft: Draft, records: Iterable[Record], keys: bool) -> dict[str, Any]:
    """Returns their number, how many have a page rank, and the languages with their stemmers."""
    languages: dict[tuple[str, str], int] = {}
    rest, documents, ranked = iter(records), 0, 0
    draft["record_index"].write(bytes(8))
    while some := list(islice(rest, RECORDS_A_BLOCK * _BLOCKS_AT_ONCE)):
        for start in range(0, len(some), RECORDS_A_BLOCK):
            draft["records"].write(packed(some[start : start + RECORDS_A_BLOCK]))
            draft["record_index"].write(draft["records"].tell().to_bytes(8, "little"))
        columns = (
            [each.length for each in some],
            [languages.setdefault((each.lang, each.stemmer), len(languages)) for each in some],
            [each.page_rank or 0 for each in some],
            [np.nan if each.spam_rank is None else each.spam_rank for each in some],
        )
        for (name, dtype), column in zip(COLUMNS.items(), columns, strict=True):
            draft[name].write(np.array(column, dtype).tobytes())
        if keys:
            draft["keys"].writelines(r.uuid + r.version.to_bytes(8, "little") for r in some)
        documents += len(some)
        ranked += sum(each.page_rank is not None for each in some)
    return {"documents": documents, "ranked": ranked, "languages": list(languages)}


def scan_records(container: Container, wanted: range | None = None) -> Iterator[Record]:
    index, stored = container.section("record_index"), container.section("records")
    wanted = range(container.facts["documents"]) if wanted is None else wanted
    for first in range(wanted.start - wanted.start % RECORDS_A_BLOCK, wanted.stop, RECORDS_A_BLOCK):
        start, end = np.frombuffer(index.read(first // RECORDS_A_BLOCK * 8, 16), "<i8").tolist()
        block = unpacked(stored.read(start, end - start))
        yield from map(Record._make, block[max(wanted.start - first, 0) : wanted.stop - first])


class Catalogue:
    def __init__(self, container: Container) -> None:
        index, stored = container.mapped("record_index", "<i8"), container.mapped("records")
        self._block = lru_cache(_KEPT_BLOCKS)(lambda n: unpacked(stored[index[n] : index[n + 1]]))

    def __getitem__(self, document: int) -> Record:
        block, place = divmod(document, RECORDS_A_BLOCK)
        return Record._make(self._block(block)[place])
