"""Waits out throttling and outages."""

import logging
import random
import time
from collections.abc import Callable
from typing import TypeVar

from indexer.sources.remote.replies import Broken, GivenUp, MaybeThrottled, Setback, Unreachable
from indexer.sources.remote.urls import shown

logger = logging.getLogger(__name__)

PATIENCE_SECONDS = 600
# A host that has never answered is more likely mistyped than down for a moment.
FIRST_CONTACT_SECONDS = 2
FIRST_ANSWER_SECONDS = 20
FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 30
_QUIET_SECONDS = 3

Result = TypeVar("Result")
_hosts_that_answered: set[str] = set()


def patiently(url: str, attempt: Callable[[], Result], *, answered_before: bool = False) -> Result:
    host = url.split("/")[2]
    first_setback, pause, announced = None, FIRST_PAUSE_SECONDS, False
    while True:
        try:
            result = attempt()
        except Setback as setback:
            if answered_before or not isinstance(setback, Unreachable | Broken | MaybeThrottled):
                _hosts_that_answered.add(host)
            first_setback = first_setback or time.monotonic()
            waited = time.monotonic() - first_setback
            wait = setback.retry_after + pause * random.uniform(0.5, 1)
            if waited + wait > (patience := _patience(host, setback)):
                raise _given_up(setback, waited) from None
            if not announced and waited + wait > _QUIET_SECONDS:
                announced = True
                logger.warning(
                    "Waiting for %s, up to %d s: %s.", shown(url), patience, setback.cause
                )
            time.sleep(wait)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
        else:
            _hosts_that_answered.add(host)
            return result


def _patience(host: str, setback: Setback) -> float:
    if host in _hosts_that_answered:
        return PATIENCE_SECONDS
    return FIRST_CONTACT_SECONDS if isinstance(setback, Unreachable) else FIRST_ANSWER_SECONDS


def _given_up(setback: Setback, waited: float) -> GivenUp:
    if setback.retry_after > PATIENCE_SECONDS:
        detail = f"and asks for a pause of {setback.retry_after:.0f} s"
    else:
        detail = f"even after {waited:.0f} s of trying"
    return GivenUp(f"{setback.cause}, {detail}", setback.remedy)
