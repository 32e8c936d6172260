"""Bounds the connections of all workers together."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from weakref import WeakValueDictionary

from distributed import Client, Semaphore, get_worker

Slot = Callable[[], AbstractContextManager[object]]

# Where a slot is taken outside a worker, in the process that asked for it.
_clients: WeakValueDictionary[str, Client] = WeakValueDictionary()


def download_slots(client: Client, limit: int) -> Slot:
    """A slot is a lease, which the scheduler takes back when its worker stops renewing it."""
    slots = _Slots(f"warcdex-downloads-{secrets.token_hex(8)}", limit)
    _clients[slots.name] = client
    return slots


@dataclass(frozen=True)
class _Slots:
    """Only a name travels: a Semaphore starts a timer wherever it is unpickled."""

    name: str
    limit: int

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with _semaphore(self):
            yield


@lru_cache(maxsize=16)
def _semaphore(slots: _Slots) -> Semaphore:
    owner = _clients.get(slots.name) or get_worker()
    return Semaphore(slots.limit, slots.name, scheduler_rpc=owner.scheduler, loop=owner.loop)
