"""The process in which a worker's tasks run, so that a crash or a hang ends nothing else."""

import ctypes
import gc
import logging
import mmap
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from functools import partial
from multiprocessing.connection import Connection

from indexer.cluster.sandbox.beacon import BEACON_BYTES, Beacon
from indexer.common.errors import WarcdexError

# A driver that was killed never says that its run is over.
_IDLE_SECONDS = 300
_PR_SET_PDEATHSIG = 1
# With Python's 700, imports and every page would set off collections that find nothing.
_COLLECT_AFTER_OBJECTS = 20_000
# A bug that strikes every page would fill the log with one traceback.
_DETAILS_A_TASK, _DETAIL_CHARACTERS = 5, 20_000


class Message(Enum):
    RESULT = auto()
    """What a task returned, or an expected error for the driver to handle."""
    BUG = auto()
    ACQUIRE = auto()
    RELEASE = auto()
    LOG = auto()


class _Worker(logging.Handler):
    """The way to the worker, which also takes what is logged here to the driver."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self.connection, self.details_left = connection, _DETAILS_A_TASK
        self._sending = threading.Lock()  # Sinks and enrichers log from threads of their own.

    def send(self, message: Message, content: object = None) -> None:
        with self._sending:
            self.connection.send((message, content))

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno < logging.INFO:
            self.details_left -= 1
            if self.details_left < 0:
                return
        self.send(Message.LOG, (record.levelno, self.format(record)[-_DETAIL_CHARACTERS:]))


@contextmanager
def _slot(worker: _Worker) -> Iterator[None]:
    """Download slots are the cluster's, and only the worker can reach that."""
    worker.send(Message.ACQUIRE)
    worker.connection.recv()
    try:
        yield
    finally:
        worker.send(Message.RELEASE)


def packed(result: object, pages: int = 0) -> bytes:
    return pickle.dumps((result, pages))


def serve(connection: int, beacon_file: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(_COLLECT_AFTER_OBJECTS)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    worker, memory = _Worker(Connection(connection)), mmap.mmap(beacon_file, BEACON_BYTES)
    library = logging.getLogger("indexer")
    library.handlers, library.propagate = [worker], False
    library.setLevel(logging.DEBUG)
    with suppress(EOFError, ConnectionError):
        pickled_job, job = worker.connection.recv_bytes(), None
        while worker.connection.poll(_IDLE_SECONDS):
            call, poisoned = worker.connection.recv()
            worker.details_left = _DETAILS_A_TASK
            try:
                job = job or pickle.loads(pickled_job).with_slot(partial(_slot, worker))
                task, item = pickle.loads(call)
                beacon = Beacon(memory, poisoned)
                result = task(job, item, beacon)
            except (WarcdexError, OSError) as error:
                worker.send(Message.RESULT, packed(error))
            except Exception:
                worker.send(Message.BUG, traceback.format_exc())
            else:
                worker.send(Message.RESULT, packed(result, beacon.pages))
