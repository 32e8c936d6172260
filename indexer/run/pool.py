"""Runs tasks on a cluster, a bounded number at a time."""

import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar

from distributed import Client, Future, KilledWorker, WorkerPlugin, as_completed, get_worker

from indexer.document.errors import InputError, SetupError, WarcdexError
from indexer.document.tally import Tally
from indexer.run.job import Job
from indexer.run.progress import Meter, OnProgress, Reporter

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Stage(Generic[Item, Result]):
    title: str
    task: Callable[[Job, Item, Reporter], Result]
    size: Callable[[Item], int]
    """The bytes that a task reads."""
    reads_pages: bool = False


class _Refusal(NamedTuple):
    """An expected error, returned as a result so that Dask does not log it as a crash."""

    error: WarcdexError


class _JobHolder(WorkerPlugin):
    """Dask sends a plugin once to each worker, those that join later included."""

    def __init__(self, job: Job) -> None:
        self.job = job


def _run_task(run: str, key: str, task: Callable[[Job, Any, Reporter], Any], item: Any) -> Any:
    holder = get_worker().plugins[run]
    assert isinstance(holder, _JobHolder)
    try:
        return task(holder.job, item, Reporter(run, key))
    except WarcdexError as error:
        return _Refusal(error)


class Pool:
    def __init__(self, client: Client, run: str, on_progress: OnProgress | None) -> None:
        self._client, self._run, self._on_progress = client, run, on_progress
        self._meter: Meter | None = None

    def map(
        self, stage: Stage[Item, Result], items: list[Item]
    ) -> Iterator[tuple[Item, Result | InputError]]:
        """Each item with its result, as they finish. Errors that concern all items are raised."""
        if not items:
            return

        def size(item: Item) -> int:
            return stage.size(item) or 1  # Files from a list have no known size, and count alike.

        total = sum(size(item) for item in items)
        meter = self._meter = Meter(stage.title, total, self._on_progress, stage.reads_pages)
        waiting: Iterator[Item] = iter(items)
        running: dict[Future[Any], Item] = {}
        finished = as_completed(loop=self._client.loop)

        def submit(more: Iterable[Item]) -> None:
            for item in more:
                key = f"{stage.task.__name__}-{secrets.token_hex(8)}"
                meter.start(key, size(item))
                future = self._client.submit(_run_task, self._run, key, stage.task, item, key=key)
                running[future] = item
                finished.add(future)

        submit(islice(waiting, self._window()))
        for future in finished:
            item, result = running.pop(future), _result_of(future, stage.title)
            submit(islice(waiting, max(0, self._window() - len(running))))
            pages = result.indexed if isinstance(result, Tally) else 0
            meter.finish(str(future.key), pages)
            yield item, result

    def run_all(self, stage: Stage[Item, None], items: list[Item]) -> None:
        for _, result in self.map(stage, items):
            if result is not None:
                raise result

    def _window(self) -> int:
        """Enough to keep each worker busy while the driver answers."""
        return 2 * max(1, sum(self._client.nthreads().values()))

    def on_event(self, event: tuple[float, tuple[str, int, int]]) -> None:
        if self._meter:
            self._meter.report(*event[1])


def _result_of(future: Future[Any], title: str) -> Any:
    try:
        result = future.result()
    except KilledWorker:
        return InputError(f"Workers kept dying while {title.lower()}; they may lack memory.")
    if not isinstance(result, _Refusal):
        return result
    if isinstance(result.error, InputError):
        return result.error
    raise result.error


@contextmanager
def open_pool(client: Client, job: Job, on_progress: OnProgress | None) -> Iterator[Pool]:
    run = f"warcdex-{secrets.token_hex(8)}"
    try:
        client.register_plugin(_JobHolder(job), name=run)
    except (ImportError, AttributeError) as error:
        raise SetupError(
            f"The cluster cannot load the job: {error}. "
            "Install this version of warcdex on the scheduler and on every worker."
        ) from error
    pool = Pool(client, run, on_progress)
    client.subscribe_topic(run, pool.on_event)
    try:
        yield pool
    finally:
        if client.status == "running":
            client.unregister_worker_plugin(run)
