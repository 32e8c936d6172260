"""Progress, from the tasks that make it to whoever shows it."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

_SHOW_SECONDS = 0.1


@dataclass(frozen=True)
class Progress:
    stage: str
    bytes_done: int
    bytes_total: int
    pages: int | None
    """None in stages that read no pages."""


OnProgress = Callable[[Progress], None]


class Meter:
    """On the driver: adds up a stage's finished and running tasks."""

    def __init__(self, stage: str, total: int, show: OnProgress | None, pages: bool) -> None:
        self._stage, self._total, self._show, self._has_pages = stage, total, show, pages
        self._finished = (0, 0)
        self._running: dict[str, tuple[int, int]] = {}
        self._sizes: dict[str, int] = {}
        self._due = 0.0
        # Reports arrive on the thread of Dask's client.
        self._lock = threading.Lock()
        self._publish()

    def start(self, task: str, size: int) -> None:
        with self._lock:
            self._running[task], self._sizes[task] = (0, 0), size

    def report(self, task: str, position: int, pages: int) -> None:
        with self._lock:
            if task in self._running:
                self._running[task] = (min(position, self._sizes[task] - 1), pages)
                self._publish(seldom=True)

    def abandon(self, task: str) -> None:
        with self._lock:
            del self._running[task], self._sizes[task]

    def finish(self, task: str, pages: int) -> None:
        with self._lock:
            del self._running[task]
            size = self._sizes.pop(task)
            self._finished = (self._finished[0] + size, self._finished[1] + pages)
            self._publish()

    def _publish(self, seldom: bool = False) -> None:
        # A thousand workers report thousands of times a second.
        if self._show and (not seldom or time.monotonic() >= self._due):
            self._due = time.monotonic() + _SHOW_SECONDS
            done, pages = map(sum, zip(self._finished, *self._running.values(), strict=True))
            self._show(Progress(self._stage, done, self._total, pages if self._has_pages else None))
