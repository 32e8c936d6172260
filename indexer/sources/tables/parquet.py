"""Parquet, through the extra of that name."""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import BinaryIO

from indexer.common.errors import InputError, SetupError
from indexer.common.extras import require_extra
from indexer.document.capture import Origin
from indexer.document.document import FORMAT_VERSION
from indexer.document.exports import PARQUET_VERSION_KEY
from indexer.sources.tables.rows import Row, Rows

PARQUET_MAGIC = b"PAR1"
_BATCH_ROWS = 256
_BUFFER_BYTES = 2**20


class DamagedParquet(InputError):
    """The bytes are at fault, not the disk or the network."""


def parquet_rows(
    file: BinaryIO, name: str, only: Collection[str] = (), first: int = 0, checks_all: bool = False
) -> Rows:
    """With `only`, the rows have just those columns, though `checks_all` reads the others too."""
    require_extra("parquet", f"Reading the Parquet file {name}")
    from pyarrow.parquet import ParquetFile

    with _reading(name):
        # With a buffer, a column is read page by page and not a whole row group at once.
        table = ParquetFile(
            file, buffer_size=_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
        )
        version = int((table.schema_arrow.metadata or {}).get(PARQUET_VERSION_KEY, 0))
    if version > FORMAT_VERSION:
        raise SetupError(
            f"{name} has format version {version}, and this warcdex knows {FORMAT_VERSION}. "
            "Upgrade warcdex."
        )

    def rows() -> Iterator[Row]:
        with _reading(name):
            sizes = (table.metadata.row_group(n).num_rows for n in range(table.num_row_groups))
            starts = [0, *accumulate(sizes)]
            groups = range(bisect_right(starts, first) - 1, table.num_row_groups)
            number = starts[groups.start]
            wanted = [each for each in only if each in table.schema_arrow.names]
            read = None if checks_all else wanted or None
            batches = table.iter_batches(_BATCH_ROWS, list(groups), read, use_threads=False)
            for batch in batches if groups else ():
                before = min(max(0, first - number), len(batch))
                number += before
                for cells in (batch.select(wanted) if checks_all else batch)[before:].to_pylist():
                    yield Row(Origin(name, 0, number), f"row {number + 1}", cells)
                    number += 1

    return Rows(table.schema_arrow.names, rows())


@contextmanager
def _reading(name: str) -> Iterator[None]:
    from pyarrow import ArrowException

    try:
        yield
    except (ArrowException, OSError, ValueError) as error:
        kind = InputError if getattr(error, "errno", None) else DamagedParquet
        raise kind(
            f"Cannot read the Parquet file {name}: {str(error).strip().rstrip('.')}. "
            "Check that it is whole."
        ) from error
