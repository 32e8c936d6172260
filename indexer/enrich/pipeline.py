"""Takes documents through enrichers, a batch at a time."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from indexer.cluster.sandbox.beacon import Beacon
from indexer.common.errors import SetupError
from indexer.document.capture import Origin
from indexer.document.document import Document, Flat
from indexer.document.tally import Skip, Tally
from indexer.document.vectors import VectorSpace
from indexer.enrich.cache import Cache, key_of
from indexer.enrich.changes import changed, checked
from indexer.enrich.enricher import (
    BATCH_DOCUMENTS,
    HTML,
    Drop,
    Enricher,
    Later,
    Outcome,
    Reject,
    begun,
    overlaps,
)

MAX_REASONS = 100
MAX_REASON_CHARACTERS = 60
_LOAD_BYTES = 150_000
# These mean something to a run's account.
_RESERVED = (Skip.LIMIT.value, Skip.SUPERSEDED.value)


@dataclass
class Step:
    enricher: Enricher
    cache_dir: Path | None = None
    in_process: bool = True
    """A service has deadlines of its own, and waiting for it is no document's fault."""
    _started: bool = field(default=False, init=False)

    def start(self, threads: int) -> None:
        """Put off until a document is not in the cache, since a model is slow to load."""
        if not self._started:
            self.enricher.start(threads)
            self._started = True

    @cached_property
    def cache(self) -> Cache | None:
        folder, description = self.cache_dir, self.enricher.description
        return Cache(folder, description) if folder and description.version else None


@dataclass(frozen=True)
class Pipeline:
    steps: tuple[Step, ...] = ()
    threads: int = 1
    batch_documents: int = BATCH_DOCUMENTS

    @property
    def reads_html(self) -> bool:
        return any(HTML in step.enricher.description.reads for step in self.steps)

    @property
    def vectors(self) -> VectorSpace | None:
        spaces = [step.enricher.description.vectors for step in self.steps]
        return next(filter(None, reversed(spaces)), None)


class _Asked(NamedTuple):
    fields: Flat
    origin: Origin
    id: str


def enrich(
    documents: Iterable[Document],
    pipeline: Pipeline,
    tally: Tally,
    beacon: Beacon,
    limit: int | None,
) -> Iterator[Document]:
    """With a `limit`, no more documents are read than may still be wanted."""
    documents = iter(documents)
    if not pipeline.steps:
        yield from documents
        return
    passed, size = 0, pipeline.batch_documents

    def read() -> list[Document]:
        batch = list(islice(documents, size if limit is None else min(size, limit - passed)))
        beacon.rest()
        return batch

    batches: Iterator[list[Document]] = iter(read, [])
    for step in pipeline.steps:
        batches = _through(step, batches, pipeline.threads, tally, beacon, limit is None)
    for batch in batches:
        passed += len(batch)
        for document in batch:
            document.html = ""  # A sink may hold many documents.
            yield document


def _through(
    step: Step,
    batches: Iterator[list[Document]],
    threads: int,
    tally: Tally,
    beacon: Beacon,
    may_read_ahead: bool,
) -> Iterator[list[Document]]:
    """An enricher that overlaps gets one batch ahead. No thread does this, so the beacon holds."""
    name = step.enricher.description.name
    under_way: deque[tuple[list[Document], Later]] = deque()
    for batch in batches:
        under_way.append((batch, _outcomes(step, batch, threads, tally, beacon)))
        while len(under_way) > (may_read_ahead and overlaps(step.enricher)):
            yield list(_passing(name, *under_way.popleft(), tally))
    for batch, outcomes in under_way:
        yield list(_passing(name, batch, outcomes, tally))


def _passing(name: str, batch: list[Document], outcomes: Later, tally: Tally) -> Iterator[Document]:
    for document, outcome in zip(batch, outcomes(), strict=True):
        result = _applied(document, outcome)
        if isinstance(result, Document):
            yield result
        elif isinstance(result, Drop):
            _count_drop(result.reason, name, tally)
        else:
            reason = f"The enricher {name} failed: {result.reason}"
            tally.fail(document.origin, document.id, reason)


def _applied(document: Document, outcome: Outcome) -> Document | Drop | Reject:
    try:
        return changed(document, outcome) if isinstance(outcome, dict) else outcome
    except ValueError as error:
        return Reject(str(error))


def _outcomes(
    step: Step, batch: list[Document], threads: int, tally: Tally, beacon: Beacon
) -> Later:
    """Equal inputs are asked for once."""
    description, cache = step.enricher.description, step.cache
    inputs = [_Asked(description.input_of(each), each.origin, each.id) for each in batch]
    keys = [key_of(each.fields) for each in inputs]
    known: dict[bytes, Outcome] = {**cache.get(keys)} if cache and keys else {}
    tally.cached += sum(key in known for key in keys)
    new = {key: each for key, each in zip(keys, inputs, strict=True) if key not in known}
    if not new:
        return lambda: [known[key] for key in keys]
    step.start(threads)
    is_slow = description.vectors and not overlaps(step.enricher)
    loads = _loads(new.values()) if is_slow else [list(new.values())]
    asked = [_ask(step, load, beacon) for load in loads]

    def outcomes() -> list[Outcome]:
        found = (_checked(outcome) for later in asked for outcome in later())
        answers = dict(zip(new, found, strict=True))
        if cache:
            cache.put({key: each for key, each in answers.items() if not isinstance(each, Reject)})
        known.update(answers)
        return [known[key] for key in keys]

    return outcomes


def _loads(asked: Iterable[_Asked]) -> Iterator[list[_Asked]]:
    """The time for a batch is limited, and that for embedding passages grows with the text."""
    load: list[_Asked] = []
    size = 0
    for each in asked:
        own = len(each.fields.get("body", "")[:_LOAD_BYTES].encode(errors="replace"))
        if load and size + own > _LOAD_BYTES:
            yield load
            load, size = [], 0
        load.append(each)
        size += own
    yield load


def _checked(outcome: Outcome) -> Outcome:
    try:
        return checked(outcome) if isinstance(outcome, dict) else outcome
    except ValueError as error:
        return Reject(str(error))


def _ask(step: Step, asked: list[_Asked], beacon: Beacon) -> Later:
    """A batch that has ended an earlier attempt at the shard is taken singly."""
    documents = [each.fields for each in asked]
    places = [f"{each.id} ({each.origin.file}, offset {each.origin.offset})" for each in asked]
    if not step.in_process:
        return begun(step.enricher, documents, places)
    # Not by content, to which an earlier enricher may add something else at each attempt.
    name = f"{step.enricher.description.name} {[each.origin for each in asked]}"
    if reason := beacon.ended_by(name):
        if len(asked) == 1:
            return lambda: [Reject(reason)]
        return lambda: [_ask(step, [each], beacon)()[0] for each in asked]
    with beacon.attempt(name):
        return begun(step.enricher, documents, places)


def _count_drop(reason: object, enricher: str, tally: Tally) -> None:
    is_name = isinstance(reason, str) and reason.strip() and reason.isprintable()
    if not is_name or len(str(reason)) > MAX_REASON_CHARACTERS or reason in _RESERVED:
        raise SetupError(
            f"{enricher} dropped a document as {reason!r:.80}. A reason is a name of up to "
            f"{MAX_REASON_CHARACTERS} characters, other than {' and '.join(_RESERVED)}."
        )
    tally.skipped[str(reason)] += 1
    if len(tally.skipped) > MAX_REASONS + len(Skip):
        raise SetupError(
            f"{enricher} drops documents for over {MAX_REASONS} reasons. Keep values such as "
            "scores out of them."
        )
