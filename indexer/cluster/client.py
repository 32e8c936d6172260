"""A client of a Dask cluster: the user's, one on Slurm, or a local one."""

import asyncio
import logging
import signal
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster, Worker
from distributed.comm import inproc
from distributed.comm.addressing import get_address_host_port
from distributed.comm.core import FatalCommClosedError, connect
from distributed.system import MEMORY_LIMIT
from distributed.utils import silence_logging_cmgr

from indexer.cluster.options import ClusterOptions, SlurmOptions
from indexer.cluster.slurm import jobs as slurm
from indexer.cluster.tls import configured_tls, requires_tls
from indexer.common.errors import SetupError
from indexer.common.settings import given_settings

logger = logging.getLogger(__name__)

_CONNECT_SECONDS, _GREETING_SECONDS = 5, 10
_WORKER_SECONDS = 600
_QUEUE_SECONDS = 24 * 3600
_WORKER_SETTINGS = {
    # Nobody looks at these, and each takes the GIL from the task many times a second.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.worker.memory.monitor-interval": "500ms",
    # Tasks leave no data to spill, so a paused worker would stay paused.
    "distributed.worker.memory.target": False,
    "distributed.worker.memory.spill": False,
    "distributed.worker.memory.pause": False,
    # Dask's web servers show tasks and logs to anyone who can reach them.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}
_LOCAL_SETTINGS = {
    # A run that was suspended for a while must not take its own worker for dead.
    "distributed.scheduler.worker-ttl": None,
    # Nothing leaves the process.
    "distributed.comm.require-encryption": False,
    "distributed.comm.tls.ca-file": None,
}


class Cluster(NamedTuple):
    client: Client
    patience: float
    """The seconds for which a run goes on waiting while there is no worker."""
    hint: str
    """A sentence that says where to see why workers do not arrive."""
    check: Callable[[], None] = lambda: None
    """Called while there is no worker. Raises SetupError once none can be expected."""


class _LocalWorker(Worker):
    def start_http_server(self, routes: Any, *_: Any, **__: Any) -> None:
        """Dask's own would listen on every interface until it is stopped."""
        super().start_http_server(routes, "127.0.0.1:0")  # type: ignore[no-untyped-call]


def check_cluster_options(options: ClusterOptions) -> None:
    """Refuses what no cluster could be opened with, and starts nothing."""
    if options.workers and options.scheduler and not options.slurm:
        raise SetupError("`workers` sizes a local cluster, so leave it out with `scheduler`.")
    ways = [f"`{name}`" for name in ("slurm", "scheduler", "workers") if getattr(options, name)]
    if options.slurm and len(ways) > 1:
        raise SetupError(
            f"`slurm` starts workers of its own, so leave out {ways[1]}. "
            "`slurm_jobs` and `slurm_cores` say how many."
        )
    if not options.slurm and (given := given_settings(options, SlurmOptions)):
        raise SetupError(
            f"`{given[0].name}` has no effect without `slurm`. Add that, or leave it out."
        )
    if options.slurm:
        slurm.check_setup(options)


def cores_a_task(options: ClusterOptions, tasks: int) -> int:
    """A local cluster with fewer tasks than workers has cores to spare for models."""
    if options.slurm or options.scheduler:
        return 1
    return max(1, min(options.workers or CPU_COUNT, CPU_COUNT) // tasks)


@contextmanager
def open_cluster(options: ClusterOptions, tasks: int, folder: Path) -> Iterator[Cluster]:
    """Starts no more workers than `tasks` can use. Slurm's logs go below `folder`."""
    check_cluster_options(options)
    patience = options.worker_timeout or (_QUEUE_SECONDS if options.slurm else _WORKER_SECONDS)
    # A lost connection reaches users as one sentence, to which Dask would add its tracebacks.
    # A cluster's own `silence_logs` ends while its connections are still closing.
    with silence_logging_cmgr(logging.CRITICAL):
        if options.slurm:
            logs = folder / "slurm"
            hint = f"`squeue --me` shows why jobs wait. The logs of those that ran are in {logs}."
            with slurm.open_slurm(options, tasks, logs, _WORKER_SETTINGS) as (client, check):
                yield Cluster(client, patience, hint, check)
        elif options.scheduler:
            hint = "Start `dask worker` with the scheduler's address, and see the workers' logs."
            with _connect(options.scheduler) as client:
                yield Cluster(client, patience, hint)
        else:
            workers = min(options.workers or CPU_COUNT, tasks)
            with _local(workers) as cluster, Client(cluster, set_as_default=False) as client:
                yield Cluster(client, patience, "Their log is this command's standard error.")


@contextmanager
def _local(workers: int) -> Iterator[LocalCluster]:
    """Tasks run in supervised processes anyway, so Dask's own worker needs no process.

    Its messages then need no socket, on which any user of the machine could send it code to run.
    """
    # Dask would look for a route to the internet to name them, and warn where there is none.
    inproc.global_manager._ip = inproc.global_manager._ip or "127.0.0.1"
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_WORKER_SETTINGS | _LOCAL_SETTINGS))
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="warcdex-dask-"))
        with _deaf_to_ctrl_c():
            cluster = LocalCluster(
                n_workers=1,
                threads_per_worker=workers,
                processes=False,
                protocol="inproc://",
                memory_limit=MEMORY_LIMIT,
                worker_class=_LocalWorker,
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
                local_directory=folder,
                silence_logs=False,  # Its default would let warnings through again.
            )
            stack.enter_context(cluster)
            cluster.sync(_stop_web_servers, cluster)
        yield cluster


async def _stop_web_servers(cluster: Any) -> None:
    """Dask has no setting that keeps them from starting."""
    for node in (cluster.scheduler, *cluster.workers.values()):
        node.http_server.stop()


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Threads and processes that start meanwhile stay so, and leave their end to the driver."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _connect(typed: str) -> Client:
    scheme, _, place = typed.strip().rpartition("://")
    usual = "tls" if requires_tls() else dask.config.get("distributed.comm.default-scheme")
    scheme = scheme.lower() or usual
    address = f"{scheme}://{place.rstrip('/')}"
    try:
        # A client that fails on its address stalls for a minute as it is collected.
        get_address_host_port(address, strict=True)
    except (ValueError, NotImplementedError) as error:
        raise SetupError(
            f"Cannot reach a Dask scheduler at {typed}, which is no address of one. Write "
            "tcp://HOST:PORT or tls://HOST:PORT; the usual port is 8786, not the dashboard's."
        ) from error
    if scheme == "tcp" and requires_tls():
        raise SetupError(
            f"Dask's settings require encryption, and {typed} has none. Write tls://{place}."
        )
    security = configured_tls("client") if scheme == "tls" else None
    try:
        with ThreadPoolExecutor(1) as thread:  # A notebook's own thread has an event loop already.
            thread.submit(asyncio.run, _greet(address, security)).result()
        return Client(address, timeout=_CONNECT_SECONDS, security=security, set_as_default=False)
    except OSError as error:
        raise SetupError(
            f"Cannot reach a Dask scheduler at {address}: {error}. Check the address and whether "
            "it uses TLS, or leave out `scheduler` to run on this machine."
        ) from error


async def _greet(address: str, security: Any) -> None:
    """Dask's client would wait for ever at a port where another kind of server listens."""
    arguments = security.get_connection_args("client") if security else {}
    try:
        comm = await asyncio.wait_for(
            connect(address, _CONNECT_SECONDS, **arguments), _GREETING_SECONDS
        )
    except Exception as error:  # Dask takes whatever it is sent for the size of a message.
        if type(error) is OSError or isinstance(error, FatalCommClosedError):
            raise
        raise SetupError(
            f"What listens at {address} does not answer as a Dask scheduler. Check whether it "
            "uses TLS, and the port: the usual one is 8786, and 8787 is the dashboard's."
        ) from None
    await comm.close()
