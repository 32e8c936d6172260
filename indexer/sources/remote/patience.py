"""Waits out throttling and outages."""

import logging
import random
import time
from collections.abc import Callable
from typing import TypeVar

from indexer.sources.remote.replies import Failure, Setback, Unreachable
from indexer.sources.remote.urls import shown

logger = logging.getLogger(__name__)

PATIENCE_SECONDS = 600
# A host that has never answered is more likely mistyped than down for a moment.
FIRST_CONTACT_SECONDS = 2
FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 30
_QUIET_SECONDS = 3

Result = TypeVar("Result")
_hosts_that_answered: set[str] = set()


def patiently(url: str, attempt: Callable[[], Result]) -> Result:
    host = url.split("/")[2]
    first_setback, pause, announced = None, FIRST_PAUSE_SECONDS, False
    while True:
        began = time.monotonic()
        try:
            result = attempt()
        except Setback as setback:
            if not isinstance(setback, Unreachable):
                _hosts_that_answered.add(host)
            known = host in _hosts_that_answered
            # The first attempt may have stood in line for a slot.
            first_setback = first_setback or (time.monotonic() if known else began)
            waited = time.monotonic() - first_setback
            wait = setback.retry_after + pause * random.uniform(0.5, 1)
            if waited + wait > (PATIENCE_SECONDS if known else FIRST_CONTACT_SECONDS):
                raise _given_up(setback, waited) if known else setback from None
            if not announced and waited + wait > _QUIET_SECONDS:
                announced = True
                logger.warning(
                    "Waiting for %s, up to %d s: %s.", shown(url), PATIENCE_SECONDS, setback.cause
                )
            time.sleep(wait)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
        else:
            _hosts_that_answered.add(host)
            return result


def _given_up(setback: Setback, waited: float) -> Failure:
    if setback.retry_after > PATIENCE_SECONDS:
        detail = f"and asks for a pause of {setback.retry_after:.0f} s"
    else:
        detail = f"even after {waited:.0f} s of trying"
    return Failure(f"{setback.cause}, {detail}", setback.remedy)
