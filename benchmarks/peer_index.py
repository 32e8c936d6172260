"""The peer of `warcdex index`: the fields of peer_line.py, sent with the client's parallel_bulk.

Usage: ES_URL=... python benchmarks/peer_index.py WARC_FOLDER INDEX INDEX_BODY.json
"""

import os
import sys
from collections.abc import Iterator
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import orjson
from elastic_transport import Urllib3HttpNode
from elasticsearch import Elasticsearch
from elasticsearch.helpers import parallel_bulk
from elasticsearch.serializer import JsonSerializer
from fastwarc.warc import ArchiveIterator, WarcRecordType
from peer_line import page_fields

# Requests as large as warcdex's, with answers as short.
BULK = {
    "thread_count": 2,
    "chunk_size": 1000,
    "max_chunk_bytes": 4 * 2**20,
    "filter_path": "items.*.status,items.*.error",
}


class OpenSearchNode(Urllib3HttpNode):
    """The client sends media types that only Elasticsearch knows, and checks who answers."""

    def perform_request(self, method: str, target: str, headers: Any, **rest: Any) -> Any:
        headers["accept"] = headers["content-type"] = "application/json"
        response = super().perform_request(method, target, headers=headers, **rest)
        response.meta.headers["x-elastic-product"] = "Elasticsearch"
        return response


class FastJson(JsonSerializer):
    def dumps(self, data: Any) -> bytes:
        return orjson.dumps(data)


def connect() -> Elasticsearch:
    return Elasticsearch(
        os.environ["ES_URL"],
        node_class=OpenSearchNode,
        serializer=FastJson(),
        request_timeout=300,
    )


def actions(archive: Path, analysed: set[str]) -> Iterator[dict[str, Any]]:
    for record in ArchiveIterator(str(archive), WarcRecordType.response, fsspec_args=False):
        fields = page_fields(record)
        if (lang := fields["lang"]) not in analysed:
            fields = {name.replace(f".{lang}", ".unknown"): fields[name] for name in fields}
        yield {"_id": fields["uuid"], "_source": fields}


def load(archives: list[Path], index: str, analysed: set[str]) -> None:
    pages = (action for archive in archives for action in actions(archive, analysed))
    for _ in parallel_bulk(connect(), pages, index=index, **BULK):
        pass


def fill(folder: Path, index: str, body: dict[str, Any]) -> None:
    rules = [rule for entry in body["mappings"]["dynamic_templates"] for rule in entry.values()]
    analysed = {rule["path_match"].rpartition(".")[2] for rule in rules}
    body["settings"] |= {"index.refresh_interval": -1, "index.number_of_replicas": 0}
    client = connect()
    client.indices.create(index=index, body=body)
    archives, cores = sorted(folder.iterdir()), len(os.sched_getaffinity(0))
    with get_context("fork").Pool(cores) as pool:
        shares = [archives[first::cores] for first in range(cores)]
        pool.map(partial(load, index=index, analysed=analysed), shares)
    client.indices.refresh(index=index)


if __name__ == "__main__":
    fill(Path(sys.argv[1]), sys.argv[2], orjson.loads(Path(sys.argv[3]).read_bytes()))
