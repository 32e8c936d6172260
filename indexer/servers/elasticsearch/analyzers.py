"""The analyzers that plugins improve on."""

from collections.abc import Collection
from typing import Any, NamedTuple

from elasticsearch import ApiError, Elasticsearch


class Upgrade(NamedTuple):
    plugin: str
    language: str
    analyzer: str
    replaces: tuple[str, ...]


UPGRADES = (
    Upgrade("analysis-icu", "other languages", "icu_analyzer", ("unknown_text", "unknown_query")),
    Upgrade("analysis-kuromoji", "Japanese", "kuromoji", ("japanese_text", "japanese_query")),
    Upgrade("analysis-nori", "Korean", "nori", ("korean_text", "korean_query")),
    Upgrade("analysis-smartcn", "Chinese", "smartcn", ("chinese_text", "chinese_query")),
    Upgrade("analysis-stempel", "Polish", "polish", ("polish_text",)),
    Upgrade("analysis-ukrainian", "Ukrainian", "ukrainian", ("ukrainian_text",)),
)


def common_plugins(client: Elasticsearch) -> frozenset[str] | None:
    """The plugins that every node has, or None if the server does not tell."""
    try:
        answer = client.nodes.info(metric="plugins")
    except ApiError:
        return None
    by_node = [
        frozenset(entry["name"] for entry in (*node.get("plugins", ()), *node.get("modules", ())))
        for node in answer["nodes"].values()
    ]
    if not by_node or answer["_nodes"]["failed"]:
        return None
    return frozenset.intersection(*by_node)


def plugin_analyzers(plugins: Collection[str]) -> dict[str, Any]:
    """Definitions that take the place of the template's own."""
    return {
        name: {"type": upgrade.analyzer}
        for upgrade in UPGRADES
        if upgrade.plugin in plugins
        for name in upgrade.replaces
    }


def describe_analyzers(plugins: Collection[str] | None) -> str:
    if plugins is None:
        return "Analyzers: built-in for all languages, as the server does not list its plugins."
    used = [f"{one.analyzer} for {one.language}" for one in UPGRADES if one.plugin in plugins]
    choice = f"{', '.join(used)}; built-in for the rest" if used else "built-in for all languages"
    return f"Analyzers: {choice}."
