"""Ctrl-C, and the SIGTERM of a batch system, as a request to stop in good order."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from indexer.common.errors import Stopped, WarcdexError

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def _stop(*_: object) -> None:
    # Slurm and `timeout` signal more than once. A second Ctrl-C ends the process at once.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    raise Stopped


@contextmanager
def stoppable() -> Iterator[None]:
    before = [signal.signal(number, _stop) for number in _SIGNALS]
    try:
        yield
    except Stopped:
        raise WarcdexError("Stopped on request. Run the same command again to go on.") from None
    finally:
        for number, handler in zip(_SIGNALS, before, strict=True):
            signal.signal(number, handler)
