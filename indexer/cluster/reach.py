"""What keeps a run going when the scheduler and a worker cannot reach each other.

Dask drops a worker that has gone silent. Until then, whatever needs that worker waits. For one
that is heard from and yet takes no connections, it would wait for ever.
"""

import asyncio
import socket
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from distributed import Future as Task
from distributed import get_worker
from distributed.utils import sync

from indexer.cluster.sandbox.supervisor import supervise
from indexer.common.errors import ClusterError

_LOOK_SECONDS = 30.0

Reply = tuple[str, bytes]
"""The name of a worker's machine, and what its task gave: nothing if that was called off."""


def supervise_if_listed(run: str, key: str, call: bytes | None) -> Reply:
    """On a worker. One that is cut off would begin waiting tasks that another has got by now."""
    worker, listed = get_worker(), {}
    with suppress(OSError):
        listed = sync(worker.loop, worker.scheduler.ncores, workers=[worker.address])
    return socket.gethostname(), supervise(run, key, call) if listed else b""


def fetch(client: Any, task: Task[Reply]) -> Future[Reply]:
    """In the background, since a result that is lost with its worker is computed again first."""
    return asyncio.run_coroutine_threadsafe(_fetch(client, task), client.loop.asyncio_loop)


async def _fetch(client: Any, task: Task[Reply]) -> Reply:
    result = asyncio.ensure_future(client.gather(task, asynchronous=True))
    try:
        while not (await asyncio.wait([result], timeout=_LOOK_SECONDS))[0]:
            holders = await client.scheduler.who_has(keys=[task.key])
            if not result.done():
                await check_reach(client, holders.get(task.key, []))
        reply: Reply = result.result()
        return reply
    finally:
        result.cancel()


async def check_reach(client: Any, workers: list[str] | None = None) -> None:
    """Raises ClusterError for a worker that takes no connections, and is alive all the while."""
    workers = list(await client.scheduler.ncores()) if workers is None else workers
    if not (silent := await _silent(client, workers)):
        return
    before = await _last_seen(client)
    silent = await _silent(client, [worker for worker in silent if worker in before])
    after = await _last_seen(client)
    for worker in silent:
        if after.get(worker, 0) > before[worker]:
            raise ClusterError(
                f"The scheduler hears from the worker at {worker}, but cannot connect to it. Open "
                "the workers' ports to the scheduler, or have them listen on a network that it "
                "reaches."
            )


async def _silent(client: Any, workers: list[str]) -> list[str]:
    if not workers:
        return []
    question = {"op": "identity"}
    answers = await client.scheduler.broadcast(msg=question, workers=workers, on_error="ignore")
    return [worker for worker in workers if worker not in answers]


async def _last_seen(client: Any) -> dict[str, float]:
    workers: dict[str, Any] = (await client.scheduler.identity())["workers"]
    return {address: worker["last_seen"] for address, worker in workers.items()}
