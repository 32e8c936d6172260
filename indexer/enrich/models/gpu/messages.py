"""What workers and a card's process tell each other.

A connection carries one question. The process sends STARTED as it turns to it, and then an
answer or an error. The connection then stays open, to show that the process is still needed.
"""

from typing import NamedTuple

from indexer.common.errors import EnricherError
from indexer.enrich.models.files import Model
from indexer.enrich.models.graph import Output
from indexer.enrich.models.pooling import Pooling
from indexer.enrich.models.weights import Floats, Integers

COUNT_CARDS, STARTED = "count cards", "started"


class Copy(NamedTuple):
    """Of a model, as a process is to load it."""

    model: Model
    output: Output
    card: int | None
    """None is the CPU, with so many `threads`."""
    threads: int
    half: bool


class Work(NamedTuple):
    copy: Copy
    sequences: list[Integers]
    """Without any, the model is only loaded."""
    types: list[Integers]
    pooling: Pooling | None
    seconds: float
    alone: bool = False
    """It is not joined with others' work, so that a failure is surely its own."""


class Answer(NamedTuple):
    rows: list[Floats]
    width: int
    notes: list[tuple[int, str]]
    """For the log, with their levels."""


class Unusable(EnricherError):
    """No page is to blame."""

    @property
    def cause(self) -> str:
        return str(self.args[0])

    def __str__(self) -> str:
        return f"{self.cause} With `device=cpu`, the CPU does the work."


class BatchFailed(Exception):
    """One of its pages may be to blame."""


def in_brief(error: BaseException) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}".rstrip(".: ")
