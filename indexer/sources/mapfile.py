"""Webis MapFiles: SequenceFiles whose keys are UUIDs and whose values are WARC records as JSON."""

import base64
import codecs
import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

from indexer.document.tally import Skip, Tally
from indexer.sources.record import Record
from indexer.sources.sequencefile import Pair, SequenceFile, read_header

_UUID = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_STATUS = "__HTTP_STATUS__"
_BASE64 = re.compile(r"[A-Za-z0-9+/\r\n]{16,}={0,2}\s*")
_CHUNK_SIZE = re.compile(r"(?:\A|\r?\n)[0-9a-fA-F]{1,8}[ \t]*(?:;[^\r\n]{0,200})?\r\n")


class MapFile(NamedTuple):
    sequence: SequenceFile

    @property
    def description(self) -> str:
        unit = "blocks" if self.sequence.in_blocks else "records"
        codec = {"Default": "zlib"}.get(self.sequence.codec, self.sequence.codec.lower())
        return f"MapFile, {codec} {unit}" if codec else "MapFile, not compressed"

    def records(self, file: BinaryIO, name: str, tally: Tally) -> Iterator[Record]:
        for pair in self.sequence.pairs(file, name, tally):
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

    def uuids(self, file: BinaryIO, name: str) -> Iterator[str]:
        """Of all records. In a file of blocks, the values are not even decompressed."""
        return filter(None, map(_uuid, self.sequence.pairs(file, name, Tally(), keys_only=True)))


def mapfile_at_start(file: BinaryIO) -> MapFile | None:
    sequence = read_header(file)
    # A MapFile's index has offsets for values.
    return MapFile(sequence) if sequence and sequence.value_class != "LongWritable" else None


def _uuid(pair: Pair) -> str:
    return pair.key.decode() if _UUID.fullmatch(pair.key) else ""


def _record(pair: Pair) -> Record:
    if not pair.value.startswith(b"{"):  # As in the uri-r-* files.
        return Record(pair.origin, {}, b"")
    stored = json.loads(pair.value.decode(errors="replace"), strict=False)
    fields = {
        name.lower(): value.encode(errors="replace").decode().strip()
        for name, value in stored["metadata"].items()
    }
    return Record(pair.origin, fields, _block(stored["payload"]), uuid=_uuid(pair))


def _block(payload: dict[str, Any]) -> bytes:
    """The HTTP message, put together again."""
    headers = {name.lower(): value for name, value in payload["headers"].items()}
    status, text = headers.pop(_STATUS.lower(), "HTTP/1.1 200"), payload["body"]
    # The generator labels base64 as plain when Java does not know the page's charset.
    if payload.get("encoding") == "base64" or _is_base64(text):
        body = base64.b64decode(text)
    else:
        # Chunk sizes count the original bytes, so in text they can only be told by their form.
        if "chunked" in headers.pop("transfer-encoding", "").lower() and _CHUNK_SIZE.match(text):
            text = _CHUNK_SIZE.sub("", text)
        # The mark overrides whatever charset the page declares.
        body = codecs.BOM_UTF8 + text.encode(errors="replace")
    if not payload["headers"]:
        return body
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"{status.strip()}\r\n{head}\r\n".encode(errors="replace") + body


def _is_base64(text: str) -> bool:
    return bool(_BASE64.fullmatch(text)) and not len("".join(text.split())) % 4
