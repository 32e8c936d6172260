"""From an index that is being loaded to one that serves searches. Each step can be repeated."""

import logging

from elasticsearch import AuthorizationException, Elasticsearch

from indexer.common.errors import SetupError
from indexer.servers.elasticsearch.counting import check_index_shards
from indexer.servers.elasticsearch.index import NO_REFRESH, Index, existing_index
from indexer.servers.elasticsearch.mapping import restamped
from indexer.servers.elasticsearch.names import check_index_name

logger = logging.getLogger(__name__)


def end_loading(client: Elasticsearch, index: Index, replicas: int | None = None) -> list[str]:
    """Undo the loading settings that are still as we made them. Returns what was changed."""
    settings: dict[str, object] = {}
    changes = []
    if index.loading and index.settings.get("refresh_interval") == NO_REFRESH:
        settings["index.refresh_interval"] = None
        changes.append("turned periodic refresh on")
    present = int(index.settings["number_of_replicas"])
    if replicas is None and index.loading and not present:
        replicas = int(_has_node_for_replica(client))
    if replicas not in (None, present):
        settings["index.number_of_replicas"] = replicas
        changes.append(f"set its replicas to {replicas}")
    if replicas is not None and index.settings.get("auto_expand_replicas", "false") != "false":
        settings["index.auto_expand_replicas"] = "false"  # It would overrule the number.
    if settings:
        client.indices.put_settings(index=index.name, settings=settings)
    if index.loading:
        # Last, so that the next run makes up for a kill in between. From here on the settings
        # are the owner's. Read anew, as vectors may have been mapped during a long merge.
        meta = restamped(existing_index(client, index.name).mapping, state="loaded")
        client.indices.put_mapping(index=index.name, meta=meta)
    return changes


def _has_node_for_replica(client: Elasticsearch) -> bool:
    try:
        return bool(client.cluster.health()["number_of_data_nodes"] > 1)
    except AuthorizationException:
        return True  # A replica without a node does less harm than a lost disk without a replica.


def merge_segments(client: Elasticsearch, index: str) -> None:
    logger.info("Merging each index shard of '%s' into one segment. This can take hours.", index)
    patient = client.options(request_timeout=None, max_retries=0)
    answer = patient.indices.forcemerge(index=index, max_num_segments=1)
    check_index_shards(answer.body, f"merge '{index}'")


def alias_holders(client: Elasticsearch, alias: str) -> list[str]:
    check_index_name(alias)
    found = client.indices.get_settings(index=alias, name="index.uuid", ignore_unavailable=True)
    if alias in found:
        raise SetupError(f"'{alias}' is an index, so it cannot be an alias. Choose another name.")
    answer = client.options(ignore_status=404).indices.get_alias(name=alias, expand_wildcards="all")
    return sorted(answer.body) if answer.meta.status == 200 else []


def switch_alias(client: Elasticsearch, alias: str, index: str) -> None:
    """In one request, so that every search finds either the old index or the new one."""
    holders = alias_holders(client, alias)
    others = [holder for holder in holders if holder != index]
    actions = [{"remove": {"index": other, "alias": alias}} for other in others]
    if index not in holders:
        actions.append({"add": {"index": index, "alias": alias}})
    if actions:
        client.indices.update_aliases(actions=actions)
    before = f", and no longer to {', '.join(map(repr, others))}" if others else ""
    logger.info("The alias '%s' points to '%s'%s.", alias, index, before)
