"""Runs a model over sequences of token ids, on the CPU."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnxruntime

from indexer.enrich.models.batching import Batch, Sequences, batch_of, batches
from indexer.enrich.models.families import FAMILIES
from indexer.enrich.models.files import SAFETENSORS, Model
from indexer.enrich.models.graph import Graph, Output
from indexer.enrich.models.pooling import Pooling
from indexer.enrich.models.tokenizer import Tokenizer
from indexer.enrich.models.weights import Floats, Weights

# A CPU is fastest while a batch fits into its caches.
_BATCH_TOKENS = 512
_FATAL_ONLY = 4


class Network:
    """Gives the rows that `Output` names for each sequence, or pools them. Thread-safe."""

    overlaps = False

    def __init__(self, model: Model, threads: int, output: Output) -> None:
        with model.reading(model.weights):
            self._load(model, threads, output)

    def _load(self, model: Model, threads: int, output: Output) -> None:
        config = model.settings("config.json")
        self._gives_scores = output is Output.SCORES
        self._inputs: Callable[[Batch], dict[str, Any]]
        options, path = _options(threads), model.folder / model.weights
        if model.weights == SAFETENSORS:
            weights = Weights(path, FAMILIES[config["model_type"]].prefix)
            graph = Graph(config, weights, output)
            values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, graph.tensors.values()))
            options.add_external_initializers(list(graph.tensors), values)
            self._session = _session(graph.serialized(), options)
            graph.tensors.clear()  # The session has copied them.
            self._inputs = graph.inputs
        else:
            self._session = _session(str(path), options)
            self._inputs = self._exported_inputs
        self._output = self._session.get_outputs()[0].name
        shape = self.run([[int(config.get("pad_token_id") or 0)] * 2])[0].shape
        if len(shape) != (1 if self._gives_scores else 2):
            raise ValueError("its first output has no row for each token")
        self.width: int = shape[-1]

    def run(
        self, sequences: Sequences, types: Sequences = (), pooling: Pooling | None = None
    ) -> list[Floats]:
        results: dict[int, Floats] = {}
        # Without padding no mask is needed, and attention is faster.
        for numbers in batches(dict(enumerate(map(len, sequences))), _BATCH_TOKENS, 0):
            batch = batch_of(numbers, sequences, types, 0)
            (output,) = self._session.run([self._output], self._inputs(batch))
            if self._gives_scores:
                output = output.reshape(len(numbers), -1)
            elif pooling:
                output = pooling.of(output, batch.lengths)
            results.update(zip(numbers, batch.unpadded(output), strict=True))
        return [results[number] for number in range(len(sequences))]

    def begin(
        self, sequences: Sequences, pooling: Pooling | None = None
    ) -> Callable[[], list[Floats]]:
        rows = self.run(sequences, (), pooling)
        return lambda: rows

    def _exported_inputs(self, batch: Batch) -> dict[str, Any]:
        known = {
            "input_ids": batch.ids,
            "attention_mask": batch.mask,
            "token_type_ids": batch.types,
            "position_ids": np.zeros_like(batch.ids) + np.arange(batch.ids.shape[1]),
        }
        return {each.name: known[each.name] for each in self._session.get_inputs()}


def prepare(model: Model) -> None:
    """On the driver. A half-copied folder shows here, before the run has made anything."""
    model.fetch()
    if model.is_folder:
        Tokenizer(model)
    if model.weights == SAFETENSORS:
        with model.reading(SAFETENSORS):
            Weights(model.folder / SAFETENSORS)


def _session(graph: bytes | str, options: Any) -> Any:
    # The library's own fallback reports on standard output.
    providers = ["CPUExecutionProvider"]
    return onnxruntime.InferenceSession(graph, options, providers, enable_fallback=False)


def _options(threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    # A thread that spins takes a core from the next worker.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = _FATAL_ONLY
    return options
