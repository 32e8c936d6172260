"""The workers of one machine send heavy documents one at a time.

A server takes them all at once, and learns only afterwards that they overfill its heap.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir
from threading import Event

from indexer.common.storage import fingerprint

HEAVY_BYTES, HEAVY_WORDS = 4 * 2**20, 100_000

_LOOK_SECONDS = 1
# Then the turn is most likely with a worker that is suspended.
_MOST_LOOKS = 600


@contextmanager
def taking_turns(server: object, is_heavy: bool, abandoned: Event) -> Iterator[None]:
    with ExitStack() as stack:
        if is_heavy:
            from filelock import FileLock, Timeout

            name = fingerprint(os.path.expanduser("~"), str(server))  # noqa: PTH111
            # Where no lock can be had, the documents are still worth sending.
            with suppress(OSError, NotImplementedError):
                lock = FileLock(Path(gettempdir(), f"warcdex-{name}.lock"), _LOOK_SECONDS, 0o600)
                for _ in range(_MOST_LOOKS):
                    with suppress(Timeout):
                        stack.enter_context(lock)
                    if lock.is_locked or abandoned.is_set():
                        break
        yield
