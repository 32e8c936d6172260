"""An index's takedown rules, as a log in its mapping.

Each entry is the `null_value` of a field that no document has, named by its number. A server merges
fields and refuses to change that value, so of two calls only one gets a number, and nothing can
overwrite an entry. `_meta` would be replaced whole by whoever writes last.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from elasticsearch import BadRequestError, Elasticsearch

from indexer.common.backoff import Backoff
from indexer.common.takedowns import Rule, Takedowns
from indexer.servers.elasticsearch.cluster_templates import flat_settings
from indexer.servers.elasticsearch.connection import refusal
from indexer.servers.elasticsearch.index import Index, existing_index
from indexer.servers.elasticsearch.mapping import field_types
from indexer.servers.removal.holder import rules_in, stored_form

LOG_FIELD = "_warcdex_takedowns"
"""A search of all fields leaves out those with such a beginning, and fails if it finds too many."""

_FIELD_LIMIT, _USUAL_LIMIT = "index.mapping.total_fields.limit", 1000
# For the fields of languages that come later.
_SPARE_FIELDS = 500


def takedowns_of(mapping: Mapping[str, Any]) -> Takedowns:
    rules: dict[str, Rule] = {}
    entries = _entries(mapping)
    for number in sorted(entries, key=int):
        entry = json.loads(entries[number]["null_value"])
        rules |= {rule.name: rule for rule in rules_in(entry)}
        for name in entry["lifted"]:
            rules.pop(name, None)
    return Takedowns(rules.values())


def current_takedowns(client: Elasticsearch, *names: str) -> Takedowns:
    """Of all indexes that the names stand for. It takes no privilege that a load does not."""
    found = client.indices.get(
        index=sorted(set(names)),
        ignore_unavailable=True,
        expand_wildcards="all",
        filter_path=f"**.mappings.properties.{LOG_FIELD}",
    )
    return Takedowns(rule for one in found.values() for rule in takedowns_of(one["mappings"]))


def append_entry(
    client: Elasticsearch, name: str, added: Sequence[Rule], lifted: Sequence[Rule]
) -> None:
    entry = json.dumps(stored_form(rules=added, lifted=[rule.name for rule in lifted]))
    field = {"type": "keyword", "index": False, "doc_values": False, "null_value": entry}
    backoff = Backoff()
    while True:
        _make_room(client, index := existing_index(client, name))
        number = str(max(map(int, _entries(index.mapping)), default=0) + 1)
        try:
            client.indices.put_mapping(
                index=index.name, properties={LOG_FIELD: {"properties": {number: field}}}
            )
            return
        except BadRequestError as error:
            # Another call has taken the number, which the mapping may not show just yet.
            if not ("null_value" in refusal(error) and backoff.wait()):
                raise


def _entries(mapping: Mapping[str, Any]) -> dict[str, Any]:
    return dict(mapping.get("properties", {}).get(LOG_FIELD, {}).get("properties", {}))


def _make_room(client: Elasticsearch, index: Index) -> None:
    needed = len(field_types(index.mapping)) + _SPARE_FIELDS
    if int(flat_settings(index.settings).get(_FIELD_LIMIT, _USUAL_LIMIT)) < needed:
        settings = {_FIELD_LIMIT: needed + _SPARE_FIELDS}
        client.indices.put_settings(index=index.name, settings=settings)
