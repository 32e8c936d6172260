"""The fields that a query names, with their weights."""

from collections.abc import Mapping

from indexer.document.field_style import FieldStyle
from indexer.document.languages import UNKNOWN
from indexer.servers.analysis import DICTIONARY, DICTIONARY_LANGUAGES, WHOLE_PAGE

Weights = Mapping[str, float]


def named(weights: Weights, ending: str = "") -> list[str]:
    return [f"{name}{ending}^{weight}" for name, weight in weights.items()]


def language_fields(weights: Weights, suffix: str, part: str = "") -> list[str]:
    # Servers pass over the names that an index lacks, so one query suits both field styles.
    return [field for style in FieldStyle for field in named(weights, style.ending(suffix) + part)]


def dictionary_fields(weights: Weights, suffix: str) -> list[str]:
    """An index has them only if its server had the language's plugin."""
    if suffix not in DICTIONARY_LANGUAGES:
        return []
    # Where words have spaces between them, ICU mostly repeats what the first field has.
    share = 0.25 if suffix == UNKNOWN else 1
    own = {name: share * one for name, one in weights.items() if name != f"{WHOLE_PAGE}_lang"}
    return language_fields(own, suffix, f".{DICTIONARY}")
