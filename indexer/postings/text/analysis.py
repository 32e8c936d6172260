"""Which of a document's words are indexed, and as which terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import Stemmer

from indexer.common.errors import SetupError
from indexer.document.document import Document

AUTO, NONE, PORTER = "auto", "none", "porter"
MAX_WORD_LENGTH = 64

_SNOWBALL = {
    "ar": "arabic",
    "ca": "catalan",
    "cs": "czech",
    "da": "danish",
    "de": "german",
    "el": "greek",
    "eo": "esperanto",
    "es": "spanish",
    "et": "estonian",
    "eu": "basque",
    "fa": "persian",
    "fi": "finnish",
    "fr": "french",
    "ga": "irish",
    "hi": "hindi",
    "hu": "hungarian",
    "hy": "armenian",
    "id": "indonesian",
    "it": "italian",
    "lt": "lithuanian",
    "ne": "nepali",
    "nl": "dutch",
    "no": "norwegian",
    "pl": "polish",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sr": "serbian",
    "st": "sesotho",
    "sv": "swedish",
    "ta": "tamil",
    "tr": "turkish",
    "yi": "yiddish",
}


@dataclass(frozen=True)
class Analysis:
    stemmer: str
    """An algorithm for all documents, or `auto` for that of each one's language, or `none`."""
    stop_words: frozenset[str]
    full_text: bool = False

    def stored(self) -> dict[str, Any]:
        return vars(self) | {"stop_words": sorted(self.stop_words)}

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Self:
        return cls(stored["stemmer"], frozenset(stored["stop_words"]), stored["full_text"])

    def stemmer_for(self, lang: str) -> str:
        return _own_stemmer(lang) if self.stemmer == AUTO else self.stemmer

    def texts_of(self, document: Document) -> list[str]:
        body = (self.full_text and document.full_body) or document.body
        return list(filter(None, [document.title, body, *document.anchor_texts]))


def stemmer_named(typed: str) -> str:
    name = typed.strip().lower()
    name = PORTER if name == "en" else _SNOWBALL.get(name, name)
    if name not in (known := [AUTO, NONE, *Stemmer.algorithms()]):
        raise SetupError(f"There is no `stemmer` {typed!r}. Give one of {', '.join(known)}.")
    return name


def stems(words: Sequence[str], stemmer: str) -> list[str]:
    cut = [word[:MAX_WORD_LENGTH] for word in words]
    if stemmer == NONE:
        return cut
    # Porter's leaves nothing of "s".
    return [stem or word for stem, word in zip(_loaded(stemmer).stemWords(cut), cut, strict=True)]


def stemmer_version() -> str:
    return str(Stemmer.version())


@cache
def _own_stemmer(lang: str) -> str:
    """Porter's also takes the languages without one, whose pages often have English words."""
    return _SNOWBALL[lang] if _SNOWBALL.get(lang) in Stemmer.algorithms() else PORTER


@cache
def _loaded(stemmer: str) -> Any:
    try:
        return Stemmer.Stemmer(stemmer, 0)  # No cache, since each word is asked for once.
    except KeyError:
        raise SetupError(
            f"This PyStemmer has no {stemmer} stemmer. Run: pip install --upgrade pystemmer"
        ) from None
