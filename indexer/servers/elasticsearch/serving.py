"""From an index that is being loaded to one that serves searches. Each step can be repeated."""

import logging
from typing import Any

from elasticsearch import ApiError, Elasticsearch

from indexer.common.errors import SetupError
from indexer.servers.elasticsearch.counting import check_index_shards
from indexer.servers.elasticsearch.index import (
    AUTO_REPLICAS,
    NO_REFRESH,
    REFRESH,
    Index,
    existing_index,
)
from indexer.servers.elasticsearch.mapping import restamped
from indexer.servers.elasticsearch.names import check_index_name
from indexer.servers.elasticsearch.restrictions import REPLICAS, is_unavailable, send_settings

logger = logging.getLogger(__name__)


def end_loading(client: Elasticsearch, index: Index, replicas: int | None = None) -> list[str]:
    """Undo the loading settings that are still as we made them. Returns what was changed."""
    changes = []
    # First, since a number that the cluster refuses must leave all as it is.
    if (count := _set_replicas(client, index, replicas)) is not None:
        changes.append(f"set its replicas to {count}")
    if index.is_ours_to_set(REFRESH) and index.settings.get("refresh_interval") == NO_REFRESH:
        client.indices.put_settings(index=index.name, settings={REFRESH: None})
        changes.insert(0, "turned periodic refresh on")
    if index.loading:
        # Last, so that the next run makes up for a kill in between. From here on the settings
        # are the owner's. Read anew, as vectors may have been mapped during a long merge.
        meta = restamped(existing_index(client, index.name).mapping, state="loaded")
        client.indices.put_mapping(index=index.name, meta=meta)
    return changes


def _set_replicas(client: Elasticsearch, index: Index, asked: int | None) -> int | None:
    """Returns their number if it has changed."""
    present = index.settings.get("number_of_replicas")
    wanted = asked
    if asked is None and index.is_ours_to_set(REPLICAS) and present == "0":
        wanted = int(_has_node_for_replica(client))
    if wanted is None:
        return None
    settings: dict[str, object] = {} if str(wanted) == present else {REPLICAS: wanted}
    if index.settings.get("auto_expand_replicas", "false") != "false":
        settings[AUTO_REPLICAS] = "false"  # It would overrule the number.

    def send(fitted: dict[str, Any]) -> None:
        if asked is not None and fitted.get(REPLICAS, asked) != asked:
            raise SetupError(
                f"The cluster wants as many copies of '{index.name}' in each of its zones, and "
                f"refuses `replicas={asked}`. Give `replicas={fitted[REPLICAS]}`, or leave it out."
            )
        if fitted:
            client.indices.put_settings(index=index.name, settings=fitted)

    taken = send_settings(send, settings)
    if REPLICAS in settings.keys() - taken.keys():
        logger.warning("`replicas` has no effect: the server chooses.")
    return taken.get(REPLICAS)


def _has_node_for_replica(client: Elasticsearch) -> bool:
    try:
        return bool(client.cluster.health()["number_of_data_nodes"] > 1)
    except ApiError as error:
        if error.status_code != 403 and not is_unavailable(error):
            raise
        return True  # A replica without a node does less harm than a lost disk without a replica.


def merge_segments(client: Elasticsearch, index: str) -> None:
    logger.info("Merging each index shard of '%s' into one segment. This can take hours.", index)
    patient = client.options(request_timeout=None, max_retries=0)
    try:
        answer = patient.indices.forcemerge(index=index, max_num_segments=1)
    except ApiError as error:
        if not is_unavailable(error):
            raise
        logger.warning("`force_merge` has no effect: the server merges by its own rules.")
    else:
        check_index_shards(answer.body, f"merge '{index}'")


def alias_holders(client: Elasticsearch, alias: str) -> list[str]:
    check_index_name(alias)
    if alias in client.indices.get(index=alias, ignore_unavailable=True):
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
