"""Vectors for a document, its passages or a query, from a sentence-transformers model."""

import logging
import os
from collections.abc import Callable
from dataclasses import dataclass

from indexer.document.document import Flat
from indexer.document.passages import Span
from indexer.document.vectors import VectorSpace, unit_vector
from indexer.enrich.enricher import Description, Enricher, Later, Outcome
from indexer.enrich.models.coverage import Coverage
from indexer.enrich.models.devices import open_network
from indexer.enrich.models.files import MODULES, Model, find_model
from indexer.enrich.models.graph import Output
from indexer.enrich.models.network import prepare
from indexer.enrich.models.recipe import read_recipe
from indexer.enrich.models.tokenizer import Tokenizer
from indexer.enrich.options import USUAL_PASSAGES
from indexer.enrich.placement import CPU, Placement

logger = logging.getLogger(__name__)

DEFAULT_MODEL = "ibm-granite/granite-embedding-107m-multilingual"

# Raise it when the same model gives another vector for a document.
_METHOD = 1
# Likewise for its passages.
_PASSAGE_METHOD = 1
# A model that reads more blurs what a page says, and its cost grows with the square.
_MOST_PASSAGE_TOKENS = 512
_MOST_TITLE_TOKENS = 32
# Prose has under 6. Only a text of little but white space has more.
_MOST_CHARACTERS_A_TOKEN = 32
# More than any model reads. It spares a batch of huge pages being copied.
_MOST_CHARACTERS = 250_000
_MOST_QUERY_THREADS = 4


class Encoder:
    """A loaded model. Thread-safe."""

    def __init__(self, model: Model, threads: int, placement: Placement) -> None:
        model.fetch()
        self.recipe = read_recipe(model)
        self._tokenizer = Tokenizer(model)
        self._most_characters = self.recipe.max_tokens * _MOST_CHARACTERS_A_TOKEN
        first_only = self.recipe.poolings == ("cls",) and self.recipe.pools_prompt
        output = Output.FIRST_STATE if first_only else Output.STATES
        self.network = open_network(model, threads, output, placement)
        with model.reading(model.weights):
            if self.network.width != self.recipe.width:
                raise ValueError("its output is not as wide as config.json says")

    def begin(self, texts: list[str], prompt: str) -> Callable[[], list[list[float]]]:
        prompt_tokens = self._tokenizer.first_place + len(self._ids(prompt)) if prompt else 0
        sequences = [self._tokenizer.framed(self._ids(prompt + text)) for text in texts]
        rows = self.network.begin(sequences, self.recipe.pooling(prompt_tokens))
        return lambda: [unit_vector(self.recipe.vector(row).tolist()) for row in rows()]

    def count(self, text: str) -> int:
        """Of its tokens and their frame. A text that is cut before it is tokenised has too many."""
        if len(text) > self._most_characters:
            return self.recipe.max_tokens + len(text) // _MOST_CHARACTERS_A_TOKEN
        return len(self._uncut_ids(text)) + self._tokenizer.frame_length

    def _ids(self, text: str) -> list[int]:
        ids = self._uncut_ids(text[: self._most_characters])
        return ids[: self.recipe.max_tokens - self._tokenizer.frame_length]

    def _uncut_ids(self, text: str) -> list[int]:
        return self._tokenizer.ids(text.strip().lower() if self.recipe.lower_case else text.strip())


@dataclass
class Embedding:
    model: Model
    description: Description
    most_passages: int
    placement: Placement
    overlaps: bool = False

    def start(self, threads: int) -> None:
        self._encoder = Encoder(self.model, threads, self.placement)
        self.overlaps = self._encoder.network.overlaps
        self._prompt = self._encoder.recipe.document_prompt
        self._room = min(self._encoder.recipe.max_tokens, _MOST_PASSAGE_TOKENS)

    def enrich(self, documents: list[Flat]) -> list[Outcome]:
        return self.begin(documents)()

    def begin(self, documents: list[Flat]) -> Later:
        openings, passages = list(map(text_of, documents)), list(map(self._passages, documents))
        # Each once, since the passage of a short page is its opening.
        texts = [*dict.fromkeys([*openings, *(text for own in passages for text in own.values())])]
        vectors = self._encoder.begin(texts, self._prompt)
        return lambda: self._outcomes(openings, passages, dict(zip(texts, vectors(), strict=True)))

    def _outcomes(
        self, openings: list[str], passages: list[dict[Span, str]], vectors: dict[str, list[float]]
    ) -> list[Outcome]:
        outcomes: list[Outcome] = []
        for opening, own in zip(openings, passages, strict=True):
            found = [
                {"start": a, "end": b, "embedding": vectors[text]} for (a, b), text in own.items()
            ]
            outcome = {"embedding": vectors[opening], "embedding_model": self.model.name}
            outcomes.append(outcome | {"passages": found} if found else outcome)
        return outcomes

    def _passages(self, document: Flat) -> dict[Span, str]:
        """With what the model reads for each, which is never more than it can."""
        body = document.get("body", "")
        if not (self.most_passages and body) or body.isspace():
            return {}
        if len(body) <= _MOST_CHARACTERS and self._count(text_of(document)) <= self._room:
            return {(0, len(body)): text_of(document)}
        head = self._head(document.get("title", ""))
        taken = self._count(head)
        coverage = Coverage(
            body, lambda text: self._count(head + text) - taken, max(self._room - taken, 1)
        )
        return {(a, b): head + body[a:b] for a, b in coverage.passages(self.most_passages)}

    def _head(self, title: str) -> str:
        """The title or its start. A passage often does not name what it is about."""
        taken = self._count("")
        most = max(min(_MOST_TITLE_TOKENS, (self._room - taken) // 4), 1)
        spans = Coverage(title, lambda text: self._count(text) - taken, most).passages(1)
        return "".join(f"{title[start:end]}\n" for start, end in spans)

    def _count(self, text: str) -> int:
        return self._encoder.count(self._prompt + text)


class QueryEncoder:
    """Puts queries into the space of the documents that this model has embedded. Thread-safe."""

    def __init__(self, model: str) -> None:
        found = find_model(model, needs_modules=True)
        threads = min(os.cpu_count() or 1, _MOST_QUERY_THREADS)
        self._encoder = Encoder(found, threads, Placement(CPU))
        self.space = VectorSpace(found.name, self._encoder.recipe.dimensions)

    def encode(self, texts: list[str]) -> list[list[float]]:
        return self._encoder.begin(texts, self._encoder.recipe.query_prompt)()


def open_embedding(
    model: str | None, max_passages: int | None = None, placement: Placement | None = None
) -> Enricher:
    found = find_model(DEFAULT_MODEL if model is None else model, needs_modules=True)
    space = VectorSpace(found.name, read_recipe(found).dimensions)
    prepare(found)
    if MODULES not in found.files:
        logger.warning("%s has no %s, so the mean of its tokens is taken.", found.name, MODULES)
    # The name is part of each outcome, so a copy in another folder must not share a cache.
    version = f"{_METHOD}:{found.name}@{found.revision}"
    if most := USUAL_PASSAGES if max_passages is None else max_passages:
        version += f" with {most} passages:{_PASSAGE_METHOD}"
    description = Description("embedding", version, ("title", "body"), space)
    return Embedding(found, description, most, placement or Placement())


def text_of(document: Flat) -> str:
    parts = (document.get("title"), document.get("body"))
    return "\n".join(part[:_MOST_CHARACTERS] for part in parts if part)
