"""How hard a cluster is pressed: to which node the next request goes, and how large it is."""

import random
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from elasticsearch import ApiError, Elasticsearch, TransportError

from indexer.common.backoff import end_of_rest
from indexer.servers.elasticsearch.connection import Server, connect

_RECOVERY = 1.25
_FIRST_REST, _LONGEST_REST = 0.5, 30.0


class RequestSize:
    """Halves with each refusal, and grows back with each success."""

    def __init__(self, most: int) -> None:
        self.bytes = self._most = most

    def refused(self, sent: int) -> None:
        self.bytes = min(sent // 2, self.bytes)

    def too_large(self, sent: int) -> None:
        """The server's limit does not pass, so requests never grow back to this size."""
        self._most = min(sent * 3 // 4, self._most)
        self.refused(sent)

    def taken(self, sent: int) -> None:
        self.bytes = min(int(max(self.bytes, sent) * _RECOVERY), self._most)


@dataclass
class _Node:
    client: Elasticsearch
    rest: float = 0
    back_at: float = 0


class Nodes:
    """The nodes in turn. One that fails is left alone for a while, and then tried again.

    The client's own pool would forgive a node that refuses bulk requests at each small request
    that it answers, and would return to one that hangs every half minute.
    """

    def __init__(self, server: Server) -> None:
        urls = random.sample(server.urls, len(server.urls))
        self._turns = deque(_Node(connect(replace(server, urls=(url,)))) for url in urls)

    def __len__(self) -> int:
        return len(self._turns)

    @contextmanager
    def next(self) -> Iterator[Elasticsearch]:
        started = time.monotonic()
        self._turns.rotate()
        node = min(list(self._turns), key=lambda one: max(one.back_at, started))
        try:
            yield node.client
        except (ApiError, TransportError):
            node.rest = min(node.rest * 2 or _FIRST_REST, _LONGEST_REST)
            node.back_at = end_of_rest(started, node.rest)
            raise
        node.rest = node.back_at = 0
