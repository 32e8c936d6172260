"""An index: found, or created for loading, and checked."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from elasticsearch import BadRequestError, Elasticsearch

from indexer.common.errors import SetupError
from indexer.document.field_style import FieldStyle
from indexer.servers.elasticsearch.growth import add_missing_fields
from indexer.servers.elasticsearch.id_scheme import IdScheme
from indexer.servers.elasticsearch.installing import offer_template, template_for_cluster
from indexer.servers.elasticsearch.mapping import check_mapping, check_stamp, stamp
from indexer.servers.elasticsearch.names import check_index_name
from indexer.servers.elasticsearch.template import build_template

logger = logging.getLogger(__name__)

NO_REFRESH = "-1"

# These cannot be set later. A server takes the first that it knows: OpenSearch 3 and 2 with the
# k-NN plugin, Elasticsearch from 9.2. The newer ones would otherwise take vectors out of _source.
_VECTOR_SETTINGS: Sequence[Mapping[str, bool]] = (
    {"index.knn": True, "index.knn.derived_source.enabled": False},
    {"index.knn": True},
    {"index.mapping.exclude_source_vectors": False},
)


class Index(NamedTuple):
    name: str
    """Never an alias."""
    uuid: str
    settings: dict[str, Any]
    mapping: dict[str, Any]

    @property
    def loading(self) -> bool:
        """Whether we created it, and its settings are still ours."""
        return stamp(self.mapping).get("state") == "loading"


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
                "Give one of them as `index`."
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
    client: Elasticsearch,
    name: str,
    style: FieldStyle,
    scheme: IdScheme,
    index_shards: int | None = None,
    *,
    for_vectors: bool = False,
) -> Index:
    index = find_index(client, name)
    if index is None:
        body = _loading_body(client, name, style, scheme, index_shards)
        _create(client, name, body, _VECTOR_SETTINGS if for_vectors else ())
        index = find_index(client, name)
    if index is None:
        raise SetupError(f"The index '{name}' was deleted as soon as it was made. Try again.")
    # A new index too: someone else's template may have had a say in it.
    wanted = build_template(style=style, scheme=scheme)["template"]
    check_mapping(index.name, index.mapping, wanted["mappings"])
    _check_open(index)
    add_missing_fields(
        client, index.name, {"mappings": index.mapping, "settings": index.settings}, wanted
    )
    if index_shards not in (None, found := int(index.settings["number_of_shards"])):
        logger.warning(
            "`index_shards` has no effect: the index '%s' exists, and keeps its %d.", name, found
        )
    return index


def existing_index(client: Elasticsearch, name: str) -> Index:
    index = find_index(client, name)
    if index is None:
        raise SetupError(
            f"There is no index '{name}'. Check `es` and `index`, or fill it with `warcdex index`."
        )
    check_stamp(index.name, index.mapping, {})
    _check_open(index)
    return index


def _check_open(index: Index) -> None:
    if index.settings.get("verified_before_close") == "true":
        raise SetupError(f"The index '{index.name}' is closed. Open it, or choose another `index`.")


def _loading_body(
    client: Elasticsearch, name: str, style: FieldStyle, scheme: IdScheme, index_shards: int | None
) -> dict[str, Any]:
    template = template_for_cluster(client, name, style, scheme)
    offer_template(client, template)
    # The whole body is sent either way, as another template may outrank ours.
    body: dict[str, Any] = template["template"]
    body["settings"] |= {"index.number_of_replicas": 0, "index.refresh_interval": NO_REFRESH}
    if index_shards is not None:
        body["settings"]["index.number_of_shards"] = index_shards
    stamp(body["mappings"])["state"] = "loading"
    return body


def _create(
    client: Elasticsearch, name: str, body: dict[str, Any], choices: Sequence[Mapping[str, bool]]
) -> None:
    for settings in choices:
        with suppress(BadRequestError):
            client.indices.create(index=name, body=body | {"settings": body["settings"] | settings})
            return
    try:
        client.indices.create(index=name, body=body)
    except BadRequestError as error:
        # Batches that start together all try.
        if error.error != "resource_already_exists_exception":
            raise
