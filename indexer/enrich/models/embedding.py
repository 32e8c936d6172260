"""One vector for a document or a query, from a sentence-transformers model."""

import logging
import os
from dataclasses import dataclass

from indexer.document.document import Flat
from indexer.document.vectors import VectorSpace, unit_vector
from indexer.enrich.enricher import Description, Enricher, Outcome
from indexer.enrich.models.files import MODULES, Model, find_model
from indexer.enrich.models.graph import Output
from indexer.enrich.models.network import Network, prepare
from indexer.enrich.models.recipe import read_recipe
from indexer.enrich.models.tokenizer import Tokenizer

logger = logging.getLogger(__name__)

DEFAULT_MODEL = "ibm-granite/granite-embedding-107m-multilingual"

# Raise it when the same model gives another vector for a document.
_METHOD = 1
# Prose has under 6. Only a text of little but white space has more.
_MOST_CHARACTERS_A_TOKEN = 32
# More than any model reads. It spares a batch of huge pages being copied.
_MOST_CHARACTERS = 250_000
_MOST_QUERY_THREADS = 4


class Encoder:
    """A loaded model. Thread-safe."""

    def __init__(self, model: Model, threads: int) -> None:
        model.fetch()
        self.recipe = read_recipe(model)
        self._tokenizer = Tokenizer(model)
        first_only = self.recipe.poolings == ("cls",) and self.recipe.pools_prompt
        self._network = Network(model, threads, Output.FIRST_STATE if first_only else Output.STATES)
        with model.reading(model.weights):
            if self._network.width != self.recipe.width:
                raise ValueError("its output is not as wide as config.json says")

    def encode(self, texts: list[str], prompt: str) -> list[list[float]]:
        prompt_tokens = self._tokenizer.first_place + len(self._ids(prompt)) if prompt else 0
        sequences = [self._tokenizer.framed(self._ids(prompt + text)) for text in texts]
        vectors = [self.recipe.vector(each, prompt_tokens) for each in self._network.run(sequences)]
        return [unit_vector(vector.tolist()) for vector in vectors]

    def _ids(self, text: str) -> list[int]:
        text = text[: self.recipe.max_tokens * _MOST_CHARACTERS_A_TOKEN].strip()
        ids = self._tokenizer.ids(text.lower() if self.recipe.lower_case else text)
        return ids[: self.recipe.max_tokens - self._tokenizer.frame_length]


@dataclass
class Embedding:
    model: Model
    description: Description

    def start(self, threads: int) -> None:
        self._encoder = Encoder(self.model, threads)

    def enrich(self, documents: list[Flat]) -> list[Outcome]:
        texts = list(map(text_of, documents))
        vectors = self._encoder.encode(texts, self._encoder.recipe.document_prompt)
        return [{"embedding": vector, "embedding_model": self.model.name} for vector in vectors]


class QueryEncoder:
    """Puts queries into the space of the documents that this model has embedded. Thread-safe."""

    def __init__(self, model: str) -> None:
        found = find_model(model, needs_modules=True)
        self._encoder = Encoder(found, min(os.cpu_count() or 1, _MOST_QUERY_THREADS))
        self.space = VectorSpace(found.name, self._encoder.recipe.dimensions)

    def encode(self, texts: list[str]) -> list[list[float]]:
        return self._encoder.encode(texts, self._encoder.recipe.query_prompt)


def open_embedding(model: str | None) -> Enricher:
    found = find_model(DEFAULT_MODEL if model is None else model, needs_modules=True)
    space = VectorSpace(found.name, read_recipe(found).dimensions)
    prepare(found)
    if MODULES not in found.files:
        logger.warning("%s has no %s, so the mean of its tokens is taken.", found.name, MODULES)
    # The name is part of each outcome, so a copy in another folder must not share a cache.
    version = f"{_METHOD}:{found.name}@{found.revision}"
    return Embedding(found, Description("embedding", version, ("title", "body"), space))


def text_of(document: Flat) -> str:
    parts = (document.get("title"), document.get("body"))
    return "\n".join(part[:_MOST_CHARACTERS] for part in parts if part)
