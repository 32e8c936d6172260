"""When a request that failed is tried again, and when no more."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from threading import Event
from typing import TypeVar

PATIENCE = 120.0
"""The seconds for which a server may fail before the run stops."""

# A server that hangs may cost a fifth of the time, and no more.
_REST_PER_SECOND_LOST = 4

Answer = TypeVar("Answer")
Fault = TypeVar("Fault", bound=Exception)


@dataclass
class Backoff:
    """Pauses that grow for as long as the server takes nothing."""

    patience: float = PATIENCE
    retries: int | None = None
    """In place of `patience`. -1: no end."""
    pause: float | None = None
    """In place of growing pauses."""
    first_pause: float | None = None
    longest_pause: float = 10.0

    def __post_init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        # A few counted retries would otherwise be used up within a second.
        self._pause = self.first_pause or (0.05 if self.retries is None else 1.0)
        self.failures, self.waited, self._failing_since = 0, 0.0, 0.0

    def next_pause(self, at_least: float = 0) -> float | None:
        """None when it is time to give up."""
        self.failures += 1
        self._failing_since = self._failing_since or time.monotonic()
        self.waited = time.monotonic() - self._failing_since
        left = self.patience - self.waited if self.retries is None else float("inf")
        if left <= at_least or (self.retries is not None and 0 <= self.retries < self.failures):
            return None
        # Jitter keeps workers that were refused together from coming back together.
        jittered = self._pause * random.uniform(0.5, 1)
        self._pause = min(self._pause * 2, self.longest_pause)
        return min(at_least + (jittered if self.pause is None else self.pause), left)

    def wait(self, abandoned: Event | None = None) -> bool:
        """False when it is time to give up. `abandoned` ends the pause at once."""
        if (pause := self.next_pause()) is not None:
            (abandoned or Event()).wait(pause)
        return pause is not None

    def retry(
        self,
        request: Callable[[], Answer],
        kind: type[Fault],
        may_pass: Callable[[Fault], bool] = lambda fault: True,
        abandoned: Event | None = None,
    ) -> Answer:
        """Raises the last fault when it is time to give up."""
        while True:
            try:
                return request()
            except kind as fault:
                if not (may_pass(fault) and self.wait(abandoned)):
                    raise
                if abandoned and abandoned.is_set():
                    raise

    def gave_up(self, cause: str) -> str:
        if self.retries is not None:
            return f"Gave up at attempt {self.failures}. {cause}"
        return f"Gave up after trying for {self.patience:g} seconds. {cause}"


def end_of_rest(started: float, least: float) -> float:
    """When to return to one of several servers, after a request that began at `started`."""
    now = time.monotonic()
    return now + max(least, (now - started) * _REST_PER_SECOND_LOST)
