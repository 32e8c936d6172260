"""Whether an index that exists can hold our documents."""

from collections.abc import Iterator, Mapping
from typing import Any

from indexer.document.document import FORMAT_VERSION
from indexer.document.errors import SetupError

_REMEDY = "Choose another --index, or delete this one."
_FLAGS = {"field_style": "--field-style", "id_scheme": "--id-from"}


def stamp(owner: Mapping[str, Any]) -> dict[str, Any]:
    """What warcdex wrote into the `_meta` of a mapping or a template. Empty for other people's."""
    found = owner.get("_meta", {}).get("warcdex")
    return found if isinstance(found, dict) else {}


def restamped(mapping: Mapping[str, Any], **changes: object) -> dict[str, Any]:
    """The whole `_meta`, as a server replaces it and does not merge."""
    return {**mapping["_meta"], "warcdex": stamp(mapping) | changes}


def check_format_version(found: Mapping[str, Any], subject: str) -> None:
    version = found.get("format_version")
    if version != FORMAT_VERSION:
        raise SetupError(
            f"{subject} has format version {version}, and this warcdex knows only version "
            f"{FORMAT_VERSION}. Upgrade warcdex, or choose another --index."
        )


def check_stamp(index: str, mapping: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
    found = stamp(mapping)
    if not found:
        raise SetupError(
            f"The index '{index}' was not made by warcdex or from its template: "
            "its mapping has no _meta.warcdex. Choose another --index."
        )
    check_format_version(found, f"The index '{index}'")
    for setting, value in wanted.items():
        if found.get(setting) != value:
            flag = _FLAGS.get(setting)
            remedy = f"Give {flag} {found.get(setting)}, or choose" if flag else "Choose"
            raise SetupError(
                f"The index '{index}' has {setting} {found.get(setting)!r}, "
                f"and this call needs {value!r}. {remedy} another --index."
            )


def check_mapping(index: str, mapping: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
    """Refuse a mapping that would reject documents or hide them from searches.

    Further fields and other analyzers are the owner's choice.
    """
    if stamp(mapping):
        check_stamp(index, mapping, stamp(wanted))
    conflict = next(_type_conflicts(mapping, wanted), None)
    if not conflict:
        # A foreign index lacks nearly everything, and it says more to call it foreign.
        check_stamp(index, mapping, stamp(wanted))
        conflict = next(_gaps(mapping, wanted), None)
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


def _gaps(mapping: Mapping[str, Any], wanted: Mapping[str, Any]) -> Iterator[str]:
    for name in sorted(field_types(wanted).keys() - field_types(mapping).keys()):
        yield f"the field {name} is missing"
    for name in language_objects(wanted):
        if mapping["properties"][name].get("dynamic") not in (True, "true"):
            yield f"the field {name} must have dynamic set to true"
    for name in sorted(_dynamic_templates(wanted) - _dynamic_templates(mapping)):
        yield f"the dynamic template {name} is missing"
    if mapping.get("_source", {}).get("enabled") is False:
        yield "_source is disabled"


def language_objects(wanted: Mapping[str, Any]) -> list[str]:
    return [name for name in wanted["properties"] if name.endswith("_lang")]


def _dynamic_templates(mapping: Mapping[str, Any]) -> set[str]:
    return {name for entry in mapping.get("dynamic_templates", ()) for name in entry}
