"""Turns kafka:// addresses into shards. Kafka's client is imported on first use."""

import difflib
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self
from urllib.parse import quote, unquote

from indexer.common.errors import SetupError
from indexer.common.extras import require_extra
from indexer.common.storage import fingerprint
from indexer.document.capture import Origin
from indexer.document.shard import Part, Shard
from indexer.document.tally import Damage, Skip, Tally
from indexer.sources.remote import Access

if TYPE_CHECKING:
    from indexer.servers.kafka.brokers import Admin, Brokers

SCHEME = "kafka://"
MESSAGE_BYTES = 8 * 2**10
"""About the size of a page, to weigh a topic's shards against files."""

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
        return f"{SCHEME}{self.addresses}/{self.topic}/{self.number}{query}"

    def brokers(self, access: Access) -> "Brokers":
        require_extra("kafka", "Reading a topic")
        from indexer.servers.kafka.brokers import Brokers

        return Brokers(self.addresses, access.kafka)


class TopicShard(Shard):
    """A range of offsets in one partition. Its stamp is the topic's id."""

    @property
    def length(self) -> int:
        return len(self.offsets) * MESSAGE_BYTES

    @cached_property
    def source_file(self) -> str:
        return self.path.partition("?")[0]

    @cached_property
    def name(self) -> str:
        return f"{_partition_name(self)}-{self.offsets.start:012}-{self.offsets.stop:012}"

    def in_version_1(self) -> None:
        return None


def _partition_name(shard: Shard) -> str:
    """Without the brokers, which may be listed otherwise next time."""
    *_, topic, partition = shard.source_file.split("/")
    return f"{topic.replace('.', '_')[:80]}-{fingerprint(shard.stamp)}-p{partition}"


def offsets_in_name(name: str, partition: Shard) -> range | None:
    """None unless it is the name of a shard of this partition."""
    found = re.fullmatch(r"(.+)-([0-9]+)-([0-9]+)", name)
    is_its = found and found[1] == _partition_name(partition)
    return range(int(found[2]), int(found[3])) if found and is_its else None


def count_expired(origin: Origin, count: int, tally: Tally) -> None:
    tally.records += count
    tally.skipped[Skip.EXPIRED.value] += count
    reason = f"the topic removed up to {count:,} messages before they were read; see its retention"
    tally.damage.append(Damage(origin, reason))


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
        TopicShard(
            first._replace(number=n).path, 0, topic.identity, part=Part(0, span.start, span.stop)
        )
        for n, span in enumerate(admin.spans(topic.name, range(topic.partitions)))
    ]


def _advice(admin: "Admin", missing: Partition) -> str:
    from confluent_kafka import KafkaException

    with suppress(KafkaException):
        known = admin.client.list_topics(timeout=2).topics
        for name in difflib.get_close_matches(missing.topic, known, n=1):
            return f"Did you mean {name}?"
    return "Check the name, or fill it first with `warcdex index --kafka`."
