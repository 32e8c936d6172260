"""Runs a model over sequences of token ids."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import onnxruntime

from indexer.enrich.models.families import FAMILIES
from indexer.enrich.models.files import SAFETENSORS, Model
from indexer.enrich.models.graph import Graph
from indexer.enrich.models.weights import Floats, Integers, Weights

_CPU = "CPUExecutionProvider"
_GPUS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider", "ROCMExecutionProvider")
# A processor is fastest while a batch fits into its caches. A GPU needs large ones.
_CPU_BATCH_TOKENS = 512
_GPU_BATCH_TOKENS = 16_384
_FATAL_ONLY = 4

Inputs = Callable[[Integers, Integers], dict[str, Any]]
"""Makes a graph's inputs of padded ids and of the lengths without padding."""


class Network:
    """Gives each token's last state or, with `labels`, its labels' scores. Thread-safe."""

    def __init__(self, model: Model, threads: int, labels: bool = False) -> None:
        config = model.settings("config.json")
        gpus = [name for name in _GPUS if name in onnxruntime.get_available_providers()]
        if _GPUS[0] in gpus:
            onnxruntime.preload_dlls()  # CUDA's libraries, where pip has installed them.
        options = _options(threads)
        self._inputs: Inputs
        with model.reading(model.weights):
            path = model.folder / model.weights
            source: bytes | str = str(path)
            if model.weights == SAFETENSORS:
                weights = Weights(path, FAMILIES[config["model_type"]].prefix)
                graph = Graph(config, weights, labels, padded=bool(gpus))
                values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, graph.tensors.values()))
                options.add_external_initializers(list(graph.tensors), values)
                source = graph.serialized()
            self._session = onnxruntime.InferenceSession(
                source, options, providers=[*gpus, _CPU], enable_fallback=False
            )
            if model.weights == SAFETENSORS:
                graph.tensors.clear()  # The session has copied them.
                self._inputs = graph.inputs
            else:
                self._inputs = self._exported_inputs
            self._output = self._session.get_outputs()[0].name
            self._padding = int(config.get("pad_token_id") or 0)
            # Without padding no mask is needed, and attention on a processor is faster.
            self._pads = self._session.get_providers()[0] != _CPU
            shape = self.run([[self._padding] * 2])[0].shape
            if len(shape) != 2 or shape[0] != 2:
                raise ValueError("its first output has no row for each token")
        self.width: int = shape[1]

    def run(self, sequences: Sequence[Sequence[int]]) -> list[Floats]:
        results: dict[int, Floats] = {}
        lengths = np.array(list(map(len, sequences)), np.int64)
        budget = _GPU_BATCH_TOKENS if self._pads else _CPU_BATCH_TOKENS
        for batch in batches(lengths.tolist(), budget, self._pads):
            ids = np.full((len(batch), lengths[batch[0]]), self._padding, np.int64)
            for row, number in enumerate(batch):
                ids[row, : lengths[number]] = sequences[number]
            (rows,) = self._session.run([self._output], self._inputs(ids, lengths[batch]))
            results |= {n: row[: lengths[n]] for n, row in zip(batch, rows, strict=True)}
        return [results[number] for number in range(len(sequences))]

    def _exported_inputs(self, ids: Integers, lengths: Integers) -> dict[str, Any]:
        positions = np.zeros_like(ids) + np.arange(ids.shape[1])
        known = {
            "input_ids": ids,
            "attention_mask": (positions < lengths[:, None]).astype(np.int64),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": positions,
        }
        return {each.name: known[each.name] for each in self._session.get_inputs()}


def batches(lengths: list[int], budget: int, pads: bool) -> Iterator[list[int]]:
    """The numbers of sequences that run together, longest first."""
    batch: list[int] = []
    for number in sorted(range(len(lengths)), key=lambda number: -lengths[number]):
        if batch:
            longest = lengths[batch[0]]
            if (len(batch) + 1) * longest > budget or (not pads and lengths[number] < longest):
                yield batch
                batch = []
        batch.append(number)
    if batch:
        yield batch


def _options(threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    # A thread that spins takes a core from the next worker.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = _FATAL_ONLY
    return options
