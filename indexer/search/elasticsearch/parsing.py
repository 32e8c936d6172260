"""A faster reader for the answers to searches, which can have thousands of hits."""

from typing import Any

import orjson
from elasticsearch import Elasticsearch
from elasticsearch.serializer import JsonSerializer


class _Answers(JsonSerializer):
    def json_loads(self, data: bytes) -> Any:
        try:
            return orjson.loads(data)
        except orjson.JSONDecodeError:
            # Such as half of a surrogate pair, which another program may have stored.
            return super().json_loads(data)


def parse_quickly(client: Elasticsearch) -> None:
    client.transport.serializers.serializers[_Answers.mimetype] = _Answers()
