"""The language model: found once by the driver, and loaded once by each worker."""

import logging
import os
from array import array
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import Protocol

from platformdirs import user_cache_path
from xxhash import xxh3_64_hexdigest

from indexer.common.errors import SetupError
from indexer.common.storage import user_path
from indexer.extract.language.fasttext_file import is_whole_classifier

logger = logging.getLogger(__name__)

PY3LANGID = "py3langid"
_PUBLISHED_MODEL = "lid.176.ftz"


class Classifier(Protocol):
    def __call__(self, line: str, most: int = 1) -> list[tuple[str, float]]:
        """A model's own labels with their probabilities, the likeliest first."""


@dataclass(frozen=True, slots=True)
class LanguageModel:
    """Carries the model itself, so that workers need neither a network nor a shared disk."""

    fasttext: bytes | None = field(default=None, repr=False)
    """The content of a fastText model file, or None for py3langid."""

    @property
    def name(self) -> str:
        if self.fasttext is None:
            return PY3LANGID
        return f"fasttext:{xxh3_64_hexdigest(self.fasttext)}"


def find_language_model(choice: str | None, download: bool = True) -> LanguageModel:
    """The model that `language_model` names; without one, lid.176.ftz if it can be had."""
    if choice == PY3LANGID:
        return LanguageModel()
    if choice is not None:
        return _named_model(user_path(choice))
    folder = user_path(os.environ.get("FTLANG_CACHE") or user_cache_path("warcdex"))
    cached = folder / _PUBLISHED_MODEL
    try:
        if cached.exists() and is_whole_classifier(data := cached.read_bytes()):
            return LanguageModel(data)
        return _downloaded_model(cached) if download else LanguageModel()
    except OSError as error:
        logger.debug("%s was not downloaded into %s: %s", _PUBLISHED_MODEL, folder, error)
        logger.info(
            "Languages: detected by py3langid, which needs no download. For more speed, fetch "
            "fastText's %s and name it with `language_model`.",
            _PUBLISHED_MODEL,
        )
        return LanguageModel()


def _named_model(path: Path) -> LanguageModel:
    remedy = f"Give `language_model` a file such as {_PUBLISHED_MODEL}, or the word {PY3LANGID}."
    try:
        data = path.read_bytes()
    except OSError as error:
        raise SetupError(
            f"Cannot read the language model {path}: {error.strerror}. {remedy}"
        ) from error
    if not is_whole_classifier(data):
        raise SetupError(f"{path} is not a fastText classifier, or is cut off. {remedy}")
    return LanguageModel(data)


def _downloaded_model(cached: Path) -> LanguageModel:
    from ftlangdetect.detect import download_model

    cached.parent.mkdir(parents=True, exist_ok=True)
    # In a folder of its own, since batches that start together would write one partial file.
    with TemporaryDirectory(dir=cached.parent) as folder:
        fetched = download_model(cached.name, Path(folder))
        if not is_whole_classifier(data := fetched.read_bytes()):
            raise OSError(0, "the download is not a whole model")
        fetched.replace(cached)
    return LanguageModel(data)


@cache
def load_classifier(model: LanguageModel) -> Classifier:
    return _load_py3langid() if model.fasttext is None else _load_fasttext(model.fasttext)


def _load_fasttext(data: bytes) -> Classifier:
    import fasttext

    # fastText reads a model from a path only.
    with NamedTemporaryFile(prefix="warcdex-") as file:
        file.write(data)
        file.flush()
        loaded = fasttext.load_model(file.name)

    def classify(line: str, most: int = 1) -> list[tuple[str, float]]:
        found = zip(*loaded.predict(line, most), strict=True)
        return [(label.removeprefix("__label__"), probability) for label, probability in found]

    return classify


def _load_py3langid() -> Classifier:
    # Each core has a worker already, and BLAS threads spin while they wait. The variable keeps
    # them from starting; the limit idles them where NumPy was imported earlier.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from py3langid.langid import MODEL_DIR, MODEL_FILE, LanguageIdentifier
    from py3langid.modelio import load_model
    from threadpoolctl import threadpool_limits

    threadpool_limits(1, user_api="blas")
    weights, priors, labels, moves, rows, features = load_model(MODEL_DIR / MODEL_FILE)
    # As they are stored, the weights would be widened anew for each text. A list is slower to read.
    weights, features = weights.astype("float32"), array("i", features)
    loaded = LanguageIdentifier(weights, priors, labels, moves, features, True, tk_row=rows)

    def classify(line: str, most: int = 1) -> list[tuple[str, float]]:
        return [loaded.classify(line)] if most == 1 else list(loaded.rank(line)[:most])

    return classify
