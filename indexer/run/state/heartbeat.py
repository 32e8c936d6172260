"""Files by which a call shows other calls and machines that it is alive."""

import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psutil

_BEAT_SECONDS = 2
# Generous, for the clocks of other machines and the caches of network file systems.
_SILENT_SECONDS = 120


@contextmanager
def beating(beat: Callable[[], object]) -> Iterator[None]:
    def keep_on() -> None:
        while not over.wait(_BEAT_SECONDS):
            with suppress(OSError):  # The ledger's next entry will report it.
                beat()

    over, heart = threading.Event(), threading.Thread(target=keep_on, daemon=True)
    heart.start()
    try:
        yield
    finally:
        over.set()
        heart.join()


def is_alive(host: str, pid: int, last_beat: float) -> bool:
    if time.time() - last_beat > _SILENT_SECONDS:
        return False
    try:
        return host != socket.gethostname() or psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
