"""Queries as vectors, by the model that made those of the index."""

import logging
from collections.abc import Sequence
from pathlib import PurePath
from threading import Lock
from typing import TYPE_CHECKING

from indexer.common.errors import SetupError
from indexer.common.extras import require_extra
from indexer.document.vectors import VectorSpace

if TYPE_CHECKING:
    from indexer.enrich.models.embedding import QueryEncoder

logger = logging.getLogger(__name__)


class QueryVectors:
    """Loads a model once, when it is first needed. Threads may share it."""

    def __init__(self, model: str | None = None) -> None:
        """`model` takes the place of the one that an index names."""
        self._model = model
        self._loaded: dict[VectorSpace, QueryEncoder] = {}
        self._lock = Lock()

    def encode(self, texts: Sequence[str], space: VectorSpace) -> list[list[float]]:
        with self._lock:
            if space not in self._loaded:
                # An alias may move on to an index of another model.
                self._loaded = {space: self._load(space)}
            return self._loaded[space].encode(list(texts)) if texts else []

    def _load(self, space: VectorSpace) -> "QueryEncoder":
        require_extra("models", "A search by meaning")
        from indexer.enrich.models.embedding import QueryEncoder

        try:
            encoder = QueryEncoder(self._model or space.model)
        except SetupError as error:
            if self._model:
                raise
            raise SetupError(
                f"The index's vectors are of {space.model}, which cannot be loaded for the query. "
                f"If it has moved, name its place with `embedding_model`. {error}"
            ) from None
        model, dimensions = encoder.space
        if dimensions != space.dimensions:
            raise SetupError(
                f"{model} gives {dimensions} dimensions, and the index's vectors, of "
                f"{space.model}, have {space.dimensions}. Give that model as `embedding_model`."
            )
        if PurePath(model).name != PurePath(space.model).name:
            logger.warning(
                "The index's vectors are of %s. Hits are arbitrary unless %s is the same model.",
                space.model,
                model,
            )
        return encoder
