"""On the driver: what a task has sent back, as its result or as an error to show."""

import pickle
import socket
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from distributed import KilledWorker

from indexer.cluster.reach import Reply
from indexer.cluster.sandbox.supervisor import TaskFailed
from indexer.common.errors import InputError

LOST = TaskFailed("its workers kept being lost; their time or memory may not suffice for it")


def result_of(future: Future[Reply]) -> tuple[Any, int]:
    """What the task gave, and the pages that it has done."""
    with suppress(KilledWorker):
        machine, packed = future.result()
        if packed:
            result, pages = pickle.loads(packed)
            if isinstance(result, Exception) and machine != socket.gethostname():
                _add_place(result, machine)
            return result, pages
    return LOST, 0


def _add_place(error: Exception, machine: str) -> None:
    """A path or a server may be missing on that machine alone."""
    if isinstance(error, OSError):
        error.strerror = f"{error.strerror or error}, on {machine}"
    elif isinstance(error, TaskFailed):
        error.args = (f"{error}, on {machine}",)
    else:
        error.args = (f"On {machine}: {error}", *error.args[1:])


def explained(result: Any, subject: str) -> Any:
    """Raises an error that concerns all tasks."""
    if isinstance(result, TaskFailed):
        return InputError(f"The task for {subject} was given up: {result}.")
    if isinstance(result, Exception) and not isinstance(result, InputError):
        raise result
    return result
