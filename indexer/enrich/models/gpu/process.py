"""A card's process: takes the workers' batches in turn, and joins those that are waiting."""

import os
import resource
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from indexer.common.errors import SetupError
from indexer.enrich.models.gpu.link import is_same_user
from indexer.enrich.models.gpu.messages import (
    STARTED,
    Answer,
    BatchFailed,
    Copy,
    Unusable,
    Work,
    in_brief,
)
from indexer.enrich.models.gpu.runner import Runner, count_cards

LINGER_SECONDS = 5.0
"""After the last worker has gone, so that a restarted one finds its model loaded."""

_LOAD_SECONDS = 1800
_SEND_SECONDS = 30
_MOST_SECONDS = 10**8
_MOST_JOINED_TOKENS = 2**17


class Turn(NamedTuple):
    question: Any
    connection: Connection

    def tell(self, message: object) -> None:
        with suppress(OSError):
            self.connection.send(message)


class _Line:
    """Questions and answers pass in threads, so that the card waits for no worker."""

    def __init__(self, listener: socket.socket) -> None:
        self._waiting: list[Turn] = []
        self._changed = threading.Condition()
        self._attending: list[threading.Thread] = []
        threading.Thread(target=self._accept, args=[listener], daemon=True).start()

    def next_turns(self) -> list[Turn]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting)
            turns, self._waiting = joined(self._waiting)
        return turns

    def _accept(self, listener: socket.socket) -> None:
        listener.settimeout(LINGER_SECONDS)
        try:
            while True:
                self._attending = [each for each in self._attending if each.is_alive()]
                try:
                    accepted, _ = listener.accept()
                except TimeoutError:
                    if not self._attending:
                        return
                    continue
                with accepted:
                    if is_same_user(accepted):
                        connection = Connection(accepted.detach())
                        thread = threading.Thread(target=self._attend, args=[connection])
                        self._attending.append(thread)
                        thread.start()
        finally:
            os._exit(0)

    def _attend(self, connection: Connection) -> None:
        """Until the worker hangs up, also in mid-work. The connection closes with its turn."""
        with suppress(EOFError, OSError):
            turn = Turn(connection.recv(), connection)
            with self._changed:
                self._waiting.append(turn)
                self._changed.notify()
            del turn
            connection.recv()


def joined(waiting: list[Turn]) -> tuple[list[Turn], list[Turn]]:
    """The oldest with those that can run with it, and the rest. One batch does not fill a card."""
    turns, rest, room = waiting[:1], [], _MOST_JOINED_TOKENS
    for turn in waiting[1:]:
        if room > 0 and _can_join(turns[0].question, turn.question):
            room -= sum(map(len, turn.question.sequences))
            turns.append(turn)
        else:
            rest.append(turn)
    return turns, rest


def _can_join(first: object, other: object) -> bool:
    return (
        isinstance(first, Work)
        and isinstance(other, Work)
        and not (first.alone or other.alone)
        and bool(first.sequences and other.sequences)
        and (first.copy, first.pooling) == (other.copy, other.pooling)
        and bool(first.types) == bool(other.types)
    )


def serve(listener: int) -> None:
    try:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        with suppress(ValueError):  # Each worker of the host has a few connections.
            most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        _work(_Line(socket.socket(fileno=listener)))
    finally:
        os._exit(1)


def _work(line: _Line) -> None:
    runners: dict[Copy, Runner | Unusable] = {}
    while turns := line.next_turns():
        for turn in turns:
            turn.tell(STARTED)
        try:
            answers = answers_to([turn.question for turn in turns], runners)
        except Unusable as error:
            answers = [Unusable(error.cause)] * len(turns)
        except Exception as error:
            answers = [BatchFailed(f"the GPU raised {in_brief(error)}")] * len(turns)
            # After some errors CUDA refuses all further work. The workers then start a new process.
            with _deadline(_LOAD_SECONDS):
                for runner in runners.values():
                    if isinstance(runner, Runner):
                        runner.run_sample()
        for turn, answer in zip(turns, answers, strict=True):
            (sending := threading.Thread(target=turn.tell, args=[answer])).start()
            # The next batch may end the process. A last try would then be blamed for that.
            if not isinstance(turn.question, Work) or turn.question.alone:
                sending.join(_SEND_SECONDS)


def answers_to(works: list[Any], runners: dict[Copy, Runner | Unusable]) -> list[object]:
    first = works[0]
    with _deadline(_LOAD_SECONDS):
        if not isinstance(first, Work):
            return [count_cards()]
        # A failure is kept too, or each of the workers would wait for it anew.
        runner = runners[first.copy] = runners.get(first.copy) or _loaded(first.copy)
    if isinstance(runner, Unusable):
        raise Unusable(runner.cause)
    sequences = [sequence for work in works for sequence in work.sequences]
    types = [kinds for work in works for kinds in work.types]
    with _deadline(first.seconds):
        rows = iter(runner.run(sequences, types, first.pooling))
    return [
        Answer(list(islice(rows, len(work.sequences))), runner.width, runner.take_notes())
        for work in works
    ]


def _loaded(copy: Copy) -> Runner | Unusable:
    try:
        return Runner(copy)
    except Unusable as error:
        return Unusable(error.cause)
    except SetupError as error:
        return Unusable(str(error))
    except Exception as error:  # The errors of PyTorch and transformers have no narrower base.
        return Unusable(f"PyTorch cannot run the model {copy.model.name}: {in_brief(error)}.")


@contextmanager
def _deadline(seconds: float) -> Iterator[None]:
    """The system ends the process, since nothing within it can interrupt a card."""
    signal.setitimer(signal.ITIMER_REAL, min(seconds, _MOST_SECONDS))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
