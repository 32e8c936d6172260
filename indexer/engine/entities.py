"""How a page's entities are stored, so that they are found in any case and shown as written."""

import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

KEYS = "entity_keys"
"""A value is the folded name, the type and the name, so that a prefix asks for one or two."""

# Servers refuse a prefix of more than 1,000 bytes.
_LONGEST_NAME = 200
_NAME = {"type": "keyword", "ignore_above": 1000}
ENTITY_FIELDS: Mapping[str, Any] = {
    "entities": {"properties": {"text": _NAME, "type": {"type": "keyword"}}},
    KEYS: {"type": "keyword"},
}


def folded(name: str) -> str:
    """Equal for names that differ only in case, spacing or the form of their characters."""
    plain = unicodedata.normalize("NFKC", name).casefold().replace("\u2019", "'")
    # The Turkish dotted and dotless i have no case that all languages agree on.
    return " ".join(plain.replace("i\u0307", "i").replace("\u0131", "i").split())[:_LONGEST_NAME]


def key_prefix(name: str, kind: str | None) -> str:
    return f"{folded(name)}\t{kind}\t" if kind else f"{folded(name)}\t"


def entity_keys(entities: Iterable[Mapping[str, str]]) -> list[str]:
    """One for each name and type, so that counting keys counts pages."""
    names: dict[str, str] = {}
    for entity in entities:
        if name := " ".join(entity["text"].split()):
            names.setdefault(key_prefix(name, entity["type"]), name[:_LONGEST_NAME])
    return [prefix + name for prefix, name in names.items()]


def read_key(key: str) -> tuple[str, str]:
    """The name as it was written, and the type."""
    _, kind, name = key.split("\t")
    return name, kind
