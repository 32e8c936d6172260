"""What the schema of a collection lacks that an earlier warcdex made, as the Schema API adds it."""

from collections.abc import Iterator, Mapping
from typing import Any
from xml.etree.ElementTree import Element

from indexer.document.document import LATER_FIELDS
from indexer.servers.solr.schema import SECOND_FIELDS

_ANALYZERS = {None: "analyzer", "index": "indexAnalyzer", "query": "queryAnalyzer"}


def additions(found: Mapping[str, Any], wanted: Element) -> dict[str, list[dict[str, Any]]]:
    """Empty if no field is missing. What the collection has stays, the stamp included."""
    fields, types = _by_name(found["fields"]), _by_name(found["fieldTypes"])
    # With second fields, new pages would rank above old ones.
    passed_over = fields.keys() | SECOND_FIELDS
    missing = [each.attrib for each in wanted.iter("field") if each.get("name") not in passed_over]
    if not missing:
        return {}
    names = {field["name"] for field in missing}
    new_types = {field["type"] for field in missing} - types.keys()
    chains = [kind.get(use, {}) for kind in types.values() for use in _ANALYZERS.values()]
    files = {None, *(one.get("mapping") for each in chains for one in each.get("charFilters", ()))}
    commands: dict[str, list[dict[str, Any]]] = {
        "add-field-type": [
            _field_type(each, files)
            for each in wanted.iter("fieldType")
            if each.get("name") in new_types
        ],
        "add-field": missing,
        "add-copy-field": [
            each.attrib for each in wanted.iter("copyField") if each.get("dest") in names
        ],
    }
    return {command: parts for command, parts in commands.items() if parts}


def conflicts(found: Mapping[str, Any], wanted: Element) -> Iterator[str]:
    """The owner may have made a field of a name that a later format has taken."""
    fields, types = _by_name(found["fields"]), _by_name(found["fieldTypes"])
    classes = {each.attrib["name"]: each.attrib["class"] for each in wanted.iter("fieldType")}
    for ours in (each.attrib for each in wanted.iter("field")):
        if ours["name"] in LATER_FIELDS and (theirs := fields.get(ours["name"])):
            held = _kind(types[theirs["type"]] | theirs)
            if held != (needed := _kind(ours | {"class": classes[ours["type"]]})):
                yield f"the field {ours['name']} is {held}, and must be {needed}"


def _kind(field: Mapping[str, Any]) -> str:
    many = "multi-valued " if field.get("multiValued") in (True, "true") else ""
    return f"a {many}{field['class'].rpartition('.')[2]}"


def _by_name(parts: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {part["name"]: part for part in parts}


def _field_type(element: Element, files: set[str | None]) -> dict[str, Any]:
    """The Schema API cannot add a file, so a filter that reads a new one is left out."""
    return element.attrib | {
        _ANALYZERS[chain.get("type")]: {
            "charFilters": [
                each.attrib for each in chain.iter("charFilter") if each.get("mapping") in files
            ],
            "tokenizer": next(chain.iter("tokenizer")).attrib,
            "filters": [each.attrib for each in chain.iter("filter")],
        }
        for chain in element
    }
