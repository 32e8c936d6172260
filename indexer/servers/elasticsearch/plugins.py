"""The analysis plugins. Each gives a language's texts a second field, and so can only add."""

from collections.abc import Collection
from typing import Any, NamedTuple

from elasticsearch import ApiError, Elasticsearch

from indexer.document.languages import UNKNOWN
from indexer.servers.analysis import DICTIONARY


class Plugin(NamedTuple):
    name: str
    language: str
    analyzer: dict[str, Any]
    filters: dict[str, Any] | None = None


PLUGINS = {
    "ja": Plugin("analysis-kuromoji", "Japanese", {"type": "kuromoji"}),
    "ko": Plugin("analysis-nori", "Korean", {"type": "nori"}),
    "zh": Plugin("analysis-smartcn", "Chinese", {"type": "smartcn"}),
    "pl": Plugin(
        "analysis-stempel",
        "Polish",
        {"tokenizer": "standard", "filter": ["lowercase", "keep_numbers", "polish_stem"]},
        # Stempel guesses at every word, and makes 20ć of 2021.
        {"keep_numbers": {"type": "keyword_marker", "keywords_pattern": r".*\d.*"}},
    ),
    "uk": Plugin("analysis-ukrainian", "Ukrainian", {"type": "ukrainian"}),
    UNKNOWN: Plugin(
        "analysis-icu",
        "others",
        # Not icu_analyzer, which takes bán and bạn for one word.
        {"tokenizer": "icu_tokenizer", "filter": ["icu_normalizer"]},
    ),
}
"""By the suffix of the language."""


def common_plugins(client: Elasticsearch) -> frozenset[str] | None:
    """The plugins that every node has, or None if the server does not tell.

    A node that is down does not count, or a moment's fault would cost an index its dictionaries.
    """
    try:
        answer = client.nodes.info(metric="plugins")
    except ApiError:
        return None
    by_node = [
        frozenset(entry["name"] for entry in (*node.get("plugins", ()), *node.get("modules", ())))
        for node in answer["nodes"].values()
    ]
    return frozenset.intersection(*by_node) if by_node else None


def add_dictionaries(index: dict[str, Any], plugins: Collection[str]) -> None:
    """`index` has `settings` and `mappings`."""
    analysis = index["settings"]["analysis"]
    rules = {name: one[name] for one in index["mappings"]["dynamic_templates"] for name in one}
    for suffix, plugin in PLUGINS.items():
        if plugin.name in plugins:
            name = f"{suffix}_{DICTIONARY}"
            analysis["analyzer"][name] = plugin.analyzer
            analysis["filter"] |= plugin.filters or {}
            # Phrases are left to the first field.
            field = {"type": "text", "analyzer": name, "index_options": "freqs"}
            rules[f"lang_{suffix}"]["mapping"]["fields"] = {DICTIONARY: field}


def describe_analyzers(plugins: Collection[str] | None) -> str:
    if plugins is None:
        return "Analyzers: built-in for all languages, as the server does not list its plugins."
    used = ", ".join(one.language for one in PLUGINS.values() if one.name in plugins)
    return f"Analyzers: built-in for all languages{', with plugins for ' * bool(used)}{used}."
