"""Whether an index that exists can hold our documents."""

from collections.abc import Iterator, Mapping
from typing import Any

from indexer.common.errors import SetupError
from indexer.document.document import FORMAT_VERSION

ANALYSIS_PARAMETERS = ("analyzer", "search_analyzer", "search_quote_analyzer", "normalizer")

_REMEDY = "Choose another `index`, or delete this one."
_SETTINGS = {"field_style": "field_style", "id_scheme": "id_from"}
"""By their names in the stamp."""


def stamp(owner: Mapping[str, Any]) -> dict[str, Any]:
    """What warcdex wrote into the `_meta` of a mapping or a template. Empty for other people's."""
    found = owner.get("_meta", {}).get("warcdex")
    return found if isinstance(found, dict) else {}


def restamped(mapping: Mapping[str, Any], **changes: object) -> dict[str, Any]:
    """The whole `_meta`, as a server replaces it and does not merge."""
    return {**mapping["_meta"], "warcdex": stamp(mapping) | changes}


def format_version(mapping: Mapping[str, Any]) -> int:
    return int(stamp(mapping)["format_version"])


def check_format_version(version: object, subject: str) -> None:
    if str(version) not in map(str, range(1, FORMAT_VERSION + 1)):
        raise SetupError(
            f"{subject} has format version {version}, and this warcdex knows those up to "
            f"{FORMAT_VERSION}. Upgrade warcdex, or choose another `index`."
        )


def check_stamp(index: str, mapping: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
    found = stamp(mapping)
    if not found:
        raise SetupError(
            f"The index '{index}' was not made by warcdex or from its template: "
            "its mapping has no _meta.warcdex. Choose another `index`."
        )
    check_format_version(found.get("format_version"), f"The index '{index}'")
    for name, setting in _SETTINGS.items():
        if name in wanted and (held := found.get(name)) != wanted[name]:
            raise SetupError(
                f"The index '{index}' has {name} {held!r}, and this call needs "
                f"{wanted[name]!r}. Give `{setting}={held}`, or choose another `index`."
            )


def check_mapping(index: str, mapping: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
    """Refuse a mapping that would reject documents or hide them from searches.

    Further fields and other analyzers are the owner's choice, and missing fields can be added.
    """
    if stamp(mapping):
        check_stamp(index, mapping, stamp(wanted))
    conflict = next(_type_conflicts(mapping, wanted), None)
    if not conflict:
        # It says more to call a foreign index foreign.
        check_stamp(index, mapping, stamp(wanted))
        conflict = next(_wrong_settings(mapping, wanted), None)
    if conflict:
        raise SetupError(f"The index '{index}' has a conflicting mapping: {conflict}. {_REMEDY}")


def field_types(mapping: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """The type of every object, field and sub-field, by its dotted name."""
    types = {}
    for name, field in (mapping.get("properties") or mapping.get("fields") or {}).items():
        types[prefix + name] = field.get("type", "object")
        types |= field_types(field, f"{prefix}{name}.")
    return types


def _type_conflicts(mapping: Mapping[str, Any], wanted: Mapping[str, Any]) -> Iterator[str]:
    wanted_types = field_types(wanted)
    objects = language_objects(wanted)
    for name, found in field_types(mapping).items():
        in_language = name.rpartition(".")[0] in objects
        needed = "text" if in_language else wanted_types.get(name, found)
        if found != needed:
            yield f"the field {name} is {found}, and must be {needed}"


def _wrong_settings(mapping: Mapping[str, Any], wanted: Mapping[str, Any]) -> Iterator[str]:
    fields = mapping.get("properties", {})
    for name in language_objects(wanted):
        if name in fields and fields[name].get("dynamic") not in (True, "true"):
            yield f"the field {name} must have dynamic set to true"
    if mapping.get("_source", {}).get("enabled") is False:
        yield "_source is disabled"


def language_objects(wanted: Mapping[str, Any]) -> list[str]:
    return [name for name in wanted["properties"] if name.endswith("_lang")]
