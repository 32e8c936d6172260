"""How a sentence-transformers model makes one vector of a text's token states."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from indexer.common.errors import SetupError
from indexer.enrich.models.families import most_tokens, size_of
from indexer.enrich.models.files import MODULES, SAFETENSORS, Model
from indexer.enrich.models.pooling import Pooling
from indexer.enrich.models.weights import Floats, Weights

Stage = Callable[[Floats], Floats]

# In the order in which several are joined.
_POOLING_FLAGS = {
    "cls": "pooling_mode_cls_token",
    "max": "pooling_mode_max_tokens",
    "mean": "pooling_mode_mean_tokens",
    "mean_sqrt_len_tokens": "pooling_mode_mean_sqrt_len_tokens",
    "weightedmean": "pooling_mode_weightedmean_tokens",
    "lasttoken": "pooling_mode_lasttoken",
}
_ACTIVATIONS: dict[str, Stage] = {
    "Identity": lambda vector: vector,
    "ReLU": lambda vector: np.maximum(vector, 0),
    "Tanh": np.tanh,
}


@dataclass(frozen=True)
class Recipe:
    max_tokens: int
    lower_case: bool
    query_prompt: str
    document_prompt: str
    poolings: tuple[str, ...]
    pools_prompt: bool
    stages: tuple[Stage, ...]
    width: int
    """Of a token's state."""
    dimensions: int

    def pooling(self, prompt_tokens: int) -> Pooling:
        return Pooling(self.poolings, 0 if self.pools_prompt else prompt_tokens)

    def vector(self, pooled: Floats) -> Floats:
        vector = pooled
        for stage in self.stages:
            vector = stage(vector)
        return vector[: self.dimensions]


def read_recipe(model: Model) -> Recipe:
    with model.reading("the settings"):
        config = model.settings("config.json")
        general = model.settings("config_sentence_transformers.json")
        encoder = model.settings("sentence_bert_config.json")
        pooling, later = _modules(model, config, general)
        poolings = _poolings(pooling)
        width = size_of(config, "hidden_size")
        stages = tuple(_stage(model, kind, path) for kind, path in later)
        vector = np.ones(width * len(poolings), np.float32)
        for stage in stages:
            vector = stage(vector)
        stated = model.settings("tokenizer_config.json").get("model_max_length")
        limit = most_tokens(config)
        return Recipe(
            max_tokens=int(min(encoder.get("max_seq_length") or stated or limit, limit)),
            lower_case=bool(encoder.get("do_lower_case")),
            query_prompt=_prompt(general, "query"),
            document_prompt=_prompt(general, "document", "passage", "corpus"),
            poolings=poolings,
            pools_prompt=pooling.get("include_prompt", True),
            stages=stages,
            width=width,
            dimensions=len(vector[: general.get("truncate_dim")]),
        )


def _modules(
    model: Model, config: dict[str, Any], general: dict[str, Any]
) -> tuple[dict[str, Any], list[tuple[str, str]]]:
    """The settings of the pooling, and the kind and folder of each module after it."""
    if MODULES not in model.files:
        architecture = (config.get("architectures") or ["Model"])[0]
        if not architecture.endswith("Model") or "LMHead" in architecture:
            raise _no_embedding_model(model, architecture)
        return {}, []
    if general.get("model_type", "SentenceTransformer") != "SentenceTransformer":
        raise _no_embedding_model(model, general["model_type"])
    modules = [(_kind(each["type"]), each["path"]) for each in model.settings(MODULES)]
    kinds = [kind for kind, _ in modules]
    begins_well = kinds[:2] == ["Transformer", "Pooling"] and not modules[0][1]
    if not begins_well or not set(kinds[2:]) <= {"Dense", "Normalize"}:
        raise SetupError(
            f"The model {model.name} has the modules {', '.join(kinds)}. Choose one with a "
            "Transformer in its top folder, a Pooling, and then only Dense or Normalize."
        )
    return _module_settings(model, modules[1][1]), modules[2:]


def _kind(module: str) -> str:
    return module.rpartition(".")[2] if module.startswith("sentence_transformers.") else module


def _module_settings(model: Model, folder: str) -> dict[str, Any]:
    if (file := f"{folder}/config.json") not in model.files:
        raise KeyError(file)
    return dict(model.settings(file))


def _no_embedding_model(model: Model, kind: str) -> SetupError:
    return SetupError(
        f"The model {model.name} is a {kind}, which makes no vectors of texts. Give "
        "`embedding_model` a sentence-transformers model."
    )


def _poolings(settings: dict[str, Any]) -> tuple[str, ...]:
    named = settings.get("pooling_mode")
    flagged = [mode for mode, flag in _POOLING_FLAGS.items() if settings.get(flag)]
    modes = tuple([named] if isinstance(named, str) else named or flagged or ["mean"])
    if unknown := set(modes) - set(_POOLING_FLAGS):
        raise ValueError(f"the pooling {unknown.pop()} is unknown")
    return modes


def _stage(model: Model, kind: str, folder: str) -> Stage:
    if kind == "Normalize":
        return lambda vector: vector / max(float(np.sqrt((vector**2).sum())), 1e-12)
    settings = _module_settings(model, folder)
    activation = settings.get("activation_function", "Tanh").rpartition(".")[2]
    file = f"{folder}/{SAFETENSORS}"
    if file not in model.files or activation not in _ACTIVATIONS or settings.get("use_residual"):
        raise SetupError(
            f"The module {folder} of the model {model.name} cannot be run. A Dense module needs "
            f"a {SAFETENSORS}, no residual, and the activation {' or '.join(_ACTIVATIONS)}."
        )
    weights = Weights(model.folder / file)
    matrix = weights["linear.weight"]
    bias = weights["linear.bias"] if settings.get("bias", True) else np.float32(0)
    # Not a matrix product, for which NumPy would start threads on every core.
    return lambda vector: _ACTIVATIONS[activation](np.einsum("oi,i->o", matrix, vector) + bias)


def _prompt(general: dict[str, Any], *names: str) -> str:
    prompts = general.get("prompts") or {}
    found = (prompts.get(name) for name in (*names, general.get("default_prompt_name")))
    return str(next(filter(None, found), ""))
