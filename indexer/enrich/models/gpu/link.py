"""The way to a card's process, which the first worker that needs it starts."""

import os
import socket
import struct
import subprocess
import sys
import time
from multiprocessing.connection import Connection
from typing import Any

from indexer.enrich.models.gpu.cards import bound
from indexer.enrich.models.gpu.messages import BatchFailed, Unusable, in_brief

# It leaves its parent first, since a worker's descendants are ended with that worker.
_SERVE = (
    "import os, sys; os.fork() and os._exit(0); "
    "from indexer.enrich.models.gpu.process import serve; serve(int(sys.argv[1]))"
)
_MOST_TRIES = 20
_PAUSE_SECONDS = 0.05
_CREDENTIALS = struct.Struct("iII")


class Link:
    """Thread-safe. The process stays for as long as a link to it does."""

    def __init__(self, group: str, card: int) -> None:
        self._name = f"{group}-card-{card}"

    def ask(self, question: object, seconds: float = float("inf")) -> Any:
        """Waits its turn for however long, also through restarts that others' batches cause."""
        for _ in range(_MOST_TRIES):
            started = None
            try:
                connection = self._connect()
                connection.send(question)
                connection.recv()
                started = time.monotonic()
                answer, self._kept_open = connection.recv(), connection
            except (EOFError, OSError) as error:  # An end in mid-answer is a bare OSError.
                cause = in_brief(error)
            else:
                if isinstance(answer, Exception):
                    raise answer
                return answer
            if started is not None:
                # The process has set its alarm a moment before this one heard of it.
                if time.monotonic() - started > 0.9 * seconds:
                    raise BatchFailed(f"it took longer than `enrich_timeout`, {seconds:g} s")
                raise BatchFailed("the GPU's process died")
            time.sleep(_PAUSE_SECONDS)
        raise Unusable(f"The GPU's process took no work in {_MOST_TRIES} tries ({cause}).")

    def _connect(self) -> Connection:
        if listener := bound(self._name):
            with listener:
                listener.listen(socket.SOMAXCONN)
                _start(listener.fileno())
        with socket.socket(socket.AF_UNIX) as own:
            own.setblocking(True)
            own.connect(f"\0{self._name}")
            if not is_same_user(own):
                raise Unusable("Another user's process has taken the address of the GPU's.")
            return Connection(own.detach())


def is_same_user(connected: socket.socket) -> bool:
    """Such an address has no permissions, and what passes through it is pickled."""
    peer = connected.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
    return bool(_CREDENTIALS.unpack(peer)[1] == os.geteuid())


def _start(listener: int) -> None:
    subprocess.run(
        [sys.executable, "-P", "-c", _SERVE, str(listener)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=[listener],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,
    )
