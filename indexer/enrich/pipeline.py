"""Takes documents through enrichers, a batch at a time."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Protocol

from indexer.common.errors import SetupError
from indexer.document.capture import Origin
from indexer.document.document import Document, Flat
from indexer.document.tally import Skip, Tally
from indexer.document.vectors import VectorSpace
from indexer.enrich.cache import Cache, key_of
from indexer.enrich.changes import changed, checked
from indexer.enrich.enricher import BATCH_DOCUMENTS, Drop, Enricher, Outcome, Reject, outcomes_of

MAX_REASONS = 100
MAX_REASON_CHARACTERS = 60
# These mean something to a run's account.
_RESERVED = (Skip.LIMIT.value, Skip.SUPERSEDED.value)


class Watch(Protocol):
    """Finds the documents on which an enricher crashes or hangs."""

    def rest(self) -> None: ...
    def attempt(self, name: str) -> AbstractContextManager[None]: ...
    def ended_by(self, name: str) -> str | None: ...


@dataclass
class Step:
    enricher: Enricher
    cache_dir: Path | None = None
    in_process: bool = True
    """A service has deadlines of its own, and waiting for it is no document's fault."""
    _started: bool = field(default=False, init=False)
    _cache: Cache | None = field(default=None, init=False)

    def start(self, threads: int) -> None:
        """Put off until a document is not in the cache, since a model is slow to load."""
        if not self._started:
            self.enricher.start(threads)
            self._started = True

    @property
    def cache(self) -> Cache | None:
        if self.cache_dir and self.enricher.description.version and not self._cache:
            self._cache = Cache(self.cache_dir, self.enricher.description)
        return self._cache


@dataclass(frozen=True)
class Pipeline:
    steps: tuple[Step, ...] = ()
    threads: int = 1
    batch_documents: int = BATCH_DOCUMENTS

    @property
    def vectors(self) -> VectorSpace | None:
        spaces = [step.enricher.description.vectors for step in self.steps]
        return next(filter(None, reversed(spaces)), None)


class _Asked(NamedTuple):
    fields: Flat
    origin: Origin
    id: str


def enrich(
    documents: Iterable[Document], pipeline: Pipeline, tally: Tally, watch: Watch, limit: int | None
) -> Iterator[Document]:
    """With a `limit`, no more documents are read than may still be wanted."""
    documents = iter(documents)
    if not pipeline.steps:
        yield from documents
        return
    passed = 0
    size = pipeline.batch_documents
    while batch := list(islice(documents, size if limit is None else min(size, limit - passed))):
        watch.rest()
        for step in pipeline.steps:
            batch = list(_through(step, batch, pipeline.threads, tally, watch))
        passed += len(batch)
        yield from batch


def _through(
    step: Step, batch: list[Document], threads: int, tally: Tally, watch: Watch
) -> Iterator[Document]:
    description = step.enricher.description

    def ask(asked: list[_Asked]) -> list[Outcome]:
        step.start(threads)
        return _watched(step.enricher, asked, watch if step.in_process else None)

    inputs = [_Asked(_input(each, description.reads), each.origin, each.id) for each in batch]
    for document, outcome in zip(batch, _outcomes(inputs, ask, step.cache, tally), strict=True):
        if isinstance(outcome, dict):
            yield changed(document, outcome)
        elif isinstance(outcome, Drop):
            _count_drop(outcome.reason, description.name, tally)
        else:
            reason = f"The enricher {description.name} failed: {outcome.reason}"
            tally.fail(document.origin, document.id, reason)


def _input(document: Document, reads: tuple[str, ...]) -> Flat:
    flat = document.flat()
    return {name: flat[name] for name in reads if name in flat} if reads else flat


def _outcomes(
    inputs: list[_Asked],
    ask: Callable[[list[_Asked]], list[Outcome]],
    cache: Cache | None,
    tally: Tally,
) -> list[Outcome]:
    """Equal inputs are asked for once."""
    keys = [key_of(each.fields) for each in inputs]
    known: dict[bytes, Outcome] = {**cache.get(keys)} if cache and keys else {}
    tally.cached += sum(key in known for key in keys)
    if new := {key: each for key, each in zip(keys, inputs, strict=True) if key not in known}:
        answers = dict(zip(new, map(_checked, ask(list(new.values()))), strict=True))
        if cache:
            cache.put({key: each for key, each in answers.items() if not isinstance(each, Reject)})
        known |= answers
    return [known[key] for key in keys]


def _checked(outcome: Outcome) -> Outcome:
    try:
        return checked(outcome) if isinstance(outcome, dict) else outcome
    except ValueError as error:
        return Reject(str(error))


def _watched(enricher: Enricher, asked: list[_Asked], watch: Watch | None) -> list[Outcome]:
    """A batch that has ended an earlier attempt at the shard is taken singly."""
    documents = [each.fields for each in asked]
    places = [f"{each.id} ({each.origin.file}, offset {each.origin.offset})" for each in asked]
    if watch is None:
        return outcomes_of(enricher, documents, places)
    # Not by content, to which an earlier enricher may add something else at each attempt.
    name = f"{enricher.description.name} {[each.origin for each in asked]}"
    if reason := watch.ended_by(name):
        if len(asked) == 1:
            return [Reject(reason)]
        return [_watched(enricher, [each], watch)[0] for each in asked]
    with watch.attempt(name):
        return outcomes_of(enricher, documents, places)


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
