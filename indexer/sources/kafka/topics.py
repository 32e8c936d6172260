"""Turns kafka:// addresses into shards. Kafka's client is imported on first use."""

import difflib
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, Self
from urllib.parse import quote, unquote

from indexer.common.errors import SetupError
from indexer.common.extras import require_extra
from indexer.document.shard import TOPIC_SCHEME, Part, Shard
from indexer.sources.remote import Access

if TYPE_CHECKING:
    from indexer.servers.kafka.brokers import Admin, Brokers

_TYPED = re.compile(r"kafka://([^/?]+)/([^/?]+)/?(?:\?group=([^&]+))?", re.IGNORECASE)
_PATH = re.compile(r"kafka://([^/]+)/([^/]+)/(\d+)(?:\?group=(.+))?")


class Partition(NamedTuple):
    """What the path of a topic's shard says."""

    addresses: str
    topic: str
    number: int
    group: str

    @classmethod
    def of(cls, shard: Shard) -> Self:
        path = _PATH.fullmatch(shard.path)
        assert path
        return cls(path[1], path[2], int(path[3]), unquote(path[4] or ""))

    @property
    def path(self) -> str:
        query = f"?group={quote(self.group)}" if self.group else ""
        return f"{TOPIC_SCHEME}{self.addresses}/{self.topic}/{self.number}{query}"

    def brokers(self, access: Access) -> "Brokers":
        require_extra("kafka", "Reading a topic")
        from indexer.servers.kafka.brokers import Brokers

        return Brokers(self.addresses, access.kafka)


def is_topic(name: str) -> bool:
    return name.lower().startswith(TOPIC_SCHEME)


def list_partitions(names: Iterable[str], access: Access) -> list[Shard]:
    """A shard for all that each partition holds now, however often its topic is named."""
    topics: dict[str, list[Shard]] = {}
    for name in sorted(names):
        shards = _partitions(name, access)
        known = topics.setdefault(shards[0].stamp, shards)
        if Partition.of(known[0]).group != Partition.of(shards[0]).group:
            raise SetupError(f"{name} is among the inputs with another group too. Name it once.")
    return [shard for shards in topics.values() for shard in shards]


def _partitions(name: str, access: Access) -> list[Shard]:
    require_extra("kafka", "Reading a topic")
    from indexer.servers.kafka.brokers import Admin, broker_list, check_topic_name

    typed = _TYPED.fullmatch(name.strip())
    if not typed or "@" in name:
        raise SetupError(
            "Write a topic as kafka://HOST:PORT/TOPIC, or with ?group=NAME after it. "
            "An account and other settings go into `kafka_config`."
        )
    first = Partition(broker_list(typed[1]), typed[2], 0, unquote(typed[3] or ""))
    check_topic_name(first.topic)
    admin = Admin(first.brokers(access))
    if not (topic := admin.topic(first.topic)):
        raise SetupError(f"{admin.brokers} has no topic {first.topic}. {_advice(admin, first)}")
    return [
        Shard(first._replace(number=n).path, 0, topic.identity, part=Part(0, span.start, span.stop))
        for n, span in enumerate(admin.spans(topic.name, range(topic.partitions)))
    ]


def _advice(admin: "Admin", missing: Partition) -> str:
    from confluent_kafka import KafkaException

    with suppress(KafkaException):
        known = admin.client.list_topics(timeout=2).topics
        for name in difflib.get_close_matches(missing.topic, known, n=1):
            return f"Did you mean {name}?"
    return "Check the name, or fill it first with `warcdex index --kafka`."
