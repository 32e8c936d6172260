"""What a shard held, in a few bytes, by which a copy of its file is known."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from xxhash import xxh3_128

from indexer.document.shard import Shard
from indexer.document.tally import Tally
from indexer.passes.captures.capture_list import CaptureList
from indexer.sources.record import Record


@dataclass(frozen=True, slots=True)
class Content:
    size: int
    """Of the whole file. 0 where it is not known."""
    length: int
    """The shard's share of that."""
    digest: str
    """Of its records and their offsets. Those of a file's parts add up to that of the whole."""
    first_page: str
    """Tells a file that has changed from another one."""


@dataclass
class ShardTally(Tally):
    digest: int = 0
    first_page: str = ""
    captures: CaptureList = field(default_factory=CaptureList)

    def content(self, shard: Shard) -> Content:
        # Rendered texts beside a file give it other documents. They count once, in its first part.
        beside = () if shard.part and shard.part.number else shard.companions
        digest = (self.digest + sum(each.size + 1 for each in beside)) % 2**128
        return Content(shard.size, shard.length, f"{digest:032x}", self.first_page)


def digested(records: Iterable[Record], tally: ShardTally) -> Iterator[Record]:
    for record in records:
        digest = xxh3_128(record.block)
        place = f"{record.origin.offset} {record.origin.skip} {record.uuid}"
        described = [place, *record.fields.values()]
        if capture := record.capture:
            digest.update(capture.body)
            fields = capture.document and capture.document.fields()
            described += capture.warc_date, capture.http_date, repr((capture.rows, fields))
        digest.update("\n".join(described).encode(errors="backslashreplace"))
        tally.digest += digest.intdigest()
        # The records before the first page often differ by nothing but their time.
        if not tally.first_page and (capture or record.type in ("response", "resource")):
            tally.first_page = digest.hexdigest()[:16]
        yield record
