"""What a pipeline needs from an enricher."""

import logging
from dataclasses import dataclass
from typing import NamedTuple, Protocol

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


# A function that drops copies would take each document of the batch for a copy of itself.
_SEEN_TWICE = Reject("it dropped the page at a second try, after an error in its batch")


def outcomes_of(enricher: Enricher, documents: list[Flat], places: list[str]) -> list[Outcome]:
    """An exception costs the document that causes it, and not its batch. `places` is for logs."""
    try:
        return enricher.enrich(documents)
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
