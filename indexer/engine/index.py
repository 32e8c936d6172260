"""The life of an index: created for loading or checked, then made searchable."""

import copy
import logging
from typing import Any, NamedTuple

from elasticsearch import BadRequestError, Elasticsearch

from indexer.document.errors import SetupError
from indexer.document.field_style import FieldStyle
from indexer.engine.mapping import check_mapping, stamp
from indexer.engine.names import check_index_name
from indexer.engine.template import build_template, offer_template, template_for_cluster

logger = logging.getLogger(__name__)

_NO_REFRESH = "-1"


class Index(NamedTuple):
    name: str
    """Never an alias."""
    uuid: str
    settings: dict[str, Any]
    mapping: dict[str, Any]


def find_index(client: Elasticsearch, name: str) -> Index | None:
    """The index that a write to `name` would go to."""
    check_index_name(name)
    found = client.indices.get(index=name, ignore_unavailable=True, expand_wildcards="all").body
    targets = list(found)
    if len(targets) > 1:
        targets = [
            one for one in found if found[one]["aliases"].get(name, {}).get("is_write_index")
        ]
        if not targets:
            raise SetupError(
                f"'{name}' stands for {len(found)} indexes, and none is its write index. "
                "Give one of them as --index."
            )
    if not targets:
        return None
    settings = found[targets[0]]["settings"]["index"]
    return Index(targets[0], settings["uuid"], settings, found[targets[0]]["mappings"])


def current_uuid(client: Elasticsearch, name: str) -> str | None:
    """Cheap enough to ask before every bulk request."""
    answer = client.indices.get_settings(index=name, name="index.uuid", ignore_unavailable=True)
    return str(answer[name]["settings"]["index"]["uuid"]) if name in answer else None


def prepare_index(
    client: Elasticsearch, name: str, style: FieldStyle, index_shards: int | None = None
) -> Index:
    index = find_index(client, name)
    if index is None:
        _create_for_loading(client, name, style, index_shards)
        index = find_index(client, name)
    if index is None:
        raise SetupError(f"The index '{name}' was deleted as soon as it was made. Try again.")
    # A new index too: someone else's template may have had a say in it.
    check_mapping(index.name, index.mapping, build_template(style=style)["template"]["mappings"])
    if index.settings.get("verified_before_close") == "true":
        raise SetupError(f"The index '{index.name}' is closed. Open it, or choose another --index.")
    if index_shards not in (None, found := int(index.settings["number_of_shards"])):
        logger.warning(
            "--index-shards has no effect: the index '%s' exists, and keeps its %d.", name, found
        )
    return index


def _create_for_loading(
    client: Elasticsearch, name: str, style: FieldStyle, index_shards: int | None
) -> None:
    template = template_for_cluster(client, name, style)
    offer_template(client, template)
    # The whole body is sent either way, as another template may outrank ours.
    body = copy.deepcopy(template["template"])
    body["settings"] |= {"index.number_of_replicas": 0, "index.refresh_interval": _NO_REFRESH}
    if index_shards is not None:
        body["settings"]["index.number_of_shards"] = index_shards
    stamp(body["mappings"])["state"] = "loading"
    try:
        client.indices.create(index=name, body=body)
    except BadRequestError as error:
        # Batches that start together all try.
        if error.error != "resource_already_exists_exception":
            raise


def make_searchable(client: Elasticsearch, index: Index) -> None:
    client.indices.refresh(index=index.name)
    if stamp(index.mapping).get("state") != "loading":
        return
    if index.settings.get("refresh_interval") == _NO_REFRESH:
        client.indices.put_settings(index=index.name, settings={"index.refresh_interval": None})
    # Last, so that the next run makes up for a kill in between. From here on the settings
    # are the owner's.
    meta = index.mapping["_meta"] | {"warcdex": stamp(index.mapping) | {"state": "loaded"}}
    client.indices.put_mapping(index=index.name, meta=meta)
