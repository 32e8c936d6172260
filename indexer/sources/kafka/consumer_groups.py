"""What a consumer group says of a run. Importing this takes the extra.

The ledger decides what is read. The group shows the lag to Kafka's tools, and stands in for a
ledger that is lost.
"""

import re
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from indexer.common.backoff import Backoff
from indexer.common.errors import SetupError
from indexer.servers.kafka.brokers import ANSWER_SECONDS, Brokers

_NOTE = re.compile(r"warcdex 1 (\w+) ([0-9]+)")
# A cluster's first group waits for the topic in which groups are kept.
_COORDINATOR_SECONDS = 6 * ANSWER_SECONDS
# The client passes these on, though they end once the coordinator has loaded that topic.
_NOT_READY = (KafkaError.NOT_COORDINATOR, KafkaError.COORDINATOR_LOAD_IN_PROGRESS)


class Commit(NamedTuple):
    offset: int
    reader: str
    """Stands for a destination and its settings. Empty if another program has set the offset."""
    whole: int
    """No page before this offset has failed."""


class Group:
    """Through a consumer that never joins. Unlike the admin client, it waits for a coordinator."""

    def __init__(self, brokers: Brokers, topic: str, name: str) -> None:
        self.name, self._brokers, self._topic = name, brokers, topic

    def commits(self, partitions: int) -> dict[int, Commit]:
        places = [TopicPartition(self._topic, number) for number in range(partitions)]
        try:
            with self._consumer() as consumer:
                found = _answer(lambda: consumer.committed(places, timeout=_COORDINATOR_SECONDS))
        except KafkaException as error:
            raise SetupError(
                f"{self._brokers} does not show the group {self.name}: "
                f"{self._brokers.said(error.args[0])}. Put ?group=NAME after the topic for another."
            ) from None
        return {place.partition: _commit(place) for place in found if place.offset >= 0}

    def commit(self, commits: dict[int, Commit]) -> None:
        places = [
            TopicPartition(self._topic, number, offset, f"warcdex 1 {reader} {whole}")
            for number, (offset, reader, whole) in commits.items()
        ]
        try:
            with self._consumer() as consumer:
                _answer(lambda: consumer.commit(offsets=places, asynchronous=False))
        except KafkaException as error:
            if error.args[0].code() == KafkaError.UNKNOWN_MEMBER_ID:
                raise SetupError("Another program is reading in that group.") from None
            raise SetupError(f"{self._brokers.said(error.args[0])}.") from None

    def _consumer(self) -> closing[Consumer]:
        # These bound the wait for a coordinator, and for its answer.
        waits = dict.fromkeys(("session.timeout.ms", "socket.timeout.ms"), 1000 * ANSWER_SECONDS)
        fixed = {"group.id": self.name, "enable.auto.commit": False}
        return closing(self._brokers.client(Consumer, waits, fixed))


def _answer(ask: Callable[[], list[TopicPartition]]) -> list[TopicPartition]:
    def request() -> list[TopicPartition]:
        places = ask()
        for error in filter(None, (place.error for place in places)):
            raise KafkaException(error)
        return places

    backoff = Backoff(_COORDINATOR_SECONDS)
    return backoff.retry(request, KafkaException, lambda error: error.args[0].code() in _NOT_READY)


def _commit(place: TopicPartition) -> Commit:
    if note := _NOTE.fullmatch(place.metadata or ""):
        return Commit(place.offset, note[1], min(place.offset, int(note[2])))
    return Commit(place.offset, "", place.offset)
