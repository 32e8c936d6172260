"""Gives an index that an earlier warcdex made the fields that have been added since."""

import logging
from collections.abc import Collection, Mapping
from fnmatch import fnmatch
from typing import Any

from elasticsearch import ApiError, Elasticsearch

from indexer.common.errors import SetupError
from indexer.servers.analysis import WRITTEN_FORMS
from indexer.servers.elasticsearch.connection import refusal
from indexer.servers.elasticsearch.mapping import ANALYSIS_PARAMETERS, field_types

logger = logging.getLogger(__name__)

_NAMES_SHOWN = 12


def add_missing_fields(
    client: Elasticsearch, name: str, found: Mapping[str, Any], wanted: Mapping[str, Any]
) -> None:
    """Both have `mappings` and `settings`. Batches may all do this, since it can be repeated."""
    absent = _analysis_names(wanted["settings"]) - _analysis_names(found["settings"])
    ours, theirs = _without_analysis(wanted["mappings"], absent), found["mappings"]
    rules = theirs.get("dynamic_templates", [])
    known = [rule.get("path_match") for entry in rules for rule in entry.values()]
    # Behind a rule for the same fields, a new one would never apply.
    new_rules = [
        entry
        for entry in ours.get("dynamic_templates", ())
        for rule in entry.values()
        if not any(fnmatch(rule["path_match"], str(path)) for path in known)
    ]
    # Only the rules of a new index fill it.
    ours["properties"].pop(WRITTEN_FORMS, None)
    missing = [
        *sorted(field_types(ours).keys() - field_types(theirs).keys()),
        *(rule["path_match"] for entry in new_rules for rule in entry.values()),
    ]
    if not missing:
        return
    listed = ", ".join(missing[:_NAMES_SHOWN]) + ", …" * (len(missing) > _NAMES_SHOWN)
    try:
        client.indices.put_mapping(
            index=name,
            properties=_additions(theirs.get("properties", {}), ours["properties"]),
            # A server replaces this list, where it merges fields.
            dynamic_templates=[*rules, *new_rules] if new_rules else None,
        )
    except ApiError as error:
        if error.status_code not in (400, 403):
            raise
        remedy = "Put that right, or choose another `index`."
        if error.error == "security_exception":
            remedy = "Run this command once with an account that has `manage` on the index."
        raise SetupError(
            f"The index '{name}' lacks fields that this warcdex writes ({listed}), and they "
            f"could not be added ({refusal(error)}). {remedy}"
        ) from None
    logger.info("Added new fields to the index '%s': %s.", name, listed)


def _additions(found: Mapping[str, Any], wanted: Mapping[str, Any]) -> dict[str, Any]:
    """A field that lacks parts is repeated as the index has it, since it may not change."""
    additions = {}
    for name, field in wanted.items():
        parts = "fields" if "fields" in field else "properties"
        if name not in found:
            additions[name] = field
        elif inner := _additions(held := found[name].get(parts, {}), field.get(parts, {})):
            additions[name] = found[name] | {parts: held | inner}
    return additions


def _analysis_names(settings: Mapping[str, Any]) -> set[str]:
    analysis = settings.get("analysis", {})
    return {*analysis.get("analyzer", ()), *analysis.get("normalizer", ())}


def _without_analysis(part: Any, absent: Collection[str]) -> Any:
    """An open index cannot get further analyzers, so such a field has the index's default one."""
    if isinstance(part, list):
        return [_without_analysis(each, absent) for each in part]
    if not isinstance(part, dict):
        return part
    named = {key for key in ANALYSIS_PARAMETERS if isinstance(part.get(key), str)}
    dropped = named if any(part[key] in absent for key in named) else ()
    return {key: _without_analysis(part[key], absent) for key in part if key not in dropped}
