"""Works on the next few of many things, and gives the results in order."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from itertools import islice
from threading import Thread
from typing import TypeVar

_Thing = TypeVar("_Thing")
_Result = TypeVar("_Result")

_SECONDS_TO_FINISH = 1


def map_ahead(
    work: Callable[[_Thing], _Result], things: Iterable[_Thing], at_once: int
) -> Generator[_Result, None, None]:
    """As `map`. No more than `at_once` things are begun and not yet taken.

    The threads are daemons, unlike an executor's, so that Ctrl-C need not wait for a server that
    has stalled.
    """
    if at_once == 1:
        yield from map(work, things)
        return

    def begin(thing: _Thing) -> tuple[Thread, Future[_Result]]:
        def run() -> None:
            try:
                outcome.set_result(work(thing))
            except BaseException as error:
                outcome.set_exception(error)

        outcome, thread = Future[_Result](), Thread(target=run, daemon=True)
        thread.start()
        return thread, outcome

    rest, begun = iter(things), deque[tuple[Thread, Future[_Result]]]()
    try:
        begun.extend(map(begin, islice(rest, at_once)))
        while begun:
            result = begun[0][1].result()
            begun.popleft()
            yield result
            begun.extend(map(begin, islice(rest, 1)))
    finally:
        # The connection closes next, and a thread inside a model must not meet the end of Python.
        deadline = time.monotonic() + _SECONDS_TO_FINISH
        for thread, _ in begun:
            thread.join(max(deadline - time.monotonic(), 0))
