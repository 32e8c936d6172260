"""What the owner has added to an index's mapping and analyzers, as opposed to our template."""

from collections.abc import Mapping
from copy import deepcopy
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from indexer.servers.elasticsearch.index import Index
from indexer.servers.elasticsearch.mapping import ANALYSIS_PARAMETERS, language_objects
from indexer.servers.elasticsearch.migration.own_analysis import (
    Analysis,
    beside,
    named_by,
    names_in,
    needed_by,
)
from indexer.servers.elasticsearch.takedown_log import LOG_FIELD

_PARTS = ("properties", "fields")
_OWNERS_CHOICES = ("dynamic", "enabled")


class Additions(NamedTuple):
    mapping: dict[str, Any]
    rules: list[dict[str, Any]]
    """Dynamic templates."""
    analysis: Analysis

    def added_to(self, template: Mapping[str, Any]) -> dict[str, Any]:
        """The template's `mappings` and `settings`, with these."""
        settings = template["settings"]
        analysis, (own, rules) = beside(
            settings["analysis"], self.analysis, [self.mapping, self.rules]
        )
        mapping = _merged(_with_languages(template["mappings"], own), own)
        if rules:
            mapping["dynamic_templates"] = _in_order(rules, mapping.get("dynamic_templates", []))
        return {"mappings": mapping, "settings": settings | {"analysis": analysis}}


def additions_of(index: Index, mapping: Mapping[str, Any], ours: set[str]) -> Additions:
    """`mapping` is the template's. `ours` names the definitions that warcdex gave the index."""
    defined: Analysis = index.settings.get("analysis", {})
    wanted = _with_languages(mapping, index.mapping)
    analyzers = _Analyzers({*ours, "default"}, names_in(defined) - ours)
    found = {key: value for key, value in index.mapping.items() if key != "_meta"}
    # The rules are handed on at the switch, so that a new one does not begin the copy anew.
    found["properties"] = {k: v for k, v in found["properties"].items() if k != LOG_FIELD}
    rules = [
        entry
        for entry in found.pop("dynamic_templates", ())
        if not _is_our_rule(entry, wanted, analyzers)
    ]
    own = _own_part(found, wanted, analyzers)
    return Additions(own, rules, needed_by({*analyzers.owners, *named_by([own, rules])}, defined))


class _Analyzers(NamedTuple):
    ours: set[str]
    owners: set[str]

    def owners_in(self, field: Mapping[str, Any]) -> bool:
        # Our fields have been searched with the server's own analyzers, but never indexed so.
        is_ours = field.get("analyzer", "default") in self.ours
        return not is_ours or any(field.get(key) in self.owners for key in ANALYSIS_PARAMETERS)


def _own_part(
    found: Mapping[str, Any], ours: Mapping[str, Any], analyzers: _Analyzers
) -> dict[str, Any]:
    own: dict[str, Any] = {}
    for key, value in found.items():
        if key in _PARTS:
            known = ours.get(key, {})
            parts = {
                name: _own_part(field, known[name], analyzers) if name in known else field
                for name, field in value.items()
            }
            if parts := {name: part for name, part in parts.items() if part}:
                own[key] = parts
        elif key in ANALYSIS_PARAMETERS:
            if analyzers.owners_in(found):
                own[key] = value
        elif key == "copy_to":
            if targets := [one for one in value if one not in _copied_to(ours)]:
                own[key] = targets
        elif key not in ours or (key in _OWNERS_CHOICES and _text(value) != _text(ours[key])):
            own[key] = value
    return own


def _merged(ours: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    replaced = ANALYSIS_PARAMETERS if own.keys() & ANALYSIS_PARAMETERS else ()
    merged = {key: value for key, value in ours.items() if key not in replaced} | dict(own)
    if "copy_to" in own:
        merged["copy_to"] = [*_copied_to(ours), *own["copy_to"]]
    for key in own.keys() & _PARTS:
        known = ours.get(key, {})
        merged[key] = known | {
            name: _merged(known.get(name, {}), part) for name, part in own[key].items()
        }
    return merged


def _with_languages(ours: Mapping[str, Any], other: Mapping[str, Any]) -> dict[str, Any]:
    """Ours, as it will be once it has the language fields that the other has."""
    mapping = deepcopy(dict(ours))
    rules = [rule for entry in ours.get("dynamic_templates", ()) for rule in entry.values()]
    for kind in language_objects(ours):
        for language in other.get("properties", {}).get(kind, {}).get("properties", ()):
            fitting = (r for r in rules if fnmatchcase(f"{kind}.{language}", r["path_match"]))
            if rule := next(fitting, None):
                fields = mapping["properties"][kind].setdefault("properties", {})
                fields.setdefault(language, rule["mapping"])
    return mapping


def _is_our_rule(entry: Mapping[str, Any], ours: Mapping[str, Any], analyzers: _Analyzers) -> bool:
    ((name, rule),) = entry.items()
    is_named_so = any(name in one for one in ours.get("dynamic_templates", ()))
    return is_named_so and not analyzers.owners_in(rule.get("mapping", {}))


def _in_order(own: list[dict[str, Any]], ours: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The first rule that fits is used, so only one for our fields by name goes before ours."""
    first = [e for e in own if any("_lang." in str(rule.get("path_match")) for rule in e.values())]
    names = {name for entry in own for name in entry}
    kept = (entry for entry in ours if names.isdisjoint(entry))
    return [*first, *kept, *(entry for entry in own if entry not in first)]


def _copied_to(field: Mapping[str, Any]) -> list[str]:
    targets = field.get("copy_to", [])
    return [targets] if isinstance(targets, str) else list(targets)


def _text(value: object) -> str:
    return str(value).lower()
