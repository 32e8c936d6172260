"""What an index holds, exactly: an answer from only some of its index shards is an error."""

from collections.abc import Mapping, Sequence
from typing import Any

from elasticsearch import ApiError, Elasticsearch

from indexer.document.errors import IncompleteIndexError, SinkError
from indexer.engine.connection import reason, refusal

_PAGE = 5000


def is_whole(answer: Mapping[str, Any]) -> bool:
    """An index shard without a node counts as neither successful nor failed."""
    shards = answer["_shards"]
    return not (answer["timed_out"] or shards["failed"] or shards["successful"] < shards["total"])


def refresh(client: Elasticsearch, index: str) -> None:
    check_index_shards(client.indices.refresh(index=index).body, f"refresh '{index}'")


def refresh_whole(client: Elasticsearch, index: str) -> None:
    # A refresh waits a minute for a missing index shard, and then reports success.
    _search(client, index, track_total_hits=False)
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
        page = _search(client, index, aggs={"files": {"composite": paging}})
        files = page["aggregations"]["files"]
        if not files["buckets"]:
            return counts
        counts |= {bucket["key"]["file"]: bucket["doc_count"] for bucket in files["buckets"]}
        paging["after"] = files["after_key"]


def count_present(client: Elasticsearch, index: str, ids: Sequence[str]) -> int:
    queries = ({"ids": {"values": ids[at : at + _PAGE]}} for at in range(0, len(ids), _PAGE))
    answers = (_search(client, index, query=query, track_total_hits=True) for query in queries)
    return sum(answer["hits"]["total"]["value"] for answer in answers)


def _search(client: Elasticsearch, index: str, **request: Any) -> Any:
    try:
        answer = client.search(index=index, size=0, **request)
    except ApiError as error:
        if error.status_code != 503:
            raise
        raise _incomplete(index, refusal(error)) from None
    if not is_whole(answer.body):
        shards = answer["_shards"]
        raise _incomplete(index, f"{shards['successful']} of {shards['total']} answered in full")
    return answer


def _incomplete(index: str, detail: str) -> IncompleteIndexError:
    return IncompleteIndexError(
        f"The index '{index}' has missing index shards, so it cannot be counted ({detail}). "
        "Bring their nodes back; if a disk is lost, allocate empty primaries or delete the index."
    )
