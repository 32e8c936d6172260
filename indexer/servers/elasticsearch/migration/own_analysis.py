"""The analyzers that the owner has defined or uses. They stay as they are."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from indexer.servers.elasticsearch.mapping import ANALYSIS_PARAMETERS

Analysis = dict[str, dict[str, Any]]
"""Definitions by kind, such as `filter`, and by name."""

_LANGUAGES_OF_1 = """arabic armenian basque bengali bulgarian catalan chinese czech danish dutch
english estonian finnish french galician german greek hindi hungarian indonesian irish italian
japanese korean latvian lithuanian norwegian persian polish portuguese romanian russian serbian
sorani spanish swedish thai turkish ukrainian unknown"""
EARLIER_NAMES = {
    1: {
        *(f"{language}_text" for language in _LANGUAGES_OF_1.split()),
        *(f"{language}_query" for language in ("chinese", "japanese", "korean", "unknown")),
        *(f"{language}_endings" for language in ("polish", "serbian", "ukrainian")),
        *("domain_length", "parent_domains", "unigrams_and_bigrams", "url_words"),
    }
}
"""What the template of each earlier format defined."""

_KINDS = dict.fromkeys(ANALYSIS_PARAMETERS, "analyzer") | {
    "normalizer": "normalizer",
    "tokenizer": "tokenizer",
    "char_filter": "char_filter",
    "filter": "filter",
    "filters": "filter",
}
"""Of the definitions that these parameters name."""


def names_in(analysis: Mapping[str, Any]) -> set[str]:
    return {name for defined in analysis.values() for name in defined}


def named_by(part: object) -> Iterator[str]:
    """The analyzers and their parts that a mapping or a definition names."""
    if isinstance(part, list):
        for inner in part:
            yield from named_by(inner)
    elif isinstance(part, dict):
        for key, value in part.items():
            yield from _names(value) if key in _KINDS and _names(value) else named_by(value)


def needed_by(names: set[str], defined: Analysis) -> Analysis:
    """Their definitions, and those that these name."""
    found = {kind: {n: parts[n] for n in names & parts.keys()} for kind, parts in defined.items()}
    used = {*named_by([list(parts.values()) for parts in found.values()])}
    if used <= names:
        return {kind: parts for kind, parts in found.items() if parts}
    return needed_by(names | used, defined)


def beside(ours: Analysis, own: Analysis, users: Any) -> tuple[Analysis, Any]:
    """Both sets of definitions, and what uses the owner's. Where names clash, theirs give way."""
    new_names = {
        (kind, name): _free(name, {*parts, *ours.get(kind, ())})
        for kind, parts in own.items()
        for name in parts.keys() & ours.get(kind, {}).keys()
    }
    whole = {kind: dict(parts) for kind, parts in ours.items()}
    for kind, parts in own.items():
        for name, part in parts.items():
            whole.setdefault(kind, {})[new_names.get((kind, name), name)] = _renamed(
                part, new_names
            )
    return whole, _renamed(users, new_names)


def _free(name: str, taken: Collection[str]) -> str:
    return _free(f"{name}_kept", taken) if name in taken else name


def _renamed(part: Any, new_names: Mapping[tuple[str, str], str], kind: str = "") -> Any:
    if isinstance(part, list):
        return [_renamed(inner, new_names, kind) for inner in part]
    if isinstance(part, dict):
        return {key: _renamed(value, new_names, _KINDS.get(key, "")) for key, value in part.items()}
    return new_names.get((kind, part), part)


def _names(value: object) -> list[str]:
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str)]
