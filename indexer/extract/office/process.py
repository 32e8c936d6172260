"""The process that reads office documents, and the calls to it.

A file of 4 KB can name one long text thousands of times, and anydoc then aborts for lack of memory.
So it runs where the system bounds its memory and time, and its end costs only that file.
"""

import atexit
import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from typing import IO, NamedTuple, cast

from indexer.document.tally import Skip
from indexer.extract.office.limits import MAX_CPU_SECONDS, MAX_MEMORY

_SERVE = "from indexer.extract.office.process import serve; serve()"
_BY_SIGNAL = {
    signal.SIGABRT: Skip.TOO_LARGE,
    signal.SIGPROF: Skip.TOO_LARGE,
    signal.SIGSEGV: Skip.OFFICE_UNREADABLE,
}
# A process that has grown is replaced, so that no file depends on those before it.
_KEPT_BYTES = 128 * 2**20


class Read(NamedTuple):
    text: str
    headings: list[str]
    opening: str
    """The heading that the document begins with, if it does."""
    stated: dict[str, list[str]]
    cut: str


def read_apart(kind: str, body: bytes) -> Read | Skip:
    """`kind` is the format's usual file ending."""
    return _reader(os.getpid()).read(kind, body)


class _Reader:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._turn = threading.Lock()  # A user's own workers may have several threads.
        atexit.register(self._stop)

    def read(self, kind: str, body: bytes) -> Read | Skip:
        import psutil

        with self._turn:
            is_kept, process = False, self._running()
            requests, answers = cast(tuple[IO[bytes], IO[bytes]], (process.stdin, process.stdout))
            try:
                with suppress(BrokenPipeError):
                    requests.write(f"{kind} {len(body)} {MAX_CPU_SECONDS}\n".encode() + body)
                    requests.flush()
                if not (line := answers.readline()).endswith(b"\n"):
                    return _cause(process.wait())
                with suppress(psutil.Error):
                    is_kept = psutil.Process(process.pid).memory_info().rss < _KEPT_BYTES
                answer = json.loads(line)
                return Skip(answer) if isinstance(answer, str) else Read(*answer)
            finally:
                if not is_kept:
                    self._stop()

    def _running(self) -> "subprocess.Popen[bytes]":
        if self._process is None or self._process.poll() is not None:
            self._stop()
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _SERVE],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                # With a backtrace, Rust would need memory to report the lack of it.
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "RUST_BACKTRACE": "0"},
                start_new_session=True,  # Ctrl-C is no fault of a file. It ends with its input.
            )
        return self._process

    def _stop(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(BrokenPipeError), process:
                process.kill()


@cache
def _reader(process: int) -> _Reader:
    """A forked child must not share it."""
    return _Reader()


def _cause(status: int) -> Skip:
    for number, reason in _BY_SIGNAL.items():
        if status == -number:
            return reason
    # As a failure, the record is tried again.
    how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    raise ChildProcessError(f"the reader of office documents has ended ({how})")


def serve() -> None:
    import resource

    from indexer.extract.office.reading import read_office

    for limit, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, MAX_MEMORY)):
        with suppress(ValueError, OSError):  # It is lower already, or the system has none.
            resource.setrlimit(limit, (most, most))
    while line := sys.stdin.buffer.readline():
        kind, size, seconds = line.decode().split()
        # By CPU time, so that a busy machine gives the same documents.
        signal.setitimer(signal.ITIMER_PROF, float(seconds))
        try:
            answer = json.dumps(read_office(kind, sys.stdin.buffer.read(int(size))))
        except MemoryError:
            answer = json.dumps(Skip.TOO_LARGE)
        sys.stdout.write(f"{answer}\n")
        sys.stdout.flush()
