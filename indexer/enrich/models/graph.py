"""An ONNX graph of a BERT-like encoder, in ONNX Runtime's fused operators."""

from enum import Enum, auto
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from indexer.enrich.models.batching import Batch
from indexer.enrich.models.families import FAMILIES, size_of
from indexer.enrich.models.weights import Floats, Integers, Weights

_FUSED = "com.microsoft"
_WORDS = "embeddings.word_embeddings.weight"
_TYPES = "embeddings.token_type_embeddings.weight"
_DISTANCES = "encoder.relative_attention_bias.weight"
# The oldest formats that have these operators, so that any release of the runtime reads them.
_IR_VERSION, _OPSET = 8, 17


class Output(Enum):
    STATES = auto()
    FIRST_STATE = auto()
    """The first row is all that is needed, which spares most of the last layer."""
    LABELS = auto()
    SCORES = auto()
    """One row, for the whole sequence."""


class Graph:
    """From the tokens' embeddings to their last states, or to the scores of a head."""

    def __init__(self, config: dict[str, Any], weights: Weights, output: Output) -> None:
        self.tensors: dict[str, Floats] = {}
        """The graph only names them, which saves copies and lifts protobuf's 2 GB limit."""
        self._weights = weights
        self._nodes: list[Any] = []
        self._family = FAMILIES[config["model_type"]]
        self._heads = size_of(config, "num_attention_heads")
        self._epsilon = float(config.get("layer_norm_eps", 1e-12))
        self._distances = weights.get(_DISTANCES)
        positions = weights["embeddings.position_embeddings.weight"][self._family.first_position :]
        types = weights.get(_TYPES)
        self._positions = positions if types is None else positions + types[0]
        self._second_type = None if types is None or len(types) < 2 else types[1] - types[0]

        norm = self._pair("embeddings.LayerNorm")
        states = self._node("LayerNormalization", "embeddings", *norm, epsilon=self._epsilon)
        layers = size_of(config, "num_hidden_layers")
        shortens = output in (Output.FIRST_STATE, Output.SCORES) and self._distances is None
        for number in range(layers):
            asking = self._first(states) if shortens and number == layers - 1 else states
            states = self._layer(asking, states, self._family.layer.format(number))
        if output is Output.LABELS:
            states = self._linear(states, "classifier")
        elif output is Output.SCORES:
            head = self._family.head
            pooled = self._node(head.activation, self._linear(self._first(states), head.dense))
            states = self._linear(pooled, head.scores)
        self._output = states

    def serialized(self) -> bytes:
        describe = helper.make_tensor_value_info
        width = self._positions.shape[1]
        inputs = [describe("embeddings", TensorProto.FLOAT, ["texts", "tokens", width])]
        if self._distances is not None:
            shape: list[int | str] = [1, self._heads, "tokens", "tokens"]
            inputs.append(describe("distances", TensorProto.FLOAT, shape))
        outputs = [describe(self._output, TensorProto.FLOAT, None)]
        tensors = [_external(name, values) for name, values in self.tensors.items()]
        model = helper.make_model(
            helper.make_graph(self._nodes, "encoder", inputs, outputs, tensors),
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid("", _OPSET), helper.make_opsetid(_FUSED, 1)],
        )
        return bytes(model.SerializeToString())

    def inputs(self, batch: Batch) -> dict[str, Any]:
        """Of a batch without padding."""
        ids, types, _ = batch
        tokens = ids.shape[1]
        inputs: dict[str, Any] = {
            "embeddings": self._weights.rows(_WORDS, ids) + self._positions[:tokens]
        }
        if self._second_type is not None:
            inputs["embeddings"][types == 1] += self._second_type
        if self._distances is not None:
            biases = self._distances.T[:, _distance_buckets(tokens, len(self._distances))]
            inputs["distances"] = np.ascontiguousarray(biases[None])
        return inputs

    def _first(self, states: str) -> str:
        return self._node("Gather", states, self._node("Constant", value_ints=[0]), axis=1)

    def _layer(self, asking: str, states: str, layer: str) -> str:
        """The next states of the tokens that are `asking`, which attend to all `states`."""
        family = self._family
        parts = [layer + part for part in (family.query, family.key, family.value)]
        biases = np.concatenate([self._weights[f"{part}.bias"] for part in parts])
        attended = self._node(
            "MultiHeadAttention",
            *map(self._product, (asking, states, states), parts),
            self._tensor(f"{layer}biases", biases),
            "",
            "" if self._distances is None else "distances",
            domain=_FUSED,
            num_heads=self._heads,
        )
        states = self._added(
            asking, attended, layer + family.attention_out, layer + family.attention_norm
        )
        widen = layer + family.widen
        wide = self._node(
            "BiasGelu", self._product(states, widen), self._bias(widen), domain=_FUSED
        )
        return self._added(states, wide, layer + family.narrow, layer + family.output_norm)

    def _added(self, states: str, update: str, linear: str, norm: str) -> str:
        inputs = self._product(update, linear), states, *self._pair(norm), self._bias(linear)
        return self._node("SkipLayerNormalization", *inputs, domain=_FUSED, epsilon=self._epsilon)

    def _linear(self, states: str, linear: str) -> str:
        return self._node("Add", self._product(states, linear), self._bias(linear))

    def _product(self, states: str, linear: str) -> str:
        matrix = self._tensor(f"{linear}.weight", self._weights[f"{linear}.weight"])
        return self._node("FusedMatMul", states, matrix, domain=_FUSED, transB=1)

    def _pair(self, norm: str) -> tuple[str, str]:
        return self._tensor(f"{norm}.weight", self._weights[f"{norm}.weight"]), self._bias(norm)

    def _bias(self, part: str) -> str:
        return self._tensor(f"{part}.bias", self._weights[f"{part}.bias"])

    def _tensor(self, name: str, values: Floats) -> str:
        self.tensors[name] = values
        return name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output


def _external(name: str, values: Floats) -> TensorProto:
    tensor = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=values.shape)
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value=name)
    return tensor


def _distance_buckets(tokens: int, buckets: int) -> Integers:
    """MPNet has a bucket for each short distance, and ever wider ones up to 128, both ways."""
    ahead = np.arange(tokens)[None, :] - np.arange(tokens)[:, None]
    distance, one_way, exact = np.abs(ahead), buckets // 2, buckets // 4
    share = np.log2(np.maximum(distance, 1) / exact) / np.log2(128 / exact)
    far = np.minimum(exact + (share * (one_way - exact)).astype(np.int64), one_way - 1)
    found: Integers = np.where(distance < exact, distance, far) + (ahead > 0) * one_way
    return found
