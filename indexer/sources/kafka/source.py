"""Kafka topics as a source. Kafka's client is imported on first use."""

from contextlib import AbstractContextManager, closing

from indexer.common.extras import require_extra
from indexer.document.capture import Origin
from indexer.document.shard import Shard
from indexer.document.tally import Tally
from indexer.sources.kafka.following import TopicsFollower
from indexer.sources.kafka.topics import (
    SCHEME,
    Partition,
    TopicShard,
    count_expired,
    list_partitions,
)
from indexer.sources.remote import Access
from indexer.sources.source import Archive, Follower, Inputs, Run, Source


class Topics(Source):
    scheme = SCHEME
    shard_type = TopicShard
    gives_documents = True
    grows = True

    def list_shards(self, names: list[str], base_url: str | None, access: Access) -> Inputs:
        return Inputs(list_partitions(names, access))

    def open(self, shard: Shard, access: Access) -> AbstractContextManager[Archive]:
        require_extra("kafka", "Reading a topic")
        from indexer.sources.kafka.messages import Messages

        return closing(Messages(shard, access))

    def follow(self, listed: list[Shard], run: Run) -> Follower:
        return TopicsFollower(listed, run)

    def lane(self, shard: Shard) -> str:
        """A later message of a partition replaces an earlier one with its key."""
        return shard.source_file

    def place(self, shard: Shard) -> int:
        """By its offsets alone, so that it stays in its batch while the topic grows."""
        assert shard.part
        return Partition.of(shard).number + shard.part.number

    def origin_now(self, shard: Shard, logged: Origin) -> Origin:
        """The brokers may have been listed otherwise then."""
        return logged._replace(file=shard.source_file)

    def count_gone(self, first: Origin, count: int, tally: Tally) -> None:
        count_expired(first, count, tally)
