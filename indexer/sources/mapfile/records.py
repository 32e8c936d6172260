"""Webis MapFiles: SequenceFiles whose keys are UUIDs and whose values are WARC records as JSON."""

import base64
import codecs
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

from indexer.document.capture import Origin
from indexer.document.tally import Skip, Tally
from indexer.sources.compression.codecs import GZIP
from indexer.sources.mapfile.sequencefile import Pair, SequenceFile, read_header
from indexer.sources.media import ends_like_html, is_binary, looks_like_html
from indexer.sources.record import Record
from indexer.sources.warc.bodies import BREAKS_OFF
from indexer.sources.warc.chunks import dechunk

_UUID = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_STATUS = "__HTTP_STATUS__"
_BASE64 = re.compile(r"[A-Za-z0-9+/\r\n]{16,}={0,2}\s*")
_TELLING_CHARACTERS = 64


class MapFile(NamedTuple):
    sequence: SequenceFile

    @property
    def description(self) -> str:
        unit = "blocks" if self.sequence.in_blocks else "records"
        codec = {"Default": "zlib"}.get(self.sequence.codec, self.sequence.codec.lower())
        return f"MapFile, {codec} {unit}" if codec else "MapFile, not compressed"

    def records(self, file: BinaryIO, name: str, tally: Tally) -> Iterator[Record]:
        return self.records_in(range(sys.maxsize), file, name, tally)

    def is_divisible(self, file: BinaryIO) -> bool:
        return True

    def boundary(self, file: BinaryIO, start: int, limit: int) -> int | None:
        return self.sequence.next_mark(file, start, limit)

    def records_in(self, span: range, file: BinaryIO, name: str, tally: Tally) -> Iterator[Record]:
        return _records(self.sequence.pairs(file, name, tally, span=span), tally)

    def reader(self, file: BinaryIO, name: str) -> Callable[[Origin], Iterator[Record]]:
        def records_from(origin: Origin) -> Iterator[Record]:
            pairs = self.sequence.pairs(file, name, Tally(), span=range(origin.offset, sys.maxsize))
            return _records((pair for pair in pairs if pair.origin >= origin), Tally())

        return records_from

    def uuids(self, span: range, file: BinaryIO, name: str) -> Iterator[str]:
        """Of all records. In a file of blocks, the values are not even decompressed."""
        pairs = self.sequence.pairs(file, name, Tally(), keys_only=True, span=span)
        return filter(None, map(_uuid, pairs))


def mapfile_at_start(file: BinaryIO) -> MapFile | None:
    sequence = read_header(file)
    # A MapFile's index has offsets for values.
    return MapFile(sequence) if sequence and sequence.value_class != "LongWritable" else None


def _uuid(pair: Pair) -> str:
    return pair.key.decode() if _UUID.fullmatch(pair.key) else ""


def _records(pairs: Iterable[Pair], tally: Tally) -> Iterator[Record]:
    for pair in pairs:
        if pair.oversized:
            tally.records += 1
            tally.skip(Skip.TOO_LARGE)
            continue
        try:
            record = _record(pair)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            tally.lose(pair.origin, "the value is not a whole record in JSON")
        else:
            tally.records += 1
            yield record


def _record(pair: Pair) -> Record:
    if not pair.value.startswith(b"{"):  # As in the uri-r-* files.
        return Record(pair.origin, {}, b"")
    stored = json.loads(pair.value.decode(errors="replace"), strict=False)
    fields = {
        name.lower(): value.encode(errors="replace").decode().strip()
        for name, value in stored["metadata"].items()
    }
    block, flaw, is_recoded = _block(stored["payload"])
    return Record(pair.origin, fields, block, flaw=flaw, uuid=_uuid(pair), is_recoded=is_recoded)


def _block(payload: dict[str, Any]) -> tuple[bytes, str, bool]:
    """The HTTP message, put together, a flaw that no longer shows, and whether it was text."""
    headers = {name.lower(): value for name, value in payload["headers"].items()}
    status, text = headers.pop(_STATUS.lower(), "HTTP/1.1 200"), payload["body"]
    flaw, is_text = "", False
    if payload.get("encoding") == "base64":
        body = base64.b64decode(text)
    elif not (body := _mislabelled_base64(text, headers.get("content-type", ""))):
        if chunked := "chunked" in headers.pop("transfer-encoding", "").lower():
            headers.pop("content-length", None)
        body, breaks_off = dechunk(text.encode(errors="replace"), chunked)
        flaw = BREAKS_OFF if breaks_off and not ends_like_html(body) else ""
        # The mark overrides whatever charset the page declares.
        body, is_text = codecs.BOM_UTF8 + body, True
    if not payload["headers"]:
        return body, flaw, is_text
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"{status.strip()}\r\n{head}\r\n".encode(errors="replace") + body, flaw, is_text


def _mislabelled_base64(text: str, content_type: str) -> bytes:
    """The generator calls base64 plain when Java does not know the page's charset."""
    if not _BASE64.fullmatch(text) or len("".join(text.split())) % 4:
        return b""
    body = base64.b64decode(text)
    is_text = "charset" in content_type and len(text) >= _TELLING_CHARACTERS and not is_binary(body)
    return body if is_text or looks_like_html(body) or GZIP.magic in body[:20] else b""
