"""Trying again, for as long as a fault may pass."""

import random
import time
from collections.abc import Callable
from threading import Event
from typing import TypeVar

from indexer.engine.solr.server import SolrError

PATIENCE = 120.0
"""The seconds for which the server may fail before the run stops."""

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 10.0

Answer = TypeVar("Answer")


def patiently(
    request: Callable[[], Answer], seconds: float = PATIENCE, abandoned: Event | None = None
) -> Answer:
    pause, deadline = _FIRST_PAUSE, None
    while True:
        try:
            return request()
        except SolrError as error:
            if not (error.may_pass and seconds):
                raise
            deadline = deadline or time.monotonic() + seconds
            # Jitter keeps workers that were refused together from coming back together.
            jittered = pause * random.uniform(0.5, 1)
            if time.monotonic() >= deadline or (abandoned or Event()).wait(jittered):
                message = f"Gave up after trying for {seconds:g} seconds. {error}"
                raise SolrError(message, error.status, error.reason, may_pass=True) from None
            pause = min(pause * 2, _LONGEST_PAUSE)
