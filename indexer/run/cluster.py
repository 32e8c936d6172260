"""A client of a Dask cluster: the user's, or a local one."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster

from indexer.document.errors import SetupError

logger = logging.getLogger(__name__)

_CONNECT_SECONDS = 5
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


@contextmanager
def open_client(scheduler: str | None, workers: int | None, tasks: int) -> Iterator[Client]:
    """`tasks` is the most that can run at once, which spares a small run idle workers."""
    with ExitStack() as stack:
        if scheduler:
            client = _connect(scheduler)
        else:
            stack.enter_context(dask.config.set(_LOCAL_SETTINGS))
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="warcdex-dask-"))
            cluster = LocalCluster(
                n_workers=min(workers or CPU_COUNT, tasks),
                threads_per_worker=1,
                processes=True,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
                local_directory=folder,
                silence_logs=logging.CRITICAL,
            )
            client = Client(stack.enter_context(cluster), set_as_default=False)
        yield stack.enter_context(client)


def _connect(address: str) -> Client:
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SetupError(
            f"Cannot reach a Dask scheduler at {address}: {error}. "
            "Check the address, or leave out --scheduler to run on this machine."
        ) from error
