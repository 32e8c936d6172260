"""What a pipeline needs from an enricher."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol, TypeGuard

from indexer.common.errors import SetupError, WarcdexError
from indexer.document.document import FIELDS, Document, Flat
from indexer.document.vectors import VectorSpace

logger = logging.getLogger(__name__)

BATCH_DOCUMENTS = 32
HTML = "html"
"""The name under which an enricher may ask for a page's markup, which is no stored field."""


@dataclass(frozen=True)
class Drop:
    """In place of a document: it is skipped, and counted under this short reason."""

    reason: str


@dataclass(frozen=True)
class Reject:
    """In place of a document: it goes to the failure log."""

    reason: str


Outcome = Flat | Drop | Reject
"""The dict has the fields to set. Its `extra` and `entities` are added to the document's."""
Later = Callable[[], list[Outcome]]
"""Waits for the outcomes of a batch."""


class Description(NamedTuple):
    name: str
    version: str
    """Changes when the same input may give another outcome. Without one, nothing is cached."""
    reads: tuple[str, ...] = ()
    """The only fields that it is given. None means all that are stored."""
    vectors: VectorSpace | None = None

    def input_from(self, flat: Flat) -> Flat:
        if self.reads:
            return {name: flat[name] for name in self.reads if name in flat}
        return {name: value for name, value in flat.items() if name != HTML}

    def input_of(self, document: Document) -> Flat:
        return self.input_from(document.flat() | ({HTML: document.html} if document.html else {}))


def check_reads(enricher: str, reads: tuple[str, ...]) -> None:
    known = [*FIELDS, HTML]
    if unknown := [each for each in reads if each not in known]:
        raise SetupError(
            f"{enricher} reads {unknown[0]!r}, which is none of the fields {', '.join(known)}."
        )


class Enricher(Protocol):
    """Made on the driver, and pickled for the workers. It loads nothing heavy before `start`."""

    @property
    def description(self) -> Description: ...

    def start(self, threads: int) -> None:
        """Once in each process, before its first batch. It is to use at most so many cores."""

    def enrich(self, documents: list[Flat]) -> list[Outcome]:
        """One outcome for each. A WarcdexError stops the run; any other fails a document."""


class Overlapping(Enricher, Protocol):
    """Has its work done elsewhere, as on a GPU, while the next pages are extracted."""

    overlaps: bool
    """Known after `start`."""

    def begin(self, documents: list[Flat]) -> Later:
        """Does its own part. It sets the deadline for the rest, which may wait behind others."""


def overlaps(enricher: Enricher) -> TypeGuard[Overlapping]:
    return getattr(enricher, "overlaps", False)


def begun(enricher: Enricher, documents: list[Flat], places: list[str]) -> Later:
    """Only an enricher that overlaps leaves any work for later."""
    if overlaps(enricher):
        with suppress(Exception):  # It comes again below, where its document is found.
            return partial(outcomes_of, enricher, documents, places, enricher.begin(documents))
    outcomes = outcomes_of(enricher, documents, places)
    return lambda: outcomes


# A function that drops copies would take each document of the batch for a copy of itself.
_SEEN_TWICE = Reject("it dropped the page at a second try, after an error in its batch")


def outcomes_of(
    enricher: Enricher, documents: list[Flat], places: list[str], later: Later | None = None
) -> list[Outcome]:
    """An exception costs the document that causes it, and not its batch. `places` is for logs."""
    try:
        return later() if later else enricher.enrich(documents)
    except Exception as error:
        what = "the document" if len(documents) == 1 else f"a batch of {len(documents)} from"
        name = enricher.description.name
        logger.debug("The enricher %s failed on %s %s.", name, what, places[0], exc_info=True)
        if isinstance(error, WarcdexError):
            raise
        if len(documents) == 1:
            return [Reject(f"it raised {type(error).__name__}: {error}")]
    pairs = zip(documents, places, strict=True)
    outcomes = [outcomes_of(enricher, [document], [place])[0] for document, place in pairs]
    return [_SEEN_TWICE if isinstance(each, Drop) else each for each in outcomes]
