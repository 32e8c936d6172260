"""Waits out throttling and outages."""

import logging
import time
from collections.abc import Callable

from indexer.common.backoff import Answer, Backoff
from indexer.sources.remote.replies import Broken, GivenUp, MaybeThrottled, Setback, Unreachable
from indexer.sources.remote.urls import shown

logger = logging.getLogger(__name__)

PATIENCE_SECONDS = 600
# A host that has never answered is more likely mistyped than down for a moment.
FIRST_CONTACT_SECONDS = 2
FIRST_ANSWER_SECONDS = 20
HURRIED_SECONDS = 10
FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 30
_QUIET_SECONDS = 3

_hosts_that_answered: set[str] = set()


def patiently(
    url: str, attempt: Callable[[], Answer], *, answered_before: bool = False, hurried: bool = False
) -> Answer:
    host = url.split("/")[2]
    backoff = Backoff(first_pause=FIRST_PAUSE_SECONDS, longest_pause=_LONGEST_PAUSE_SECONDS)
    announced = False
    while True:
        try:
            result = attempt()
        except Setback as setback:
            if answered_before or not isinstance(setback, Unreachable | Broken | MaybeThrottled):
                _hosts_that_answered.add(host)
            patience = _patience(host, setback)
            backoff.patience = patience = min(patience, HURRIED_SECONDS) if hurried else patience
            if (pause := backoff.next_pause(setback.retry_after)) is None:
                raise _given_up(setback, backoff.waited) from None
            if not announced and backoff.waited + pause > _QUIET_SECONDS:
                announced = True
                logger.warning(
                    "Waiting for %s, up to %d s: %s.", shown(url), patience, setback.cause
                )
            time.sleep(pause)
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
