"""An index: found, or created for loading, and checked."""

import logging
import secrets
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from typing import Any, NamedTuple

from elasticsearch import ApiError, BadRequestError, Elasticsearch

from indexer.common.errors import SetupError
from indexer.document.field_style import FieldStyle
from indexer.servers.elasticsearch.cluster_templates import (
    ClusterTemplates,
    Template,
    flat_settings,
    without_settings,
)
from indexer.servers.elasticsearch.creating import create_index, put_rules_first
from indexer.servers.elasticsearch.growth import add_missing_fields
from indexer.servers.elasticsearch.id_scheme import IdScheme
from indexer.servers.elasticsearch.installing import install_template, template_for_cluster
from indexer.servers.elasticsearch.mapping import check_mapping, check_stamp, restamped, stamp
from indexer.servers.elasticsearch.names import check_index_name
from indexer.servers.elasticsearch.restrictions import REPLICAS, SHARDS
from indexer.servers.elasticsearch.template import build_template

logger = logging.getLogger(__name__)

REFRESH, NO_REFRESH = "index.refresh_interval", "-1"
AUTO_REPLICAS = "index.auto_expand_replicas"

# For a server that hides `index.uuid`, as Elastic Serverless does.
_ID_FIELD = "warcdex_index_id"

# States before "loading". An index is paused if we have created it without refresh.
_NEW, _PAUSED = "new", "paused"


class Index(NamedTuple):
    name: str
    """Never an alias."""
    uuid: str
    settings: dict[str, Any]
    mapping: dict[str, Any]

    @property
    def loading(self) -> bool:
        """Whether we created it, and its first load has not ended."""
        return stamp(self.mapping).get("state") in (_NEW, _PAUSED, "loading")

    def is_ours_to_set(self, setting: str) -> bool:
        return self.loading and setting not in stamp(self.mapping).get("kept", ())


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
    entry = found[targets[0]]
    settings, mapping = entry.get("settings", {}).get("index", {}), entry["mappings"]
    return Index(targets[0], settings.get("uuid") or _given_id(mapping), settings, mapping)


def current_uuid(client: Elasticsearch, name: str) -> str | None:
    """Cheap enough to ask before every bulk request."""
    answer = client.indices.get_settings(index=name, name="index.uuid", ignore_unavailable=True)
    if uuid := answer.get(name, {}).get("settings", {}).get("index", {}).get("uuid"):
        return str(uuid)
    part = f"*.mappings.properties.{_ID_FIELD}"
    answer = client.indices.get_mapping(index=name, ignore_unavailable=True, filter_path=part)
    return _given_id(answer[name]["mappings"]) if name in answer else None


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
        template = template_for_cluster(client, name, style, scheme)
        _create_for_loading(client, name, template, index_shards, for_vectors)
        index = _found_again(client, name)
    # A new index too: someone else's template may have had a say in it.
    wanted = build_template(style=style, scheme=scheme)["template"]
    check_mapping(index.name, index.mapping, wanted["mappings"])
    _check_open(index)
    if stamp(index.mapping).get("state") in (_NEW, _PAUSED):
        _begin_loading(client, index)
    if not index.uuid:
        _give_id(client, index)
    # A template's rule for any text would otherwise map the languages' fields.
    rules = index.mapping.get("dynamic_templates", ())
    put_rules_first(client, index.name, index.mapping, list(filter(_is_for_languages, rules)))
    index = _found_again(client, index.name)
    add_missing_fields(
        client, index.name, {"mappings": index.mapping, "settings": index.settings}, wanted
    )
    found = index.settings.get("number_of_shards")
    if index_shards is not None and str(index_shards) != found:
        why = f"the index '{name}' exists, and keeps its {found}"
        logger.warning("`index_shards` has no effect: %s.", why if found else "the server chooses")
    return index


def _found_again(client: Elasticsearch, name: str) -> Index:
    if index := find_index(client, name):
        return index
    raise SetupError(f"The index '{name}' was deleted while it was being set up. Try again.")


def _is_for_languages(entry: Mapping[str, Any]) -> bool:
    (rule,) = entry.values()
    return "_lang" in str(rule.get("path_match"))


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


def _create_for_loading(
    client: Elasticsearch, name: str, template: Template, index_shards: int | None, vectors: bool
) -> None:
    templates = ClusterTemplates.read(client)
    chosen = templates.wanted_for(name)["settings"]
    body = without_settings(deepcopy(template["template"]), chosen)
    if index_shards is not None:
        body["settings"][SHARDS] = index_shards

    def create(state: str, settings: Mapping[str, str]) -> None:
        stamp(body["mappings"]).update(state=state, kept=[REPLICAS] if REPLICAS in chosen else [])
        whole = body | {"settings": {**body["settings"], **settings}}
        create_index(client, name, whole, for_vectors=vectors)

    # At once if no template can object, since a later change has all analyzers validated again.
    if templates.is_complete and REFRESH not in chosen:
        try:
            create(_PAUSED, {REFRESH: NO_REFRESH})
        except BadRequestError:  # The cluster may insist on refreshing.
            create(_NEW, {})
    else:
        create(_NEW, {})
    if not templates.has_any_for(name):
        # For whoever makes the index anew by other means. This index has no need of it.
        with suppress(ApiError, SetupError):
            install_template(client, template)


def _begin_loading(client: Elasticsearch, index: Index) -> None:
    """The new index shows what templates have chosen, also those that we may not read."""
    held = flat_settings(index.settings)
    kept = set(stamp(index.mapping)["kept"])
    if REFRESH in held and stamp(index.mapping)["state"] == _NEW:
        kept.add(REFRESH)
    # 1 is a server's own default.
    if held.get(REPLICAS) != "1" or held.get(AUTO_REPLICAS, "false") != "false":
        kept.add(REPLICAS)
    # First, so that no batch takes our settings for someone's choice.
    meta = restamped(index.mapping, state="loading", kept=sorted(kept))
    client.indices.put_mapping(index=index.name, meta=meta)
    for setting, value in ((REFRESH, NO_REFRESH), (REPLICAS, "0")):
        if setting not in kept and held.get(setting) != value:
            with suppress(BadRequestError):  # The cluster insists on what it has.
                client.indices.put_settings(index=index.name, settings={setting: value})


def _give_id(client: Elasticsearch, index: Index) -> None:
    # A server refuses to change `null_value`, so of batches that race only one gives it.
    field = {"type": "keyword", "null_value": secrets.token_urlsafe(16)}
    with suppress(BadRequestError):
        client.indices.put_mapping(index=index.name, properties={_ID_FIELD: field})


def _given_id(mapping: Mapping[str, Any]) -> str:
    return str(mapping.get("properties", {}).get(_ID_FIELD, {}).get("null_value", ""))
