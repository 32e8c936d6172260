"""The people, organisations and places in a document, from a token-classification model."""

from dataclasses import dataclass

import numpy as np

from indexer.common.errors import SetupError
from indexer.document.document import Flat
from indexer.enrich.enricher import Description, Enricher, Outcome
from indexer.enrich.models.embedding import text_of
from indexer.enrich.models.families import most_tokens
from indexer.enrich.models.files import Model, find_model
from indexer.enrich.models.graph import Output
from indexer.enrich.models.names import Tagged, entities_in
from indexer.enrich.models.network import Network, prepare
from indexer.enrich.models.tokenizer import Tokenizer
from indexer.enrich.models.words import Word, windows, words_in

DEFAULT_MODEL = "dslim/bert-base-NER"
MAX_TOKENS = 1024

# Raise it when the same model gives other entities for a document.
_METHOD = 1
_MAX_CHARACTERS = 16 * MAX_TOKENS
_WINDOW_TOKENS = 256


@dataclass
class Entities:
    model: Model
    description: Description

    def start(self, threads: int) -> None:
        model = self.model
        model.fetch()
        self._labels = _labels(model)
        self._tokenizer = Tokenizer(model)
        self._network = Network(model, threads, Output.LABELS)
        with model.reading(model.weights):
            if self._network.width != len(self._labels):
                raise ValueError("its output has other labels than config.json says")
            tokens = min(_WINDOW_TOKENS, most_tokens(model.settings("config.json")))
        self._room = tokens - self._tokenizer.frame_length

    def enrich(self, documents: list[Flat]) -> list[Outcome]:
        texts = list(map(text_of, documents))
        found = map(entities_in, texts, self.tag(texts))
        return [{"entities": each, "entity_model": self.model.name} for each in found]

    def tag(self, texts: list[str]) -> list[list[Tagged]]:
        """A word has the label of its first token, as in training."""
        sequences: list[list[int]] = []
        wanted: list[tuple[int, list[Word], list[int]]] = []
        for number, text in enumerate(texts):
            words, ids = self._tokenised(text)
            for seen, labelled in windows(list(map(len, ids)), self._room):
                sequences.append(self._tokenizer.framed([id_ for n in seen for id_ in ids[n]]))
                starts = np.cumsum([self._tokenizer.first_place, *(len(ids[n]) for n in seen)])
                places = [starts[n - seen.start] for n in labelled]
                wanted.append((number, [words[n] for n in labelled], places))
        tagged: list[list[Tagged]] = [[] for _ in texts]
        for (number, words, places), scores in zip(
            wanted, self._network.run(sequences), strict=True
        ):
            for word, row in zip(words, scores[places], strict=True):
                confidence = float(1 / np.exp(row - row.max()).sum())
                tagged[number].append(Tagged(word, self._labels[row.argmax()], confidence))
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


def open_entities(model: str | None) -> Enricher:
    found = find_model(DEFAULT_MODEL if model is None else model)
    _labels(found)
    prepare(found)
    version = f"{_METHOD}:{found.name}@{found.revision}"
    return Entities(found, Description("entities", version, ("title", "body")))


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
