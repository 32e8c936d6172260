"""Turn-taking between commands. The system frees the lock of a command that is killed."""

import logging
from contextlib import AbstractContextManager
from pathlib import Path

log = logging.getLogger(__name__)


def taking_turns(lock_file: Path, activity: str) -> AbstractContextManager[object]:
    from filelock import FileLock, Timeout  # It imports asyncio, which is slow.

    lock = FileLock(lock_file)
    try:
        return lock.acquire(timeout=1)
    except Timeout:
        log.info("Waiting for another warcdex command that is %s.", activity)
        return lock.acquire()
