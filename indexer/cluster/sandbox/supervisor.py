"""On a Dask worker: runs each task in a child process, and finds the record that ends it.

Jobs, tasks and results pass through as bytes, so the worker itself imports no parser.
"""

import logging
import mmap
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from typing import NamedTuple

import psutil
from distributed import Worker, WorkerPlugin, get_worker
from distributed.utils import sync

from indexer.cluster.downloads import Slot
from indexer.cluster.sandbox.beacon import BEACON_BYTES, look_at
from indexer.cluster.sandbox.child import Message, packed
from indexer.common.errors import InputError

MAX_POISONED = 100
"""Each such record means reading its shard again, and this many point to a broken install."""
LEAK_BYTES = 2**30
"""A child that has grown by this much since its first task is replaced."""

_TICK_SECONDS = 0.25
_DEATHS_TO_BLAME = 2
_DEATHS_TO_GIVE_UP = 4
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("MKL", "OMP", "OPENBLAS")}
# malloc would give back, and fault in anew, the memory of each page. Dask's own value is worst.
_KEPT_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(2**26), "MALLOC_MMAP_THRESHOLD_": str(2**23)}
_SERVE = (
    "import sys; from indexer.cluster.sandbox.child import serve; serve(*map(int, sys.argv[1:]))"
)


@dataclass(frozen=True)
class Supervision:
    record_timeout: float
    slot: Slot = nullcontext
    enrich_timeout: float = float("inf")


class _Death(NamedTuple):
    record: int
    reason: str
    certain: bool
    """Whether it is surely the record's doing. A signal can also come from outside."""


class _Cancelled(Exception):
    pass


def _environment() -> dict[str, str]:
    return _ONE_THREAD | os.environ | _KEPT_MEMORY | {"PYTHONPATH": os.pathsep.join(sys.path)}


class _Child:
    def __init__(self, job: bytes) -> None:
        self._connection, theirs = Pipe()
        with theirs, tempfile.TemporaryFile() as file:
            file.truncate(BEACON_BYTES)
            self._memory = mmap.mmap(file.fileno(), BEACON_BYTES)
            handles = theirs.fileno(), file.fileno()
            self._process = psutil.Popen(
                [sys.executable, "-P", "-c", _SERVE, *map(str, handles)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=handles,
                env=_environment(),
            )
        self._unsent_job: bytes | None = job
        self._first_size: int | None = None

    def run(
        self,
        call: bytes,
        poisoned: dict[int, str],
        rules: Supervision,
        on_tick: Callable[[int, int], None],
        on_log: Callable[[int, str], None],
        max_bytes: float,
    ) -> bytes | _Death:
        self._memory[:] = bytes(BEACON_BYTES)
        slots: list[ExitStack] = []
        try:
            if self._unsent_job:
                self._connection.send_bytes(self._unsent_job)
                self._unsent_job = None
            self._connection.send((call, poisoned))
            while not (death := self._wait(rules, on_tick, max_bytes)):
                message, content = self._connection.recv()
                if message is Message.ACQUIRE:
                    slots.append(ExitStack())
                    slots[-1].enter_context(rules.slot())
                    self._connection.send(None)
                elif message is Message.RELEASE:
                    slots.pop().close()
                elif message is Message.LOG:
                    on_log(*content)
                elif message is Message.BUG:
                    on_log(logging.DEBUG, f"A task failed.\n{content.rstrip()}")
                    return self._death(f"it raised {content.splitlines()[-1]}", certain=True)
                else:
                    return bytes(content)
            return death
        except (EOFError, ConnectionError):
            status = self._process.wait() or 0
            cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            return self._death(f"its process died ({cause})", certain=False)
        finally:
            for slot in slots:
                slot.close()

    def _wait(
        self, rules: Supervision, on_tick: Callable[[int, int], None], max_bytes: float
    ) -> _Death | None:
        """Until the child says something. Counting ticks spares a job that was suspended."""
        watched, ticks = 0, 0
        while not self._connection.poll(_TICK_SECONDS):
            position, pages, record = look_at(self._memory)
            watched, ticks = record, ticks + 1 if record and record == watched else 0
            timeout = rules.enrich_timeout if record < 0 else rules.record_timeout
            if ticks * _TICK_SECONDS >= timeout:
                setting = "`enrich_timeout`" if record < 0 else "`record_timeout`"
                return _Death(record, f"it took longer than {setting}, {timeout:g} s", True)
            if self._size() > max_bytes:
                return _Death(record, f"it took over {max_bytes / 2**20:,.0f} MB of memory", False)
            on_tick(position, pages)
        return None

    def _death(self, reason: str, certain: bool) -> _Death:
        return _Death(look_at(self._memory).record, reason, certain)

    def _size(self) -> int:
        with suppress(psutil.Error):
            return int(self._process.memory_info().rss)
        return 0

    def leaks(self, max_bytes: float) -> bool:
        size = self._size()
        self._first_size = self._first_size or size
        return size - self._first_size > min(LEAK_BYTES, (max_bytes - self._first_size) / 2)

    def end(self) -> None:
        family: list[psutil.Process] = [self._process]
        with suppress(psutil.Error):  # An enricher may have a pool of processes.
            family += self._process.children(recursive=True)
        for process in family:
            with suppress(psutil.Error):
                process.kill()
        self._process.wait()


class Supervisor(WorkerPlugin):
    """Dask sends a plugin once to each worker, those that join later included."""

    def __init__(self, job: bytes, rules: Supervision) -> None:
        self._job, self._rules, self._closed = job, rules, False
        self._children: dict[int, _Child] = {}

    def teardown(self, worker: Worker) -> None:
        self._closed = True
        for child in list(self._children.values()):
            child.end()

    def run(self, topic: str, key: str, call: bytes) -> bytes:
        worker, thread = get_worker(), threading.get_ident()
        memory = worker.memory_manager.memory_limit
        max_bytes = memory / worker.state.nthreads if memory else float("inf")

        def on_tick(position: int, pages: int) -> None:
            task = worker.state.tasks.get(key)
            if task is None or task.state == "cancelled":
                raise _Cancelled
            worker.log_event(topic, (key, position, pages))

        def on_log(level: int, text: str) -> None:
            worker.log_event(log_topic(topic), (level, text.encode(errors="replace").decode()))

        poisoned: dict[int, str] = {}
        deaths: Counter[int] = Counter()
        while not self._closed:
            child = self._children[thread] = self._children.get(thread) or _Child(self._job)
            outcome: bytes | _Death = b""
            with suppress(_Cancelled):
                outcome = child.run(call, poisoned, self._rules, on_tick, on_log, max_bytes)
            if not outcome or isinstance(outcome, _Death) or child.leaks(max_bytes):
                self._children.pop(thread).end()
            if isinstance(outcome, bytes):
                return outcome
            record, reason, certain = outcome
            deaths[record] += 1
            if record and (certain or deaths[record] == _DEATHS_TO_BLAME):
                poisoned[record] = reason
            elif certain or deaths[record] == _DEATHS_TO_GIVE_UP:
                return packed(TaskFailed(f"{reason}, and no record is to blame"))
            if len(poisoned) > MAX_POISONED:
                return packed(TaskFailed(f"over {MAX_POISONED} records ended it; {reason}"))
        return b""


class TaskFailed(InputError):
    """Its message does not yet say which input the task had."""


def log_topic(run: str) -> str:
    return f"{run}-log"


def supervise(run: str, key: str, call: bytes | None) -> bytes:
    """Empty if the task was called off. If it raised, Dask would log its arguments.

    Without a `call`, the scheduler's metadata has it.
    """
    worker = get_worker()
    supervisor = worker.plugins.get(run)
    if not isinstance(supervisor, Supervisor):
        return b""
    if call is None:
        with suppress(OSError):
            call = sync(worker.loop, worker.scheduler.get_metadata, keys=[run, key], default=b"")
    return supervisor.run(run, key, call) if call else b""
