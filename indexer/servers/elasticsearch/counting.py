"""What an index holds, exactly: an answer from only some of its index shards is an error."""

import logging
from collections.abc import Mapping
from typing import Any

from elasticsearch import ApiError, Elasticsearch

from indexer.common.backoff import PATIENCE, Backoff
from indexer.common.errors import IncompleteIndexError, SinkError
from indexer.servers.elasticsearch.connection import reason, refusal

logger = logging.getLogger(__name__)

_PAGE = 5000
_LOOK_SECONDS = 1
_WITHOUT_NODE = {"no_valid_shard_copy", "deciders_no"}
# The nodes of a cluster that starts do not all join at once.
_REJOIN_SECONDS = 15


def is_whole(answer: Mapping[str, Any]) -> bool:
    """An index shard without a node counts as neither successful nor failed."""
    shards = answer["_shards"]
    return not (answer["timed_out"] or shards["failed"] or shards["successful"] < shards["total"])


def refresh(client: Elasticsearch, index: str) -> None:
    check_index_shards(client.indices.refresh(index=index).body, f"refresh '{index}'")


def refresh_whole(client: Elasticsearch, index: str) -> None:
    # A refresh waits a minute for a missing index shard, and then reports success.
    search_whole(client, index, track_total_hits=False)
    refresh(client, index)


def check_index_shards(answer: Mapping[str, Any], task: str) -> None:
    """Replicas that wait for a node are not among the failed."""
    if answer["_shards"]["failed"]:
        failure = (answer["_shards"].get("failures") or [{}])[0]
        raise SinkError(
            f"Some index shards failed to {task} ({reason(500, failure.get('reason'))}). "
            "See the cluster's health, then run the same command again."
        )


def count_by_source(client: Elasticsearch, index: str) -> dict[str, int]:
    counts: dict[str, int] = {}
    paging = {"size": _PAGE, "sources": [{"file": {"terms": {"field": "source_file"}}}]}
    while True:
        page = search_whole(client, index, aggs={"files": {"composite": paging}})
        files = page["aggregations"]["files"]
        if not files["buckets"]:
            return counts
        counts |= {bucket["key"]["file"]: bucket["doc_count"] for bucket in files["buckets"]}
        paging["after"] = files["after_key"]


def count_all(client: Elasticsearch, index: str, **request: Any) -> int:
    answer = search_whole(client, index, track_total_hits=True, **request)
    return int(answer["hits"]["total"]["value"])


def search_whole(client: Elasticsearch, index: str, size: int = 0, **request: Any) -> Any:
    """Waits for index shards that are recovering, however long that takes."""
    backoff = Backoff(pause=_LOOK_SECONDS)
    while True:
        try:
            answer = client.search(index=index, size=size, **request)
            if is_whole(answer.body):
                return answer
            detail = "{successful} of {total} answered in full".format(**answer["_shards"])
        except ApiError as error:
            if error.status_code != 503:
                raise
            detail = refusal(error)
        states = _missing_primaries(client, index)
        if not backoff.failures:
            logger.info("Waiting for the index shards of '%s' that are not ready.", index)
        if "INITIALIZING" in states:
            backoff.reset()
        is_gone = bool(states) and states <= _WITHOUT_NODE
        backoff.patience = _REJOIN_SECONDS if is_gone else PATIENCE
        if not backoff.wait():
            raise IncompleteIndexError(
                f"The index '{index}' has missing index shards, so it cannot be counted "
                f"({detail}). Once their nodes are back and they have recovered, run the same "
                "command again. The server's _cluster/allocation/explain says what they wait for."
            )


def _missing_primaries(client: Elasticsearch, index: str) -> set[str]:
    """Their states, or why they have no node. Empty also if the account may not know."""
    try:
        table = client.cluster.state(metric="routing_table", index=index)["routing_table"]
    except ApiError:
        return set()
    shards = table["indices"].get(index, {}).get("shards", {}).values()
    return {
        one["unassigned_info"]["allocation_status"]
        if one["state"] == "UNASSIGNED"
        else one["state"]
        for copies in shards
        for one in copies
        if one["primary"] and one["state"] in ("UNASSIGNED", "INITIALIZING")
    }
