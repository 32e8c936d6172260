"""Offers an enricher over gRPC."""

import logging
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any, Self

import grpc
from grpc import StatusCode
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from indexer.common.addresses import joined
from indexer.common.errors import SetupError, WarcdexError
from indexer.enrich.enricher import Enricher
from indexer.enrich.remote.messages import SERVICE, Request, description_message, one_line
from indexer.enrich.remote.tls import TlsFiles, server_credentials
from indexer.enrich.remote.worker import Worker, WorkerEnded, WorkerTimedOut

logger = logging.getLogger(__name__)

MAX_REQUEST_BYTES = 256 * 2**20
SECONDS_TO_FINISH = 30

# Calls wait for a worker in these, and health checks must find a free one. They start on demand.
_CALL_THREADS = 2048
_SECONDS_WITHOUT_DEADLINE = 24 * 3600
_OPTIONS = (
    ("grpc.max_receive_message_length", MAX_REQUEST_BYTES),
    # Otherwise a second server on this port would silently get half of the calls.
    ("grpc.so_reuseport", 0),
)


class Server:
    """Listens at once, and is healthy after `load`. Leaving it lets open calls finish."""

    def __init__(
        self, enricher: Enricher, host: str, port: int, tls: TlsFiles, workers: int, threads: int
    ) -> None:
        self._workers = [Worker(enricher, threads) for _ in range(workers)]
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        self._health = health.HealthServicer()
        self._set_health(health_pb2.HealthCheckResponse.NOT_SERVING)
        description = description_message(enricher.description).SerializeToString()
        methods = {
            "Enrich": grpc.unary_unary_rpc_method_handler(self._enrich, Request.FromString),
            "Describe": grpc.unary_unary_rpc_method_handler(lambda *_: description),
        }
        self._server = grpc.server(
            ThreadPoolExecutor(_CALL_THREADS),
            [grpc.method_handlers_generic_handler(SERVICE, methods)],
            options=_OPTIONS,
        )
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        self.port = self._listen(joined(host, port), tls)

    def __enter__(self) -> Self:
        self._server.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._health.enter_graceful_shutdown()
        try:
            self._server.stop(SECONDS_TO_FINISH if self._loaded else 0).wait()
        finally:
            for worker in self._workers:
                worker.close()
                self._idle.put(worker)  # Wakes the calls that wait for one.

    def load(self) -> None:
        for worker in self._workers:
            worker.load()
            self._idle.put(worker)
        self._set_health(health_pb2.HealthCheckResponse.SERVING)

    def _set_health(self, status: int) -> None:
        self._loaded = status == health_pb2.HealthCheckResponse.SERVING
        for name in (health.OVERALL_HEALTH, SERVICE):
            self._health.set(name, status)

    def _listen(self, address: str, tls: TlsFiles) -> int:
        try:
            if any(tls):
                return int(self._server.add_secure_port(address, server_credentials(tls)))
            return int(self._server.add_insecure_port(address))
        except RuntimeError:
            raise SetupError(
                f"Cannot listen on {address}. If the port is in use, give another, or `port=0` for "
                "any free one. `host` must be an address of this machine."
            ) from None

    def _enrich(self, request: Any, context: Any) -> bytes:
        # The wait for a worker is not taken off: a long queue is no reason to end one.
        seconds = min(context.time_remaining(), _SECONDS_WITHOUT_DEADLINE)
        worker = self._idle.get()
        try:
            if not context.is_active():
                return b""
            return worker.enrich(request.SerializeToString(), seconds)
        except (WorkerEnded, WarcdexError) as error:
            logger.warning("A batch failed: %s", error)
            context.abort(_status_of(error), one_line(str(error)))
            raise
        finally:
            self._idle.put(worker)


def _status_of(error: Exception) -> Any:
    if isinstance(error, WorkerTimedOut):
        return StatusCode.DEADLINE_EXCEEDED
    if isinstance(error, WorkerEnded):
        return StatusCode.INTERNAL
    if isinstance(error, SetupError):
        return StatusCode.FAILED_PRECONDITION
    return StatusCode.UNAVAILABLE
