"""Calls to one process of a service, and what their failures mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import grpc
from grpc import StatusCode

from indexer.common.errors import SetupError
from indexer.enrich.enricher import Description
from indexer.enrich.remote.messages import (
    SERVICE,
    DescriptionMessage,
    Request,
    Response,
    description_in,
    one_line,
)

_OPTIONS = (
    ("grpc.max_receive_message_length", -1),
    # As for the search cluster: a proxy in the environment is meant for the web.
    ("grpc.enable_http_proxy", 0),
    # Otherwise a new channel would inherit the growing pauses of one that failed.
    ("grpc.use_local_subchannel_pool", 1),
    # Despite its name, the time that connecting may take.
    ("grpc.min_reconnect_backoff_ms", 10_000),
)
_WRONG_SETUP = (
    StatusCode.FAILED_PRECONDITION,
    StatusCode.PERMISSION_DENIED,
    StatusCode.UNAUTHENTICATED,
)
_NOT_NOW = (StatusCode.UNAVAILABLE, StatusCode.RESOURCE_EXHAUSTED, StatusCode.ABORTED)
# gRPC gives these the same codes as a service that says it is busy.
_TOO_LARGE = re.compile(r"message.*(larger than|exceeds|too large)", re.IGNORECASE)
_CONNECTION_LOST = re.compile(
    r"socket closed|stream removed|connection reset|broken pipe|end of tcp", re.IGNORECASE
)
_CONNECTING = re.compile(r"^failed to connect to all addresses; last error: \w+: (ipv\d:\S+: )?")
_NO_TLS = "WRONG_VERSION_NUMBER"
_NO_SUCH_HOST = ("DNS resolution failed", "errors resolving")


class Failure(Exception):
    """Its message is a clause that can follow the service's name."""


class Unavailable(Failure):
    """It cannot be reached, or takes nothing for now."""


class BrokeOff(Failure):
    """It took the documents, and then died or ran out of time."""


class Refused(Failure):
    """It answered the documents with an error."""


@dataclass
class Instance:
    service: str
    address: str
    credentials: Any
    timeout: float
    _channel: Any = None

    def describe(self) -> Description:
        try:
            message = self._call("Describe", b"", DescriptionMessage)
        except grpc.RpcError as error:
            if error.code() is not StatusCode.UNIMPLEMENTED:
                raise Unavailable(str(self._failure(error))) from None
            message = DescriptionMessage()
        return description_in(message, self.service)

    def enrich(self, documents: Sequence[Any]) -> Sequence[Any]:
        try:
            response = self._call(
                "Enrich", Request(documents=documents).SerializeToString(), Response
            )
        except grpc.RpcError as error:
            raise self._failure(error) from None
        if documents and len(response.results) != len(documents):
            raise SetupError(
                f"{self.service} got {len(documents)} documents and returned "
                f"{len(response.results)} results. It must return one for each, in their order."
            )
        return list(response.results)

    def close(self) -> None:
        if self._channel:
            self._channel.close()
            self._channel = None

    def _call(self, method: str, request: bytes, answer: Any) -> Any:
        if not self._channel:
            target = f"dns:///{self.address}"
            self._channel = (
                grpc.secure_channel(target, self.credentials, _OPTIONS)
                if self.credentials
                else grpc.insecure_channel(target, _OPTIONS)
            )
        call = self._channel.unary_unary(f"/{SERVICE}/{method}", None, answer.FromString)
        return call(request, timeout=self.timeout)

    def _failure(self, error: Any) -> Failure:
        code, details = error.code(), one_line(error.details() or "").rstrip(".")
        answered = f"answered {code.name}: {details}" if details else f"answered {code.name}"
        if code is StatusCode.UNIMPLEMENTED:
            raise SetupError(
                f"{self.address} does not offer {SERVICE}/Enrich. Check the port; "
                "`warcdex enricher proto` prints what a service must implement."
            )
        if code in _WRONG_SETUP:
            raise SetupError(f"{self.service} {answered}.")
        if code is StatusCode.DEADLINE_EXCEEDED:
            return BrokeOff(f"took longer than `enrich_timeout`, {self.timeout:g} s")
        if code is StatusCode.UNAVAILABLE and _CONNECTING.match(details):
            cause = "it does not use TLS" if _NO_TLS in details else _CONNECTING.sub("", details)
            return Unavailable(f"cannot be reached: {cause}")
        if code is StatusCode.UNAVAILABLE and details.startswith(_NO_SUCH_HOST):
            return Unavailable("cannot be reached: its host name is not known")
        if code is StatusCode.CANCELLED or (
            code is StatusCode.UNAVAILABLE and _CONNECTION_LOST.search(details)
        ):
            return BrokeOff(f"broke off: {details}")
        if code in _NOT_NOW and not _TOO_LARGE.search(details):
            return Unavailable(answered)
        return Refused(answered)
