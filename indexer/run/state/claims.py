"""Lets calls that want the same shards take turns. Network file systems may have no locks.

A call writes its claim and then looks at the others, so of two calls at least one sees the other.
"""

import json
import logging
import os
import random
import secrets
import socket
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from indexer.common.storage import publishing
from indexer.run.state.heartbeat import beating, is_alive

logger = logging.getLogger(__name__)

_PAUSE_SECONDS = 0.5


@contextmanager
def claimed(folder: Path, wanted: Iterable[str]) -> Iterator[None]:
    """Read the ledger only afterwards, for what the other call has done."""
    path, names = folder / f"{secrets.token_hex(8)}.json", set(wanted)
    claim = json.dumps([socket.gethostname(), os.getpid(), sorted(names)]).encode()
    announced = False
    try:
        while True:
            if not (rival := _rival(path, names)):
                with publishing(path) as file:
                    file.write(claim)
                if not (rival := _rival(path, names)):
                    break
                path.unlink()
            if not announced:
                logger.info("Waiting for another call that has the same work: %s.", rival)
                announced = True
            time.sleep(random.uniform(0, 2 * _PAUSE_SECONDS))
        with beating(lambda: os.utime(path)):
            yield
    finally:
        with suppress(OSError):
            path.unlink()


def _rival(own: Path, names: set[str]) -> str | None:
    for path in set(own.parent.glob("[!.]*.json")) - {own}:
        with suppress(FileNotFoundError, PermissionError), path.open("rb") as file:
            host, pid, theirs = json.load(file)
            if not is_alive(host, pid, os.fstat(file.fileno()).st_mtime):
                if not is_alive(host, pid, time.time()):  # Not merely silent, as when suspended.
                    path.unlink()
            elif not names.isdisjoint(theirs):
                return f"process {pid} on {host}"
    return None
