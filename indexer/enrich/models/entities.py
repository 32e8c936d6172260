"""The people, organisations and places in a document, from a token-classification model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from indexer.common.errors import SetupError
from indexer.document.document import Flat
from indexer.enrich.enricher import Description, Enricher, Later, Outcome
from indexer.enrich.models.devices import open_network
from indexer.enrich.models.embedding import text_of
from indexer.enrich.models.families import most_tokens
from indexer.enrich.models.files import Model, find_model
from indexer.enrich.models.graph import Output
from indexer.enrich.models.names import Tagged, entities_in
from indexer.enrich.models.network import prepare
from indexer.enrich.models.tokenizer import Tokenizer
from indexer.enrich.models.weights import Floats
from indexer.enrich.models.words import Word, windows, words_in
from indexer.enrich.placement import Placement

DEFAULT_MODEL = "dslim/bert-base-NER"
MAX_TOKENS = 1024

# Raise it when the same model gives other entities for a document.
_METHOD = 1
_MAX_CHARACTERS = 16 * MAX_TOKENS
_WINDOW_TOKENS = 256

_Wanted = list[tuple[int, list[Word], list[int]]]
"""Of each window: the number of its text, the words that it labels, and their first tokens."""


@dataclass
class Entities:
    model: Model
    description: Description
    placement: Placement
    overlaps: bool = False

    def start(self, threads: int) -> None:
        model = self.model
        model.fetch()
        self._labels = _labels(model)
        self._tokenizer = Tokenizer(model)
        self._network = open_network(model, threads, Output.LABELS, self.placement)
        self.overlaps = self._network.overlaps
        with model.reading(model.weights):
            if self._network.width != len(self._labels):
                raise ValueError("its output has other labels than config.json says")
            tokens = min(_WINDOW_TOKENS, most_tokens(model.settings("config.json")))
        self._room = tokens - self._tokenizer.frame_length

    def enrich(self, documents: list[Flat]) -> list[Outcome]:
        return self.begin(documents)()

    def begin(self, documents: list[Flat]) -> Later:
        texts = list(map(text_of, documents))
        tagged = self.tag(texts)
        return lambda: [
            {"entities": found, "entity_model": self.model.name}
            for found in map(entities_in, texts, tagged())
        ]

    def tag(self, texts: list[str]) -> Callable[[], list[list[Tagged]]]:
        """A word has the label of its first token, as in training."""
        sequences: list[list[int]] = []
        wanted: _Wanted = []
        for number, text in enumerate(texts):
            words, ids = self._tokenised(text)
            for seen, labelled in windows(list(map(len, ids)), self._room):
                sequences.append(self._tokenizer.framed([id_ for n in seen for id_ in ids[n]]))
                starts = np.cumsum([self._tokenizer.first_place, *(len(ids[n]) for n in seen)])
                places = [starts[n - seen.start] for n in labelled]
                wanted.append((number, [words[n] for n in labelled], places))
        rows = self._network.begin(sequences)
        return lambda: self._tagged(len(texts), wanted, rows())

    def _tagged(self, texts: int, wanted: _Wanted, rows: list[Floats]) -> list[list[Tagged]]:
        tagged: list[list[Tagged]] = [[] for _ in range(texts)]
        for (number, words, places), scores in zip(wanted, rows, strict=True):
            own = scores[places]
            confidences = 1 / np.exp(own - own.max(axis=1, keepdims=True)).sum(axis=1)
            labels = [self._labels[best] for best in own.argmax(axis=1).tolist()]
            tagged[number] += map(Tagged, words, labels, confidences.tolist())
        return tagged

    def _tokenised(self, text: str) -> tuple[list[Word], list[list[int]]]:
        words, ids, left = [], [], MAX_TOKENS
        for word in words_in(text[:_MAX_CHARACTERS]):
            # Some tokenizers know the start of a word by the space before it.
            tokens = self._tokenizer.ids(f" {text[word.start : word.end]}")[: self._room // 4]
            if (left := left - len(tokens)) < 0 or word.end == _MAX_CHARACTERS:
                break
            if tokens:
                words.append(word)
                ids.append(tokens)
        return words, ids


def open_entities(model: str | None, placement: Placement | None = None) -> Enricher:
    found = find_model(DEFAULT_MODEL if model is None else model)
    _labels(found)
    prepare(found)
    version = f"{_METHOD}:{found.name}@{found.revision}"
    description = Description("entities", version, ("title", "body"))
    return Entities(found, description, placement or Placement())


def _labels(model: Model) -> list[str]:
    with model.reading("config.json"):
        config = model.settings("config.json")
        named = config.get("id2label") or {}
        labels = [str(named[str(number)]) for number in range(len(named))]
        kind = (config.get("architectures") or ["ForTokenClassification"])[0]
        if kind.endswith("ForTokenClassification") and "O" in labels:
            return labels
    raise SetupError(
        f"The model {model.name} has no labels for named entities. Give `entity_model` a model "
        f"for token classification with labels such as O and B-PER, like {DEFAULT_MODEL}."
    )
