"""A model on a card: in the batches that fit, and in the precision that gives right rows."""

import logging
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from indexer.enrich.models import hub
from indexer.enrich.models.batching import Sequences, batch_of, batches
from indexer.enrich.models.families import most_tokens
from indexer.enrich.models.files import SAFETENSORS, Model
from indexer.enrich.models.gpu.messages import Copy, Unusable
from indexer.enrich.models.graph import Output
from indexer.enrich.models.network import Network
from indexer.enrich.models.pooling import Pooling
from indexer.enrich.models.tokenizer import Tokenizer
from indexer.enrich.models.weights import Floats

if TYPE_CHECKING:
    from indexer.enrich.models.gpu.pytorch import Module

BATCH_TOKENS = 32_768
# About what a card computes in the time that Python takes to start a further batch.
_MOST_PADDING = 2048
# As a share of the rows' length. It means a cosine of 0.9995.
_MOST_ERROR = 0.03
_SAMPLE = (
    "On 20 July 1969, Neil Armstrong of NASA walked on the Moon. The crew had left Florida four "
    "days before, and came down in the Pacific with 21.5 kg of rock. Grüße aus Köln, 東京から!"
)


def _pytorch() -> Any:
    try:
        return import_module("indexer.enrich.models.gpu.pytorch")
    except ImportError as error:
        raise Unusable(
            f"PyTorch or transformers did not load ({str(error)[:200]}). "
            "Run on each worker's machine: pip install 'warcdex[gpu]'."
        ) from None


def count_cards() -> int:
    return int(_pytorch().count_cards())


class Runner:
    def __init__(self, copy: Copy) -> None:
        """Queries are encoded on the CPU, so the card must give the rows that it gives."""
        self._copy, self._name, self._most_tokens = copy, copy.model.name, BATCH_TOKENS
        self._notes: list[tuple[int, str]] = []
        config = copy.model.settings("config.json")
        self._padding = int(config.get("pad_token_id") or 0)
        tokenizer = Tokenizer(copy.model)
        ids = tokenizer.ids(_SAMPLE)[: most_tokens(config) - tokenizer.frame_length]
        self._sample = [tokenizer.framed(ids), tokenizer.framed(ids[: len(ids) // 3])]
        _fetch_safetensors(copy.model)
        output = Output.STATES if copy.output is Output.FIRST_STATE else copy.output
        expected = Network(copy.model, 1, output).run(self._sample)
        self.width: int = expected[0].shape[-1]

        self._half = self._load(half=True) if copy.half else None
        if self._half and not self._gives(self._half, expected):
            self._note(logging.WARNING, "gives other results in half precision.")
            self._half = None
        if not (self._half or self._gives(self._full, expected)):
            raise Unusable(f"{self._name} gives other results on PyTorch than on ONNX Runtime.")
        place = (self._half or self._full).place
        self._note(
            logging.INFO, f"runs on {place} in {'half' if self._half else 'full'} precision."
        )

    def run(self, sequences: Sequences, types: Sequences, pooling: Pooling | None) -> list[Floats]:
        numbers = list(range(len(sequences)))
        rows = self._rows(self._half or self._full, numbers, sequences, types, pooling)
        if self._half and (overflown := [n for n in numbers if not np.isfinite(rows[n]).all()]):
            self._note(logging.INFO, "overflows on some texts, which get full precision.")
            rows |= self._rows(self._full, overflown, sequences, types, pooling)
        return [rows[number] for number in numbers]

    def run_sample(self) -> None:
        self.run(self._sample, (), None)

    def take_notes(self) -> list[tuple[int, str]]:
        notes, self._notes = self._notes, []
        return notes

    def _note(self, level: int, text: str) -> None:
        self._notes.append((level, f"{self._name} {text}"))

    @cached_property
    def _full(self) -> "Module":
        return self._load(half=False)

    def _load(self, half: bool) -> "Module":
        try:
            module: Module = _pytorch().Module(self._copy._replace(half=half))
        except MemoryError:
            raise self._too_full("its weights") from None
        return module

    def _gives(self, module: "Module", expected: list[Floats]) -> bool:
        rows = self._rows(module, [0, 1], self._sample, (), None)
        found, wanted = np.concatenate([rows[0], rows[1]]), np.concatenate(expected)
        limit = _MOST_ERROR * np.linalg.norm(wanted)
        return found.shape == wanted.shape and bool(np.linalg.norm(found - wanted) <= limit)

    def _rows(
        self,
        module: "Module",
        numbers: list[int],
        sequences: Sequences,
        types: Sequences,
        pooling: Pooling | None,
    ) -> dict[int, Floats]:
        rows: dict[int, Floats] = {}
        while left := {number: len(sequences[number]) for number in numbers if number not in rows}:
            for some in batches(left, self._most_tokens, _MOST_PADDING):
                batch = batch_of(some, sequences, types, self._padding)
                try:
                    output = module.run(batch, pooling)
                except MemoryError:
                    if len(some) == 1:
                        raise self._too_full(f"one text of {batch.ids.size} tokens") from None
                    self._most_tokens = batch.ids.size // 2
                    self._note(logging.INFO, "gets smaller batches, as its card's memory ran out.")
                    break
                rows.update(zip(some, batch.unpadded(output), strict=True))
        return rows

    def _too_full(self, what: str) -> Unusable:
        return Unusable(
            f"The GPU has no memory left for the model {self._name}, not even for {what}. "
            "End what else uses the card, or choose another with CUDA_VISIBLE_DEVICES."
        )


def _fetch_safetensors(model: Model) -> None:
    """The processor runs some architectures from their ONNX file, which PyTorch cannot read."""
    if (model.folder / SAFETENSORS).is_file():
        return
    if model.is_folder or SAFETENSORS not in hub.listing(model.name, model.revision)[1]:
        raise Unusable(f"The model {model.name} has no {SAFETENSORS}, which a GPU needs.")
    hub.fetch(model.name, model.revision, [SAFETENSORS])
