"""The instances of a service, taken in turn."""

import logging
import random
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from indexer.common.addresses import joined, split
from indexer.common.backoff import end_of_rest
from indexer.common.errors import SetupError
from indexer.common.settings import absolute
from indexer.enrich.enricher import Description
from indexer.enrich.options import EnrichOptions
from indexer.enrich.remote.consul import Agent, ConsulError, find_agent, service_name
from indexer.enrich.remote.instance import BrokeOff, Failure, Instance, Unavailable
from indexer.enrich.remote.tls import TlsFiles, channel_credentials

logger = logging.getLogger(__name__)

_LIST_SECONDS = 5
_REST_SECONDS = 5


@dataclass(frozen=True)
class Service:
    name: str
    """As in `enrich`."""
    place: str
    """Its address, or its name in Consul."""
    agent: Agent | None
    tls: TlsFiles | None
    timeout: float

    def addresses(self) -> list[str]:
        return self.agent.healthy(self.place) if self.agent else [self.place]

    def instance(self, address: str) -> Instance:
        credentials = channel_credentials(self.tls) if self.tls else None
        return Instance(self.name, address, credentials, self.timeout)

    def failure_at(self, address: str, failure: Failure) -> str:
        return f"{failure} (at {address})" if self.agent else str(failure)


def find_service(name: str, options: EnrichOptions) -> Service:
    scheme, _, place = name.strip().partition("://")
    scheme, place = scheme.lower(), place.rstrip("/")
    named = options.enrich_ca_file, options.enrich_cert_file, options.enrich_key_file
    files = TlsFiles(*(absolute(path) if path else None for path in named))
    tls = files if scheme == "grpcs" or any(files) else None
    if scheme == "consul":
        place, agent = service_name(place), find_agent(options.consul)
        return Service(f"consul://{place}", place, agent, tls, options.enrich_timeout)
    with suppress(ValueError):
        host, port = split(place)
        if port and scheme in ("grpc", "grpcs"):
            place = joined(host, port)
            return Service(f"{scheme}://{place}", place, None, tls, options.enrich_timeout)
    # Not quoted, since it may hold a password.
    raise SetupError(
        "A service after `enrich` is grpc://HOST:PORT, grpcs://HOST:PORT or consul://NAME."
    )


def in_words(description: Description) -> str:
    details = [
        f"version {description.version or 'unknown'}",
        *([f"reading {' '.join(description.reads)}"] if description.reads else []),
        *(["vectors of {} with {} dimensions".format(*v)] if (v := description.vectors) else []),
    ]
    return f"{description.name} ({', '.join(details)})"


@dataclass
class _Turn:
    instance: Instance
    due: float
    """The earliest goes next."""
    warned: bool = False


class Instances:
    def __init__(self, service: Service, description: Description) -> None:
        self._service, self._description = service, description
        self._turns: dict[str, _Turn] = {}
        self._list_due = 0.0
        self._none_listed = ""

    def enrich(self, documents: Sequence[Any]) -> Sequence[Any]:
        """Fails over until an instance takes them. Unavailable means that none did."""
        self._refresh()
        cause = self._none_listed
        for turn in sorted(self._turns.values(), key=lambda turn: turn.due):
            turn.due = started = time.monotonic()
            try:
                self._verify(turn)
                return turn.instance.enrich(documents)
            except (Unavailable, BrokeOff) as failure:
                turn.instance.close()
                turn.due = end_of_rest(started, _REST_SECONDS)
                cause = self._service.failure_at(turn.instance.address, failure)
                if isinstance(failure, BrokeOff):
                    raise BrokeOff(cause) from None
        self._list_due = 0
        raise Unavailable(cause)

    def _verify(self, turn: _Turn) -> None:
        """Before each call, since a channel connects to a restarted service without a sign."""
        if (found := turn.instance.describe()) == self._description:
            return
        change = f"is now {in_words(found)}, while the run has {in_words(self._description)}"
        if len(self._turns) > 1 and not turn.warned:
            turn.warned = True
            name, address = self._service.name, turn.instance.address
            logger.warning("%s at %s %s. That instance is left out.", name, address, change)
        raise Unavailable(change)

    def _refresh(self) -> None:
        if (started := time.monotonic()) < self._list_due:
            return
        try:
            addresses = self._service.addresses()
            self._none_listed = "has no healthy instance"
        except ConsulError as error:  # The instances that it named may well be running.
            addresses = list(self._turns)
            self._none_listed = f"cannot be looked up. {str(error).rstrip('.')}"
        self._list_due = end_of_rest(started, _LIST_SECONDS)
        for gone in self._turns.keys() - addresses:
            self._turns.pop(gone).instance.close()
        for new in set(addresses) - self._turns.keys():
            # At random, so that the workers do not all begin with the same one.
            self._turns[new] = _Turn(self._service.instance(new), -random.random())
