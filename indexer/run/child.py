"""The process in which a worker's tasks run, so that a crash or a hang ends nothing else."""

import ctypes
import mmap
import pickle
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from functools import partial
from multiprocessing.connection import Connection

from indexer.document.errors import WarcdexError
from indexer.run.beacon import BEACON_BYTES, Beacon

# A driver that was killed never says that its run is over.
_IDLE_SECONDS = 300
_PR_SET_PDEATHSIG = 1


class Message(Enum):
    RESULT = auto()
    ERROR = auto()
    """An expected one, for the driver to handle."""
    BUG = auto()
    ACQUIRE = auto()
    RELEASE = auto()


@contextmanager
def _slot(worker: Connection) -> Iterator[None]:
    """Download slots are the cluster's, and only the worker can reach that."""
    worker.send((Message.ACQUIRE, None))
    worker.recv()
    try:
        yield
    finally:
        worker.send((Message.RELEASE, None))


def serve(connection: int, beacon_file: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    worker, memory = Connection(connection), mmap.mmap(beacon_file, BEACON_BYTES)
    with suppress(EOFError, ConnectionError):
        pickled_job, job = worker.recv_bytes(), None
        while worker.poll(_IDLE_SECONDS):
            call, poisoned = worker.recv()
            try:
                job = job or pickle.loads(pickled_job).with_slot(partial(_slot, worker))
                task, item = pickle.loads(call)
                result = task(job, item, Beacon(memory, poisoned))
            except (WarcdexError, OSError) as error:
                worker.send((Message.ERROR, pickle.dumps(error)))
            except Exception:
                worker.send((Message.BUG, traceback.format_exc()))
            else:
                worker.send((Message.RESULT, pickle.dumps(result)))
