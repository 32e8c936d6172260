"""Opens a remote file as if it were a local one."""

import io
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from indexer.common.errors import InputError, RefusedError
from indexer.common.streams import RandomAccess
from indexer.document.shard import Shard
from indexer.sources.remote.download import Download, Slot
from indexer.sources.remote.replies import Failure, Forbidden, GivenUp, Missing
from indexer.sources.remote.stores import Blocks, Spool

DEFAULT_MAX_DOWNLOADS = 8
_BUFFER_BYTES = 2**18


class AbsentError(InputError):
    """There is no such file."""


class SilentError(RefusedError):
    """Its server has not sent the file, however often it was asked."""


_ERRORS = {Missing: AbsentError, GivenUp: SilentError, Forbidden: RefusedError}


@dataclass(frozen=True)
class Access:
    cache_dir: Path | None = None
    slot: Slot = nullcontext
    """Entered for as long as each connection lasts."""
    kafka: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)
    """The properties of Kafka's clients."""
    sparing: bool = False
    """Whether only single records are wanted, so that it neither fetches much nor waits long."""


def open_remote(shard: Shard, access: Access) -> BinaryIO:
    """Nothing is fetched before it is read. What cannot be read raises InputError."""
    download = Download(shard, access.slot, hurried=access.sparing)
    store: Blocks | Spool = Blocks(download, access.sparing, shard.part and shard.offsets)
    if access.cache_dir:
        from indexer.sources.remote.cache import CachedFile

        with _explained(shard, access):
            store = CachedFile(download, shard.whole, access.cache_dir)
    return io.BufferedReader(_RemoteFile(store, shard, access), _BUFFER_BYTES)


@contextmanager
def open_if_ranged(shard: Shard) -> Iterator[BinaryIO | None]:
    """For a look at its start. None if the server would send all of it."""
    store, access = Blocks(Download(shard, nullcontext), sparing=True), Access()
    with io.BufferedReader(_RemoteFile(store, shard, access), _BUFFER_BYTES) as file:
        file.peek(1)
        yield file if store.has_ranges else None


def expect_reads(file: BinaryIO, offsets: Sequence[int]) -> None:
    """Says that single records will be read, at these rising offsets. It only saves transfers."""
    raw = getattr(file, "raw", None)
    if isinstance(raw, _RemoteFile) and isinstance(raw.store, Blocks):
        raw.store.expected = offsets


class _RemoteFile(RandomAccess):
    def __init__(self, store: Blocks | Spool, shard: Shard, access: Access) -> None:
        explained = _explained(shard, access)
        super().__init__(explained(store.read), explained(store.size))
        self.store = store

    def close(self) -> None:
        if not self.closed:
            super().close()
            self.store.close()


@contextmanager
def _explained(shard: Shard, access: Access) -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        kind = _ERRORS.get(type(failure), InputError)
        raise kind(failure.about(shard.source_file)) from None
    except OSError as error:
        raise InputError(
            f"Cannot keep {shard.source_file} in {access.cache_dir or tempfile.gettempdir()}: "
            f"{error.strerror or error}. Make room there, or choose another `cache_dir`."
        ) from error
