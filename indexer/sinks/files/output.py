"""What the writers of an export's formats share."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from indexer.document.document import Document
from indexer.document.field_style import FieldStyle
from indexer.document.tally import Tally
from indexer.sinks.files.manifest import Edition, edition_around
from indexer.sinks.sink import Write

UNWRITABLE = (TypeError, ValueError, OverflowError)
"""What the libraries raise for a value that their format cannot hold."""


class Output(NamedTuple):
    """A shard's file. Its writer counts each document as indexed or as failed."""

    file: BinaryIO
    compression: str | None
    style: FieldStyle
    tally: Tally

    def edition(self) -> Edition:
        return edition_around(Path(self.file.name))

    def refuse(self, document: Document, title: str, error: Exception) -> None:
        self.tally.fail(document.origin, document.id, f"It cannot be written as {title}: {error}")


@contextmanager
def one_after_another(
    output: Output,
    title: str,
    encode: Callable[[Document], bytes],
    head: bytes = b"",
    foot: bytes = b"",
) -> Iterator[Write]:
    """The writer of a format that encodes each document alone."""

    def write(document: Document) -> None:
        try:
            encoded = encode(document)
        except UNWRITABLE as error:
            output.refuse(document, title, error)
        else:
            stream.write(encoded)
            output.tally.indexed += 1

    with _compressing(output.file, output.compression) as stream:
        stream.write(head)
        yield write
        stream.write(foot)


def _compressing(file: BinaryIO, compression: str | None) -> AbstractContextManager[Any]:
    if compression == "gzip":
        from isal.igzip import IGzipFile

        # Without the draft's name and the time, equal documents give equal files.
        return IGzipFile("", "wb", fileobj=file, mtime=0)  # type: ignore[no-untyped-call]
    if compression == "zstd":
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        return zstd.ZstdFile(file, "wb", options={zstd.CompressionParameter.checksum_flag: 1})
    return nullcontext(file)
