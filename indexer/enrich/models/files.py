"""A model's files: found and pinned by the driver, and found again by each worker."""

import hashlib
import json
import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from xxhash import xxh3_128

from indexer.common.errors import SetupError
from indexer.common.storage import user_path
from indexer.enrich.models import hub
from indexer.enrich.models.families import is_built_in

SAFETENSORS = "model.safetensors"
MODULES = "modules.json"

_ONNX = ("onnx/model.onnx", "model.onnx")
_TOKENIZERS = ("tokenizer.json", "vocab.txt")
_SETTINGS = re.compile(
    r"(config|modules|tokenizer|tokenizer_config|sentence_bert_config|config_sentence_transformers)"
    r"\.json|vocab\.txt|\d+_\w+/(config\.json|model\.safetensors)"
)
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


@dataclass(frozen=True)
class Model:
    name: str
    """The hub's id, or a folder's absolute path."""
    revision: str
    """The hub's commit, or a hash of the folder's files."""
    files: tuple[str, ...]
    """Those that are used, so that a worker reads what the driver has read."""

    @property
    def is_folder(self) -> bool:
        return Path(self.name).is_absolute()

    @property
    def folder(self) -> Path:
        return Path(self.name) if self.is_folder else hub.snapshot(self.name, self.revision)

    @property
    def weights(self) -> str:
        """The file that is run, or nothing."""
        return next((file for file in (SAFETENSORS, *_ONNX) if file in self.files), "")

    def settings(self, file: str) -> Any:
        """What a JSON file holds. A file that the model lacks holds nothing."""
        if file not in self.files:
            return {}
        with self.reading(file):
            settings = json.loads((self.folder / file).read_bytes())
            if not isinstance(settings, list if file == MODULES else dict):
                raise ValueError("it holds other JSON")
        return settings

    @contextmanager
    def reading(self, what: str) -> Iterator[None]:
        try:
            yield
        except (SetupError, MemoryError):
            raise
        # ONNX Runtime's and safetensors' errors have no narrower base.
        except Exception as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            remedy = (
                "Save or copy the model again."
                if self.is_folder
                else f"If it is damaged, delete {self.folder.parent.parent} to fetch it again."
            )
            raise SetupError(
                f"Cannot use {what} of the model {self.name}: "
                f"{' '.join(cause.split())[:200].rstrip('.')}. {remedy}"
            ) from error

    def fetch(self) -> None:
        """Makes sure that this machine has this very revision, whole."""
        if not self.weights:
            kind = self.settings("config.json").get("model_type", "unknown")
            raise SetupError(
                f"The model {self.name} (of type {kind}) has no ONNX file, and no {SAFETENSORS} "
                "of a type that runs without one. Export it with `optimum-cli export onnx --model "
                "MODEL FOLDER`, from the package optimum-onnx, and put the model.onnx into a "
                "copy of the model's folder."
            )
        if self.is_folder:
            if not self.folder.is_dir() or _digest(self) != self.revision:
                raise SetupError(
                    f"The model folder {self.name} is missing or has other files on this worker. "
                    "Put it on a disk that all workers share, and leave it as it is during a run."
                )
        elif missing := [file for file in self.files if not (self.folder / file).is_file()]:
            hub.listing(self.name, self.revision)  # Fails at once, where a download would retry.
            hub.fetch(self.name, self.revision, missing, announce=True)


def find_model(name: str, needs_modules: bool = False) -> Model:
    """Gets only small files, so that a model of the wrong kind is refused before `fetch`."""
    folder = user_path(name)
    if name and os.path.isdir(folder):  # noqa: PTH112 - Path's raises for an overlong name.
        folder = Path(os.path.abspath(folder))  # noqa: PTH100 - Links stay as the user has them.
        model = _with_used_files(str(folder), "", _files_in(folder))
        model = replace(model, files=(*_external_weights(model), *model.files))
        return replace(model, revision=_digest(model))
    if not _HUB_NAME.fullmatch(name) or "--" in name or ".." in name or len(name) > 193:
        raise SetupError(
            f"The model {name!r:.200} is neither a folder nor a name on the Hugging Face hub, "
            "such as owner/model."
        )
    if needs_modules and "/" not in name:
        name = f"sentence-transformers/{name}"  # As that library reads it.
    return _from_cache(name, needs_modules) or _from_hub(name)


def _from_cache(name: str, needs_modules: bool) -> Model | None:
    if not (revision := hub.cached_revision(name)):
        return None
    present = _files_in(hub.snapshot(name, revision))
    if "config.json" not in present or present.isdisjoint(_TOKENIZERS):
        return None
    # Other programs may have fetched the weights without the files that say how to pool.
    knows_modules = MODULES in present or hub.is_known_to_lack(name, revision, MODULES)
    model = _with_used_files(name, revision, present)
    return model if model.weights and (knows_modules or not needs_modules) else None


def _from_hub(name: str) -> Model:
    revision, listed = hub.listing(name)
    if "config.json" in listed:
        hub.fetch(name, revision, list(filter(_SETTINGS.fullmatch, listed)))
        hub.remember(name, revision, lacking=[] if MODULES in listed else [MODULES])
    return _with_used_files(name, revision, listed)


def _with_used_files(name: str, revision: str, present: Collection[str]) -> Model:
    if "config.json" not in present:
        raise SetupError(f"{name} has no config.json, so it is no model of transformers.")
    if not any(file in present for file in _TOKENIZERS):
        raise SetupError(
            f"The model {name} has neither tokenizer.json nor vocab.txt. Save its tokenizer "
            "into its folder with transformers' save_pretrained."
        )
    used = sorted(filter(_SETTINGS.fullmatch, present))
    if "tokenizer.json" in used and "vocab.txt" in used:
        used.remove("vocab.txt")
    config = Model(name, revision, tuple(used)).settings("config.json")
    if SAFETENSORS in present and is_built_in(config):
        used.append(SAFETENSORS)
    elif graph := next((file for file in _ONNX if file in present), None):
        # Large graphs keep their weights beside them. The graph is fetched last, so that a cache
        # which has it is whole.
        used += [file for file in (f"{graph}_data", f"{graph}.data", graph) if file in present]
    return Model(name, revision, tuple(used))


def _external_weights(model: Model) -> list[str]:
    """The further files that an ONNX graph names. Training changes them, and not the graph."""
    if model.weights not in _ONNX:
        return []
    import onnx

    with model.reading(model.weights):
        graph = onnx.load(model.folder / model.weights, load_external_data=False).graph
    constants = (attribute.t for node in graph.node for attribute in node.attribute)
    named = {
        Path(model.weights).parent.joinpath(entry.value).as_posix()
        for tensor in (*graph.initializer, *constants)
        for entry in tensor.external_data
        if entry.key == "location"
    }
    return sorted(named.difference(model.files))


def _files_in(folder: Path) -> set[str]:
    paths = [*folder.glob("*"), *folder.glob("onnx/*"), *folder.glob("[0-9]*_*/*")]
    return {path.relative_to(folder).as_posix() for path in paths if path.is_file()}


def _digest(model: Model) -> str:
    whole = xxh3_128()
    for file in model.files:
        with model.reading(file), (model.folder / file).open("rb") as stream:
            whole.update(file.encode() + hashlib.file_digest(stream, xxh3_128).digest())
    return whole.hexdigest()
