"""A server's entry in Consul."""

import logging
import socket
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from indexer.common.addresses import joined, split
from indexer.common.backoff import Backoff
from indexer.common.errors import SetupError
from indexer.enrich.remote.consul import Agent, ConsulError
from indexer.enrich.remote.tls import TlsFiles

logger = logging.getLogger(__name__)

_CHECK = {"Interval": "2s", "Timeout": "5s", "DeregisterCriticalServiceAfter": "10m"}
_SECONDS_TO_PASS = 10


def advertised(typed: str | None, host: str) -> tuple[str, int | None]:
    """Where others reach a server that listens on `host`, and the port if that differs."""
    if not typed:
        return socket.gethostname() if host in ("0.0.0.0", "::") else host, None
    try:
        return split(typed)
    except ValueError:
        raise SetupError("`advertise` takes HOST or HOST:PORT, with IPv6 in brackets.") from None


@dataclass(frozen=True)
class Registration:
    agent: Agent
    name: str
    host: str
    port: int
    tls: TlsFiles

    def __enter__(self) -> Self:
        self._register()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.agent.call("PUT", f"agent/service/deregister/{self._id}")
        except ConsulError as error:
            logger.warning("%s was not deregistered. %s", self.name, error)

    def await_passing(self) -> None:
        """So that a wrong address shows at the start, and not as a service that nobody finds."""
        backoff = Backoff(_SECONDS_TO_PASS, pause=0.1)
        while (check := self._check_state()).get("Status") != "passing":
            if not backoff.wait():
                raise SetupError(
                    f"Consul's check of {joined(self.host, self.port)} fails: "
                    f"{check.get('Output') or 'no answer'}. Its agent must be able to reach that "
                    "address; see `host` and `advertise`."
                )

    def renew(self) -> None:
        """An agent forgets a service when it loses its data, or after a long outage."""
        with suppress(ConsulError):
            if not self._check_state():
                self._register()

    @property
    def _id(self) -> str:
        return f"{self.name}-{self.host.encode('idna').decode()}-{self.port}"

    def _register(self) -> None:
        address = joined(self.host, self.port)
        # The check sends no page, and the agent has neither our authority nor a certificate of it.
        grpc = {"GRPC": address, "GRPCUseTLS": any(self.tls), "TLSSkipVerify": True}
        check = {"TCP": address} if self.tls.ca else grpc
        entry = {"ID": self._id, "Name": self.name, "Address": self.host, "Port": self.port}
        self.agent.call("PUT", "agent/service/register", entry | {"Check": _CHECK | check})

    def _check_state(self) -> dict[str, Any]:
        return dict((self.agent.call("GET", "agent/checks") or {}).get(f"service:{self._id}", {}))
