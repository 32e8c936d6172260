"""Turn-taking between commands. The system frees the lock of a command that is killed."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

log = logging.getLogger(__name__)


@contextmanager
def taking_turns(lock_file: Path, activity: str) -> Iterator[None]:
    from filelock import FileLock, Timeout  # It imports asyncio, which is slow.

    lock = FileLock(lock_file)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        log.info("Waiting for another warcdex command that is %s.", activity)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
