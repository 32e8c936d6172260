"""An export's file as messages of warcdex.proto, each after its length."""

from contextlib import AbstractContextManager
from io import BytesIO

from google.protobuf.proto import serialize_length_prefixed

from indexer.document.document import Document
from indexer.document.protobuf import to_message
from indexer.sinks.files.output import Output, one_after_another
from indexer.sinks.sink import Write


def open_writer(output: Output) -> AbstractContextManager[Write]:
    return one_after_another(output, "protobuf", _delimited)


def _delimited(document: Document) -> bytes:
    encoded = BytesIO()
    serialize_length_prefixed(to_message(document.flat()), encoded)
    return encoded.getvalue()
