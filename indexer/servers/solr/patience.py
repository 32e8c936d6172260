"""Trying again, for as long as a fault may pass."""

from collections.abc import Callable
from threading import Event
from typing import TypeVar

from indexer.common.backoff import PATIENCE, Backoff
from indexer.servers.solr.server import SolrError

Answer = TypeVar("Answer")


def patiently(
    request: Callable[[], Answer], seconds: float = PATIENCE, abandoned: Event | None = None
) -> Answer:
    backoff = Backoff(seconds)
    while True:
        try:
            return request()
        except SolrError as error:
            if not (error.may_pass and seconds):
                raise
            if (pause := backoff.next_pause()) is None or (abandoned or Event()).wait(pause):
                message = backoff.gave_up(str(error))
                raise SolrError(message, error.status, error.reason, may_pass=True) from None
