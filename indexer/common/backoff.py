"""When a request that failed is tried again, and when no more."""

import random
import time

PATIENCE = 120.0
"""The seconds for which a server may fail before the run stops."""

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 10.0
# A few counted retries would otherwise be used up within a second.
_FIRST_COUNTED_PAUSE = 1.0


class Backoff:
    """Pauses that grow for as long as the server takes nothing."""

    def __init__(
        self, patience: float, retries: int | None = None, pause: float | None = None
    ) -> None:
        self._patience, self._retries, self._fixed_pause = patience, retries, pause
        self.reset()

    def reset(self) -> None:
        self._pause = _FIRST_PAUSE if self._retries is None else _FIRST_COUNTED_PAUSE
        self._tries = 0
        self._failing_since: float | None = None

    def next_pause(self) -> float | None:
        """None when it is time to give up."""
        now = time.monotonic()
        self._tries += 1
        if self._retries is not None:
            if 0 <= self._retries < self._tries:
                return None
        elif self._failing_since is None:
            self._failing_since = now
        elif now - self._failing_since >= self._patience:
            return None
        # Jitter keeps workers that were refused together from coming back together.
        jittered = self._pause * random.uniform(0.5, 1)
        self._pause = min(self._pause * 2, _LONGEST_PAUSE)
        return jittered if self._fixed_pause is None else self._fixed_pause

    def gave_up(self, cause: str) -> str:
        if self._retries is not None:
            return f"Gave up at attempt {self._tries}. {cause}"
        return f"Gave up after trying for {self._patience:g} seconds. {cause}"
