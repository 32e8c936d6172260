"""An export's file as JSON lines, with the fields of an index."""

from contextlib import AbstractContextManager

import orjson

from indexer.document.document import Document
from indexer.sinks.files.output import Output, one_after_another
from indexer.sinks.sink import Write


def open_writer(output: Output) -> AbstractContextManager[Write]:
    def line(document: Document) -> bytes:
        return orjson.dumps(document.fields(output.style), option=orjson.OPT_APPEND_NEWLINE)

    return one_after_another(output, "JSON", line)
