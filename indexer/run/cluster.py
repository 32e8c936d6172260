"""A client of a Dask cluster: the user's, or a local one."""

import logging
import signal
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing import resource_tracker
from pathlib import Path
from typing import NamedTuple

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster

from indexer.document.errors import SetupError
from indexer.run.options import RunOptions

logger = logging.getLogger(__name__)

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 600
_LOCAL_SETTINGS = {
    # Nobody looks at these, and each takes the GIL from the task many times a second.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.worker.memory.monitor-interval": "500ms",
    # Tasks leave no data to spill, so a paused worker would stay paused.
    "distributed.worker.memory.target": False,
    "distributed.worker.memory.spill": False,
    "distributed.worker.memory.pause": False,
    # Dask's value makes malloc return and fault in the memory of each page anew.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
}


class Cluster(NamedTuple):
    client: Client
    patience: float
    """The seconds for which a run goes on waiting while there is no worker."""
    logs: str
    """A sentence that says where to see why workers do not arrive."""
    check: Callable[[], None] = lambda: None
    """Called while there is no worker. Raises SetupError once none can be expected."""


@contextmanager
def open_cluster(options: RunOptions, tasks: int, run_dir: Path) -> Iterator[Cluster]:
    """`tasks` is the most that can run at once, which spares a small run idle workers."""
    with ExitStack() as stack:
        if options.scheduler:
            client = _connect(options.scheduler)
            logs = "Start `dask worker` with the scheduler's address, and see the workers' logs."
        else:
            workers = min(options.workers or CPU_COUNT, tasks)
            client = Client(stack.enter_context(_local(workers)), set_as_default=False)
            logs = "Their log is this command's standard error."
        stack.enter_context(client)
        yield Cluster(client, options.worker_timeout or _WORKER_SECONDS, logs)


@contextmanager
def _local(workers: int) -> Iterator[LocalCluster]:
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_LOCAL_SETTINGS))
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="warcdex-dask-"))
        with _deaf_to_ctrl_c():
            cluster = LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                processes=True,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
                local_directory=folder,
                silence_logs=logging.CRITICAL,
            )
            stack.enter_context(cluster)
        yield cluster


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Threads and processes that start meanwhile stay so, and leave it to the driver to stop them."""
    resource_tracker.ensure_running()  # Its start would lift the block.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _connect(address: str) -> Client:
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SetupError(
            f"Cannot reach a Dask scheduler at {address}: {error}. "
            "Check the address, or leave out --scheduler to run on this machine."
        ) from error
