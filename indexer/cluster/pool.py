"""On the driver: hands tasks to Dask, and yields their results as they finish."""

import logging
import pickle
import queue
import secrets
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from typing import Protocol, Self

from distributed.client import ClosedClientError

from indexer.cluster.client import Cluster
from indexer.cluster.downloads import Slot
from indexer.cluster.progress import Meter, OnProgress
from indexer.cluster.reach import Reply, check_reach, fetch, supervise_if_listed
from indexer.cluster.results import LOST, explained, result_of
from indexer.cluster.sandbox.supervisor import Supervision, Supervisor, log_topic
from indexer.cluster.stages import Item, Pool, Result, Stage
from indexer.common.errors import ClusterError, InputError, SetupError
from indexer.common.log import log_detail

logger = logging.getLogger(__name__)

_CENSUS_SECONDS = 1.0
_NOTICE_SECONDS = 5.0
# Dask gives a task up when four of its workers have died, whatever `retries` says. One lost
# machine can do that, as the task moves among its workers, so the task is submitted again.
_MAX_LOSSES = 5
_MAX_DETAILS = 1000
# Each of Dask's connections keeps its last thousand messages, with the tasks' arguments in them.
_MAX_ARGUMENT_BYTES = 2**14


class AnyJob(Protocol):
    """What all tasks of a pool share, and get as their first argument."""

    def with_slot(self, slot: Slot) -> Self: ...


class _DaskPool(Pool):
    def __init__(self, cluster: Cluster, run: str, on_progress: OnProgress | None) -> None:
        self._cluster, self._run, self._on_progress = cluster, run, on_progress
        self._meter: Meter | None = None
        self._threads: int = 0
        self._next_census = 0.0
        self._alone_since: float | None = None
        self._said_waiting = False
        self._said: set[str] = set()
        self._deposited: set[str] = set()

    def map(
        self, stage: Stage[Item, Result], items: list[Item]
    ) -> Iterator[tuple[Item, Result | InputError]]:
        if not items:
            return

        def size(item: Item) -> int:
            return stage.size(item) or 1  # Files from a list have no known size, and count alike.

        total = sum(map(size, items))
        meter = self._meter = Meter(stage.title, total, self._on_progress, stage.reads_pages)
        lanes: dict[str | int, list[Item]] = {}
        for number, item in enumerate(items):
            lanes.setdefault(stage.lane(item) or number, []).append(item)
        # Each lane, with the number of times that its first item was lost.
        waiting = deque((lane, 0) for lane in lanes.values())
        running: dict[Future[Reply], tuple[str, list[Item], int]] = {}
        finished: queue.SimpleQueue[Future[Reply]] = queue.SimpleQueue()
        with _called_off_at_end(running):
            while waiting or running:
                with _scheduler_needed():
                    # Enough to keep the workers busy. Dask needs about 12 KB for each task.
                    window = 2 * self._count_threads()
                    while waiting and len(running) < window:
                        lane, losses = waiting.popleft()
                        key = f"{stage.task.__name__}-{secrets.token_hex(8)}"
                        meter.start(key, size(lane[0]))
                        future = self._submit(key, pickle.dumps((stage.task, lane[0])))
                        running[future] = key, lane, losses
                        future.add_done_callback(finished.put)
                    try:
                        future = finished.get(timeout=_CENSUS_SECONDS if running else 0.1)
                    except queue.Empty:
                        continue
                    (key, lane, losses), (result, pages) = running.pop(future), result_of(future)
                    if key in self._deposited:
                        self._deposited.remove(key)
                        self._cluster.client.set_metadata([self._run, key], b"")
                if result is LOST and losses < _MAX_LOSSES:
                    meter.abandon(key)
                    waiting.appendleft((lane, losses + 1))
                    continue
                item = lane.pop(0)
                if lane:
                    waiting.append((lane, 0))
                meter.finish(key, pages)
                yield item, explained(result, stage.subject(item) or f'"{stage.title}"')

    def _submit(self, key: str, call: bytes) -> Future[Reply]:
        client, is_small = self._cluster.client, len(call) <= _MAX_ARGUMENT_BYTES
        if not is_small:
            client.set_metadata([self._run, key], call)
            self._deposited.add(key)
        task = client.submit(
            supervise_if_listed, self._run, key, call if is_small else None, key=key
        )
        return fetch(client, task)

    def clear_deposits(self) -> None:
        if self._deposited:
            self._cluster.client.set_metadata([self._run], {})

    def on_event(self, event: tuple[float, tuple[str, int, int]]) -> None:
        if self._meter:
            self._meter.report(*event[1])

    def on_log(self, event: tuple[float, tuple[int, str]]) -> None:
        """What every worker says alike is said once."""
        level, text = event[1]
        if text not in self._said and (level >= logging.INFO or len(self._said) < _MAX_DETAILS):
            self._said.add(text)
            log_detail(text, level)

    def _count_threads(self) -> int:
        now = time.monotonic()
        if now < self._next_census:
            return self._threads
        _check_connected(self._cluster)
        self._next_census = now + _CENSUS_SECONDS
        self._threads = int(sum(self._cluster.client.nthreads().values()))
        if self._threads:
            self._alone_since, self._said_waiting = None, False
            return self._threads
        self._cluster.check()
        self._alone_since = self._alone_since or now
        if now - self._alone_since >= self._cluster.patience:
            raise ClusterError(
                f"No worker has arrived in {self._cluster.patience:g} s (`worker_timeout`). "
                f"{self._cluster.hint}"
            )
        if now - self._alone_since >= _NOTICE_SECONDS and not self._said_waiting:
            logger.info("Waiting for workers. %s", self._cluster.hint)
            self._said_waiting = True
        return 0


@contextmanager
def _called_off_at_end(running: Iterable[Future[Reply]]) -> Iterator[None]:
    try:
        yield
    finally:
        for future in running:
            future.cancel()


@contextmanager
def _scheduler_needed() -> Iterator[None]:
    try:
        yield
    except (CancelledError, ClosedClientError, OSError) as error:
        raise ClusterError(
            "The connection to the Dask scheduler was lost. See its log, and start it again."
        ) from error


def _check_connected(cluster: Cluster) -> None:
    """A client that has given its scheduler up raises errors that seem to mean something else."""
    if cluster.client.status != "running":
        raise CancelledError


def _hand_out(supervisor: Supervisor, run: str, cluster: Cluster) -> None:
    """To every worker, which fails while the scheduler still lists one that is gone."""
    client, deadline = cluster.client, time.monotonic() + cluster.patience
    _check_connected(cluster)
    while True:
        try:
            client.register_plugin(supervisor, name=run)
            return
        except OSError as error:
            _check_connected(cluster)
            client.sync(check_reach, client)  # This fails too if the scheduler is what is gone.
            if time.monotonic() > deadline:
                raise ClusterError(f"A worker does not answer ({error}). {cluster.hint}") from error
            logger.info("A worker does not answer. Trying again, once Dask has dropped it.")


@contextmanager
def open_pool(
    cluster: Cluster, job: AnyJob, rules: Supervision, on_progress: OnProgress | None
) -> Iterator[Pool]:
    client, run = cluster.client, f"warcdex-{secrets.token_hex(8)}"
    pool = _DaskPool(cluster, run, on_progress)
    try:
        with _scheduler_needed():
            _hand_out(Supervisor(pickle.dumps(job), rules), run, cluster)
            client.subscribe_topic(run, pool.on_event)
            client.subscribe_topic(log_topic(run), pool.on_log)
    except (ImportError, AttributeError) as error:
        raise SetupError(
            f"The cluster cannot load the job: {error}. "
            "Install this version of warcdex on the scheduler and on every worker."
        ) from error
    try:
        yield pool
    finally:
        # This ends the tasks that are still running. Without a scheduler they end by themselves.
        if client.status == "running":
            with suppress(ClusterError), _scheduler_needed():
                client.unregister_worker_plugin(run)
                pool.clear_deposits()
