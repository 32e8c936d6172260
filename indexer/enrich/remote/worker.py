"""A served enricher in a process of its own, so that a crash or a hang costs only its batch."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

from indexer.common.errors import EnricherError, SetupError, WarcdexError
from indexer.document.document import Flat
from indexer.document.protobuf import from_message
from indexer.enrich.enricher import Description, Enricher, Reject, outcomes_of
from indexer.enrich.remote.messages import Request, Response, result_message

_WORK = "import sys; from indexer.enrich.remote.worker import work; work(int(sys.argv[1]))"
_LIBRARIES = ("MKL", "OMP", "OPENBLAS")


class WorkerEnded(Exception):
    pass


class WorkerTimedOut(WorkerEnded):
    pass


class Worker:
    """Starts its process when that is first needed, and again after it has ended."""

    def __init__(self, enricher: Enricher, threads: int) -> None:
        self._enricher, self._threads = enricher, threads
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False

    def load(self) -> None:
        if self._closed:
            raise EnricherError("The service is stopping.")
        if self._process and self._process.poll() is None:
            return
        self._end()
        self._connection, theirs = Pipe()
        cores = {f"{library}_NUM_THREADS": str(self._threads) for library in _LIBRARIES}
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _WORK, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                env=cores | os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                process_group=0,  # Out of the reach of Ctrl-C, so that it can finish its batch.
            )
        try:
            self._exchange((self._enricher, self._threads), None)
        except WorkerEnded as error:
            raise EnricherError(f"Could not load the enricher: {error}.") from None
        except WarcdexError:
            self._end()
            raise

    def enrich(self, request: bytes, seconds: float) -> bytes:
        self.load()
        response: bytes = self._exchange(request, seconds)
        return response

    def close(self) -> None:
        self._closed = True
        self._end()

    def _exchange(self, message: object, seconds: float | None) -> Any:
        try:
            self._connection.send(message)
            if not self._connection.poll(seconds):
                self._end()
                raise WorkerTimedOut(f"its process was ended after {seconds:.0f} s")
            answer = self._connection.recv()
        except (EOFError, ConnectionError):
            status = self._end(patience=1)
            cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            raise WorkerEnded(f"its process died ({cause})") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _end(self, patience: float = 0) -> int:
        if not self._process:
            return 0
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(patience)
        self._process.kill()
        return self._process.wait()


def work(handle: int) -> None:
    # systemd and Slurm signal every process, and the server ends this one when it is done.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_end_with_server, daemon=True).start()
    server = Connection(handle)
    with suppress(EOFError, ConnectionError):
        enricher, threads = server.recv()
        try:
            enricher.start(threads)
        except WarcdexError as error:
            server.send(error)
            return
        except Exception as error:
            server.send(SetupError(f"Could not load the enricher: {error!r}."))
            return
        server.send(None)
        while True:
            request = Request.FromString(server.recv())
            try:
                server.send(_response(enricher, request).SerializeToString())
            except WarcdexError as error:
                server.send(error)


def _end_with_server() -> None:
    """Standard input closes when the server dies, however it does."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _response(enricher: Enricher, request: Any) -> Any:
    inputs = [_input(each, enricher.description) for each in request.documents]
    valid = [each for each in inputs if isinstance(each, dict)]
    places = [f"number {number} of a request" for number, _ in enumerate(valid, 1)]
    outcomes = iter(outcomes_of(enricher, valid, places) if valid else ())
    return Response(
        results=[result_message(next(outcomes) if isinstance(e, dict) else e) for e in inputs]
    )


def _input(document: Any, description: Description) -> Flat | Reject:
    try:
        return description.input_from(from_message(document))
    except ValueError:
        return Reject("the document's extra is no JSON")
