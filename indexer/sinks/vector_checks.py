"""Whether vectors fit those that a server holds. A `place` is, for example, "index 'crawl'"."""

import logging

from indexer.common.errors import SetupError, SinkError
from indexer.document.vectors import VectorSpace

logger = logging.getLogger(__name__)


def check_announced(place: str, held: VectorSpace | None, announced: VectorSpace | None) -> None:
    if held and not announced:
        logger.warning(
            "The %s has vectors, and this run announces none. A page that it writes without one "
            "cannot be found by meaning. Add `enrich=embedding` `embedding_model=%s`.",
            place,
            held.model,
        )
    elif held and announced and held != announced:
        raise SetupError(_other_model(place, held, announced))


def vector_fault(place: str, held: VectorSpace, offered: VectorSpace) -> str | None:
    """Another model is the fault of the run, and an odd length that of one document."""
    if offered.model != held.model:
        raise SinkError(_other_model(place, held, offered))
    if offered != held:
        return f"its embedding has {offered.dimensions} dimensions, not {held.dimensions}"
    return None


def _other_model(place: str, held: VectorSpace, offered: VectorSpace) -> str:
    return (
        f"The {place} has vectors of {held.model} ({held.dimensions} dimensions), which "
        f"cannot be compared with those of {offered.model} ({offered.dimensions}). "
        f"Embed with `embedding_model={held.model}`, or choose another `index`."
    )
