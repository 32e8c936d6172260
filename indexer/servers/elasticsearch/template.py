"""The index template, fitted to a name and to a cluster's plugins."""

import json
from collections.abc import Collection
from fnmatch import fnmatch
from importlib.resources import files
from typing import Any

from indexer.document.field_style import FieldStyle
from indexer.servers.elasticsearch.id_scheme import IdScheme
from indexer.servers.elasticsearch.mapping import language_objects, stamp
from indexer.servers.elasticsearch.names import check_index_name
from indexer.servers.elasticsearch.plugins import add_dictionaries

TEMPLATE_NAME = "warcdex"
# Above the templates that Elasticsearch comes with, and with the longest pattern still below
# the priority of a template for one name.
_PATTERN_PRIORITY = 201


def build_template(
    pattern: str = TEMPLATE_NAME,
    plugins: Collection[str] | None = None,
    style: FieldStyle = FieldStyle.DOT,
    scheme: IdScheme = IdScheme.RECORD,
) -> dict[str, Any]:
    """The body for PUT _index_template. It matches `pattern` and no other index."""
    check_index_name(pattern, wildcards=True)
    template: dict[str, Any] = json.loads(
        files("indexer.templates").joinpath("warcdex.json").read_bytes()
    )
    template["index_patterns"] = [pattern]
    if "*" in pattern:
        # Servers refuse overlapping patterns of one priority. The longer is the more specific.
        template["priority"] = _PATTERN_PRIORITY + len(pattern)
    add_dictionaries(template["template"], plugins or ())
    stamp(template["template"]["mappings"])["id_scheme"] = scheme.value
    if style is FieldStyle.UNDERSCORE:
        _spell_out_languages(template["template"]["mappings"], style)
        _keep_lone_stop_words(template["template"]["settings"]["analysis"])
    return template


def _spell_out_languages(mapping: dict[str, Any], style: FieldStyle) -> None:
    """Outside an object, fields can only appear by themselves if any other field may too."""
    stamp(mapping)["field_style"] = style.value
    fields, kinds = mapping["properties"], language_objects(mapping)
    for kind in kinds:
        del fields[kind]
    for entry in mapping.pop("dynamic_templates"):
        (rule,) = entry.values()
        pattern, _, suffix = rule["path_match"].rpartition(".")
        ending = style.ending(suffix)
        for kind in (kind for kind in kinds if fnmatch(kind, pattern)):
            fields.setdefault(kind + ending, dict(rule["mapping"]))
        # chatnoir-web searches keywords by language too.
        fields[f"meta_keywords_lang{ending}"] = {"type": "alias", "path": "meta_keywords"}


def _keep_lone_stop_words(analysis: dict[str, Any]) -> None:
    """chatnoir-web has each word analysed by itself, and demands it in a text or in the address.

    A stop word that the texts drop would have to be in the address. So the word at the very start
    of a query stays, and our own queries begin with a space.
    """
    filters = analysis["filter"]
    for name in [name for name, one in filters.items() if one["type"] == "stop"]:
        filters[f"all_{name}"] = filters[name]
        filters[name] = {
            "type": "condition",
            "filter": [f"all_{name}"],
            "script": {"source": "token.startOffset > 0"},
        }
