"""The index template, fitted to a name and to a cluster's plugins."""

import json
from collections.abc import Collection
from importlib.resources import files
from typing import Any

from indexer.document.field_style import FieldStyle
from indexer.servers.elasticsearch.analyzers import (
    plugin_analyzers,
)
from indexer.servers.elasticsearch.id_scheme import IdScheme
from indexer.servers.elasticsearch.mapping import language_objects, stamp
from indexer.servers.elasticsearch.names import check_index_name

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
    template["template"]["settings"]["analysis"]["analyzer"] |= plugin_analyzers(plugins or ())
    stamp(template["template"]["mappings"])["id_scheme"] = scheme.value
    if style is FieldStyle.UNDERSCORE:
        _spell_out_languages(template["template"]["mappings"], style)
    return template


def _spell_out_languages(mapping: dict[str, Any], style: FieldStyle) -> None:
    """Outside an object, fields can only appear by themselves if any other field may too."""
    stamp(mapping)["field_style"] = style.value
    fields, kinds = mapping["properties"], language_objects(mapping)
    for kind in kinds:
        del fields[kind]
    for entry in mapping.pop("dynamic_templates"):
        (rule,) = entry.values()
        ending = style.ending(rule["path_match"].rpartition(".")[2])
        fields |= {kind + ending: dict(rule["mapping"]) for kind in kinds}
        # chatnoir-web searches keywords by language too.
        fields[f"meta_keywords_lang{ending}"] = {"type": "alias", "path": "meta_keywords"}
